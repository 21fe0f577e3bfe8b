// The extension module dpex._runtime. python/dpex/_runtime.pyi documents it.

#define DPEX_DEFINE_NUMPY_API
#include "Arrays.h"
#include "Capsules.h"
#include "CudaStreams.h"
#include "Devices.h"
#include "Dispatcher.h"
#include "Errors.h"
#include "Fourier.h"
#include "Interrupts.h"
#include "Leaf.h"
#include "Libraries.h"
#include "Profiles.h"
#include "Sharing.h"
#include "Specialization.h"
#include "Transfers.h"
#include "Usm.h"
#include "Views.h"
#include "dpex/runtime/Registry.h"
#include "dpex/runtime/Routines.h"

PYBIND11_MODULE(_runtime, module) {
  using namespace dpex::bindings;
  checkStatus(PyArray_ImportNumPyAPI());
  // NumPy's own BLAS is loaded already, and a second one would bring a second pool of threads.
  py::object linalg = py::module_::import("numpy.linalg._umath_linalg");
  dpex::runtime::preferBlasOf(
      py::module_::import("os").attr("fsencode")(linalg.attr("__file__")).cast<std::string>());
  registerErrors();
  setUpInterrupts();
  bindDevices(module);
  bindProfiles(module);
  bindArrays(module);
  bindViews(module);
  bindTransfers(module);
  bindSharing(module);
  bindCapsules(module);
  bindCudaStreams(module);
  bindUsm(module);
  bindFourier(module);
  bindLeaves(module);
  bindLibraries(module);
  bindSpecialization(module);
  bindDispatcher(module);
  // This comes after the last Python code, and before the drivers' own exit handlers.
  Py_AtExit(dpex::runtime::shutDown);
}
