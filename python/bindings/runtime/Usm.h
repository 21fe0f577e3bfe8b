// Arrays in SYCL's unified shared memory, such as dpnp's. dpex/_usm.py talks to dpctl for this.
#ifndef DPEX_BINDINGS_RUNTIME_USM_H
#define DPEX_BINDINGS_RUNTIME_USM_H

#include "Arrays.h"
#include "Support.h"
#include "dpex/runtime/Sycl.h"

#include <optional>

namespace dpex::bindings {

using runtime::UsmKind;

/// What an object's `__sycl_usm_array_interface__` tells.
struct UsmArray {
  py::object layout; ///< As a dpex.ndarray's.
  py::object queue;
  UsmKind kind = UsmKind::Device;
  bool isTensor = false; ///< A usm_ndarray, as against dpnp's array or another library's.
};

/// Nothing if the object has no such interface. Throws a Refusal if that is malformed.
std::optional<UsmArray> readUsmArray(py::handle value);

UsmKind parseUsmKind(py::handle name);

/// The device that works in a queue's context, and allocates memory of this kind.
runtime::Device &deviceForQueue(py::handle queue, UsmKind kind);

/// Gives a block that no kernel is using to dpctl, as its memory object.
py::object giveToDpctl(runtime::OwnedBlock block, py::handle queue);

/// A dpnp array or a usm_ndarray on the memory of `owner`, which is an array or dpctl's memory.
py::object makeUsmArray(const ArrayLayout &layout, py::handle owner, py::handle queue,
                        bool isTensor);

/// Whether it stands for a SYCL queue, device or context. Equal ones are often distinct objects.
bool isSyclHandle(py::handle value);

py::module_ &usmModule();
void bindUsm(py::module_ &module);

} // namespace dpex::bindings

#endif
