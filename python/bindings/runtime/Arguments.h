// Reads a call: binds it to the parameters, flattens it into leaves, and finds its device.
#ifndef DPEX_BINDINGS_RUNTIME_ARGUMENTS_H
#define DPEX_BINDINGS_RUNTIME_ARGUMENTS_H

#include "Leaf.h"

#include <array>
#include <cstddef>
#include <memory_resource>
#include <string>

namespace dpex::bindings {

/// A call as the vectorcall protocol gives it.
struct RawCall {
  std::span<PyObject *const> positional;
  std::span<PyObject *const> keywordValues;
  PyObject *keywordNames = nullptr;
};

/// Where and how a call runs.
struct Placement {
  runtime::Device *device = nullptr;
  bool offloadAlways = false;
  bool fusion = true;
  bool gpuSchedule = false;

  bool operator==(const Placement &) const = default;
};

class Arguments {
  // An ordinary call allocates nothing.
  std::array<std::byte, 4096> storage;
  std::pmr::monotonic_buffer_resource arena{storage.data(), storage.size()};

public:
  /// `dispatcher` has the method `_bind`, which is asked about all but plain, correct calls.
  Arguments(py::handle dispatcher, py::handle function, const RawCall &call);

  /// For whatever else the call needs until it returns.
  std::pmr::memory_resource *memory() { return &arena; }

  std::pmr::vector<py::object> values{&arena}; ///< One for each parameter.
  Leaves leaves{&arena};
  /// The objects that a specialization reads from, in its order.
  std::pmr::vector<py::object> objects{&arena};

  // With the placement, these are the dispatch key.
  std::pmr::vector<Token> tokens{&arena};
  std::pmr::vector<py::object> constants{&arena};
  Placement placement;

  /// New arrays among the results are not NumPy's.
  bool returnsDeviceArrays = false;
  /// The SYCL queue that the call follows, if any. Its new arrays are then dpnp's, or else tensors.
  py::object queue;
  bool returnsTensors = false;
  /// What dpnp would make of the arguments' kinds.
  runtime::UsmKind usmKind = runtime::UsmKind::Device;

  /// For a call that has no arrays among its arguments.
  void moveTo(py::handle newQueue);
  /// The captured array that says where the call runs. Null if an argument does, or none.
  const Leaf *leadingCapture() const;
  /// Places the call by that array, once a specialization has been chosen.
  void followCaptures();

private:
  bool bindPlainly(const RawCall &call);
  void bindInPython(py::handle dispatcher, const RawCall &call);
  void flatten(py::handle value, int parameter, int depth);
  void place();
  void follow(const Leaf &leader);
  void requireTogether(const Leaf &first, const Leaf &second) const;
  std::string nameOf(int parameter, py::handle value) const;

  py::handle function;
  bool hasArrays = false;
};

} // namespace dpex::bindings

#endif
