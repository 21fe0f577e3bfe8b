#include "Fourier.h"

#include "dpex/runtime/FourierLibrary.h"

#define NO_IMPORT_UFUNC
#include <numpy/ufuncobject.h>

#include <algorithm>
#include <array>
#include <optional>

namespace dpex::bindings {
namespace {

std::optional<runtime::FourierLoop> findLoop(py::handle library, const char *name,
                                             std::array<char, 3> types) {
  py::object found = py::getattr(library, name, py::none());
  if (!py::isinstance(found, py::module_::import("numpy").attr("ufunc")))
    return std::nullopt;
  const auto &ufunc = *reinterpret_cast<PyUFuncObject *>(found.ptr());
  if (ufunc.nin != 2 || ufunc.nout != 1 || ufunc.core_num_dim_ix != 2 || !ufunc.functions)
    return std::nullopt;
  for (size_t k = 0; k < static_cast<size_t>(ufunc.ntypes); ++k)
    if (ufunc.functions[k] && std::equal(types.begin(), types.end(), ufunc.types + (3 * k)))
      return runtime::FourierLoop{ufunc.functions[k], ufunc.data ? ufunc.data[k] : nullptr};
  return std::nullopt;
}

std::optional<runtime::FourierLoops> findLoops(py::handle library, char real, char complex) {
  auto forward = findLoop(library, "fft", {complex, real, complex});
  auto backward = findLoop(library, "ifft", {complex, real, complex});
  auto even = findLoop(library, "rfft_n_even", {real, real, complex});
  auto odd = findLoop(library, "rfft_n_odd", {real, real, complex});
  auto toReal = findLoop(library, "irfft", {complex, real, real});
  if (!forward || !backward || !even || !odd || !toReal)
    return std::nullopt;
  return runtime::FourierLoops{*forward, *backward, *even, *odd, *toReal};
}

/// The loops run without the GIL. One that fails takes it, to set its thread's exception.
bool takeFailure() {
  py::gil_scoped_acquire gil;
  bool failed = PyErr_Occurred() != nullptr;
  PyErr_Clear();
  return failed;
}

} // namespace

void bindFourier(py::module_ &module) {
  py::object library =
      py::getattr(py::module_::import("numpy.fft"), "_pocketfft_umath", py::none());
  auto float32 = findLoops(library, NPY_FLOAT, NPY_CFLOAT);
  auto float64 = findLoops(library, NPY_DOUBLE, NPY_CDOUBLE);
  if (float32 && float64)
    runtime::useFourierLibrary({*float32, *float64, takeFailure});
  module.attr("has_fourier_library") = float32 && float64;
}

} // namespace dpex::bindings
