// `_runtime.Module`: compiled code in this process, and the way to the disk for a driver's binary.
#ifndef DPEX_BINDINGS_RUNTIME_LOADEDMODULE_H
#define DPEX_BINDINGS_RUNTIME_LOADEDMODULE_H

#include "Support.h"
#include "dpex/runtime/Module.h"

#include <cstdint>

namespace dpex::bindings {

class LoadedModule {
public:
  LoadedModule(uintptr_t address, py::object owner);

  runtime::Module &get() { return module; }
  void shareBinary(runtime::Device &device, const py::bytes &stored, py::object keep);
  void build(runtime::Device &device);
  /// Hands on what the driver has just built. That happens within a call, which runs no Python.
  void keepNewBinary() {
    if (module.hasNewBinary())
      handOnBinary();
  }

private:
  void handOnBinary();

  py::object owner; ///< First, so that it outlives the module.
  py::object keeper;
  runtime::Module module;
};

void bindLoadedModule(py::module_ &module);

} // namespace dpex::bindings

#endif
