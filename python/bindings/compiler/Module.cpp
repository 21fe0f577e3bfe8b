// dpex._compiler: MLIR text in, an artifact out.

#include "compiler/Compiler.h"

#include <pybind11/pybind11.h>

namespace py = pybind11;
using namespace dpex;

namespace {
struct Failure : std::runtime_error {
  using std::runtime_error::runtime_error;
};
struct Unsupported : std::runtime_error {
  using std::runtime_error::runtime_error;
};
} // namespace

static Artifact compileOrThrow(const std::string &mlir, bool launches, int64_t vectorBytes,
                               double launchSeconds, bool gpu, int64_t groupSize, bool hasFloat64,
                               bool offloadAlways, bool fusion, bool fastmath, bool debug) {
  auto outcome = compile(mlir, {{launches, vectorBytes, launchSeconds, gpu, groupSize, hasFloat64},
                                offloadAlways,
                                fusion,
                                fastmath,
                                debug});
  auto *problem = std::get_if<CompileFailure>(&outcome);
  if (problem && problem->isLimitOfTarget)
    throw Unsupported(problem->message);
  if (problem)
    throw Failure(problem->message);
  return std::get<Artifact>(std::move(outcome));
}

PYBIND11_MODULE(_compiler, module) {
  py::register_local_exception<Failure>(module, "Failure");
  py::register_local_exception<Unsupported>(module, "Unsupported");
  py::class_<Artifact>(module, "Artifact")
      .def_property_readonly("object", [](const Artifact &self) { return py::bytes(self.object); })
      .def_property_readonly("spirv",
                             [](const Artifact &self) {
                               py::list images;
                               if (!self.spirv.empty())
                                 images.append(py::bytes(self.spirv));
                               return images;
                             })
      .def_readonly("mlir", &Artifact::mlir)
      .def_readonly("explanation", &Artifact::explanation)
      .def_readonly("may_fail", &Artifact::mayFail);
  module.def("compile", compileOrThrow, py::call_guard<py::gil_scoped_release>(), py::arg("mlir"),
             py::kw_only(), py::arg("launches"), py::arg("vector_bytes"), py::arg("launch_seconds"),
             py::arg("gpu"), py::arg("group_size"), py::arg("has_float64"),
             py::arg("offload_always"), py::arg("fusion"), py::arg("fastmath"), py::arg("debug"));
}
