// The routines of compiled code that Python serves: "print", and "python" for host_call.
#ifndef DPEX_BINDINGS_RUNTIME_PYTHONROUTINES_H
#define DPEX_BINDINGS_RUNTIME_PYTHONROUTINES_H

#include "Support.h"
#include "dpex/abi.h"
#include "dpex/runtime/Device.h"

#include <cstdint>
#include <string_view>

namespace dpex::bindings {

/// Serves one call. Running and destroying it need the GIL.
class PythonRoutines {
public:
  explicit PythonRoutines(runtime::Device &device) : device(device) {}

  int64_t run(std::string_view name, const char *text, const DpexSlot *operands);

private:
  runtime::Device &device;
  py::object server; ///< Holds a host_call's results until compiled code has memory for them.
};

} // namespace dpex::bindings

#endif
