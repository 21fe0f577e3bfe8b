#include "LoadedModule.h"

#include <memory>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

namespace dpex::bindings {

LoadedModule::LoadedModule(uintptr_t address, py::object owner)
    : owner(std::move(owner)), module(*reinterpret_cast<const DpexModule *>(address)) {}

void LoadedModule::shareBinary(runtime::Device &device, const py::bytes &stored, py::object keep) {
  keeper = std::move(keep);
  std::string_view bytes = stored;
  WithoutGil scope;
  module.shareBinary(device, std::as_bytes(std::span(bytes)));
}

void LoadedModule::build(runtime::Device &device) {
  if (module.code().imageBytes == 0)
    return;
  {
    WithoutGil scope;
    module.buildAll(device);
  }
  keepNewBinary();
}

void LoadedModule::handOnBinary() {
  std::vector<std::byte> binary;
  {
    WithoutGil scope;
    binary = module.takeNewBinary();
  }
  if (!binary.empty())
    keeper(py::bytes(reinterpret_cast<const char *>(binary.data()), binary.size()));
}

void bindLoadedModule(py::module_ &module) {
  py::class_<LoadedModule>(module, "Module", py::is_final())
      .def(py::init([](uintptr_t address, py::object owner) {
             if (address == 0)
               throw py::value_error("a module's address cannot be null");
             return std::make_unique<LoadedModule>(address, std::move(owner));
           }),
           py::arg("address"), py::arg("owner"))
      .def("share_binary", &LoadedModule::shareBinary, py::arg("device"), py::arg("stored"),
           py::arg("keep"))
      .def("build", &LoadedModule::build, py::arg("device"));
}

} // namespace dpex::bindings
