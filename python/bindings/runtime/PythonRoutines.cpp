#include "PythonRoutines.h"

#include "Daemons.h"
#include "Transfers.h"
#include "dpex/runtime/Transfer.h"

#include <algorithm>
#include <bit>

namespace dpex::bindings {
namespace {

using runtime::Device;

py::object makeFetch(Device &device) {
  return py::cpp_function(
      [&device](py::handle view) { return fetchForHost(asArray(view), device); });
}

/// It copies a NumPy array in C order to memory that the call has allocated.
py::object makeStore(Device &device) {
  return py::cpp_function([&device](intptr_t address, py::handle array) {
    const char *source = PyArray_BYTES(asArray(array));
    auto bytes = static_cast<size_t>(PyArray_NBYTES(asArray(array)));
    auto *destination = std::bit_cast<char *>(address);
    if (device.info().hostAccessible) {
      std::copy_n(source, bytes, destination);
    } else if (bytes != 0) {
      WithoutGil scope;
      runtime::writeMemory(device, destination, source, bytes);
    }
  });
}

} // namespace

int64_t PythonRoutines::run(std::string_view name, const char *text, const DpexSlot *operands) {
  auto address = std::bit_cast<uintptr_t>(operands);
  if (name == "print") {
    callAtLength(py::module_::import("dpex._printing").attr("run"),
                 py::make_tuple(text, address, makeFetch(device)));
    return 0;
  }
  if (!server)
    server =
        py::module_::import("dpex._host_calls")
            .attr("Server")(makeFetch(device), makeStore(device), py::cpp_function(findChange));
  return callAtLength(server, py::make_tuple(text, address)).cast<int64_t>();
}

} // namespace dpex::bindings
