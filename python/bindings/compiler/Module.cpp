// dpex._compiler: MLIR text in, an artifact out.

#include "Job.h"
#include "compiler/Reproducer.h"
#include "python/bindings/runtime/Support.h"

#include <pybind11/pybind11.h>

namespace py = pybind11;
using namespace dpex;
using namespace dpex::bindings;

static Target readTarget(py::handle target) {
  return {.launches = target.attr("launches").cast<bool>(),
          .vectorBytes = target.attr("vector_bytes").cast<int64_t>(),
          .launchSeconds = target.attr("launch_seconds").cast<double>(),
          .gpu = target.attr("gpu").cast<bool>(),
          .groupSize = target.attr("group_size").cast<int64_t>(),
          .maxGroupSize = target.attr("max_group_size").cast<int64_t>(),
          .localBytes = target.attr("local_bytes").cast<int64_t>(),
          .hasShuffles = target.attr("has_shuffles").cast<bool>(),
          .hasFloat64 = target.attr("has_float64").cast<bool>(),
          .computeCapability = target.attr("compute_capability").cast<int64_t>()};
}

/// File names and a translator's output need not be UTF-8.
static py::object decode(std::string_view text) {
  return py::bytes(text).attr("decode")("utf-8", "backslashreplace");
}

[[noreturn]] static void raiseFailure(const CompileFailure &problem, const std::string &mlir,
                                      const CompileOptions &options) {
  if (problem.lacksMemory) {
    py::set_error(PyExc_MemoryError, "the compiler ran out of memory");
    throw py::error_already_set();
  }
  const char *name = problem.lacksLibdevice ? "LacksLibdevice" : "Failure";
  py::object type =
      py::module_::import("dpex._compiler").attr(problem.isLimitOfTarget ? "Unsupported" : name);
  py::object error = type(decode(problem.text()));
  error.attr("reproducer") = py::bytes(writeReproducer(mlir, options));
  py::set_error(type, error);
  throw py::error_already_set();
}

static Artifact compileOrThrow(const std::string &mlir, py::handle target, bool offloadAlways,
                               bool fusion, bool fastmath, bool debug, const std::string &libdevice,
                               const std::string &cpu, const std::string &translator,
                               int64_t translatorSeconds) {
  CompileOptions options{.target = readTarget(target),
                         .offloadAlways = offloadAlways,
                         .fusion = fusion,
                         .fastmath = fastmath,
                         .debug = debug,
                         .cpu = cpu,
                         .vectorMath = true,
                         .libdevice = libdevice,
                         .translator = translator,
                         .translatorSeconds = translatorSeconds};
  std::optional<Outcome> outcome;
  {
    WithoutGil scope;
    outcome = compileAside(mlir, options, [&] { return scope.isInterrupted(); });
  }
  if (!outcome)
    throw py::error_already_set();
  if (auto *problem = std::get_if<CompileFailure>(&*outcome))
    raiseFailure(*problem, mlir, options);
  return std::get<Artifact>(std::move(*outcome));
}

PYBIND11_MODULE(_compiler, module) {
  for (std::string name : {"Failure", "Unsupported", "LacksLibdevice"})
    module.attr(name.c_str()) =
        checked(PyErr_NewException(("dpex._compiler." + name).c_str(), nullptr, nullptr));
  py::class_<Artifact>(module, "Artifact")
      .def_property_readonly("object", [](const Artifact &self) { return py::bytes(self.object); })
      .def_property_readonly("spirv",
                             [](const Artifact &self) {
                               py::list images;
                               if (!self.spirv.empty())
                                 images.append(py::bytes(self.spirv));
                               return images;
                             })
      .def_property_readonly("ptx",
                             [](const Artifact &self) {
                               py::list images;
                               if (!self.ptx.empty())
                                 images.append(self.ptx);
                               return images;
                             })
      .def_readonly("mlir", &Artifact::mlir)
      .def_readonly("explanation", &Artifact::explanation)
      .def_readonly("annotations", &Artifact::annotations)
      .def_readonly("may_fail", &Artifact::mayFail);
  module.def("compile", compileOrThrow, py::arg("mlir"), py::arg("target"), py::kw_only(),
             py::arg("offload_always"), py::arg("fusion"), py::arg("fastmath"), py::arg("debug"),
             py::arg("libdevice") = "", py::arg("cpu") = "", py::arg("translator") = "",
             py::arg("translator_seconds") = CompileOptions().translatorSeconds);
  module.def("wait_until_idle", waitUntilIdle, py::call_guard<WithoutGil>());
  module.def("was_forked_while_compiling", wasForkedWhileCompiling);
  Py_AtExit(stopCompiling);
}
