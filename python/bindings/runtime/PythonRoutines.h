// The routines of compiled code that Python serves: "print", and "python" for host_call.
#ifndef DPEX_BINDINGS_RUNTIME_PYTHONROUTINES_H
#define DPEX_BINDINGS_RUNTIME_PYTHONROUTINES_H

#include "Support.h"
#include "dpex/abi.h"
#include "dpex/runtime/Device.h"

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

namespace dpex::bindings {

/// Serves one call. Running and destroying it need the GIL.
class PythonRoutines {
public:
  /// Names something that is no longer what the call read when it began, or gives nothing.
  using FindChange = std::function<std::string()>;

  PythonRoutines(runtime::Device &device, FindChange findChange)
      : device(device), findChange(std::move(findChange)) {}

  int64_t run(std::string_view name, const char *text, const DpexSlot *operands);

private:
  runtime::Device &device;
  FindChange findChange;
  py::object server; ///< Holds a host_call's results until compiled code has memory for them.
};

} // namespace dpex::bindings

#endif
