// The C APIs of Python and NumPy, set up alike for each file of the extension.
#ifndef DPEX_BINDINGS_RUNTIME_SUPPORT_H
#define DPEX_BINDINGS_RUNTIME_SUPPORT_H

#include <pybind11/pybind11.h>

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#define NPY_TARGET_VERSION NPY_2_0_API_VERSION
#define PY_ARRAY_UNIQUE_SYMBOL dpexNumPyApi
#ifndef DPEX_DEFINE_NUMPY_API
#define NO_IMPORT_ARRAY
#endif
#include <numpy/arrayobject.h>

#include <unistd.h>

#include <span>

namespace dpex::bindings {

namespace py = pybind11;

/// Takes a new reference from a function of the C API, or throws its error.
template <typename T>
py::object checked(T *object) {
  if (!object)
    throw py::error_already_set();
  return py::reinterpret_steal<py::object>(reinterpret_cast<PyObject *>(object));
}

inline void checkStatus(int status) {
  if (status < 0)
    throw py::error_already_set();
}

inline py::object share(py::handle object) { return py::reinterpret_borrow<py::object>(object); }

inline PyArrayObject *asArray(py::handle object) {
  return reinterpret_cast<PyArrayObject *>(object.ptr());
}

inline PyArray_Descr *asDtype(py::handle object) {
  return reinterpret_cast<PyArray_Descr *>(object.ptr());
}

inline py::handle dtypeOf(PyArrayObject *array) {
  return reinterpret_cast<PyObject *>(PyArray_DESCR(array));
}

inline std::span<const npy_intp> extentsOf(PyArrayObject *array) {
  return {PyArray_DIMS(array), static_cast<size_t>(PyArray_NDIM(array))};
}

inline std::span<const npy_intp> stridesOf(PyArrayObject *array) {
  return {PyArray_STRIDES(array), static_cast<size_t>(PyArray_NDIM(array))};
}

/// Frees the GIL for a scope.
class WithoutGil {
public:
  WithoutGil() : thread(PyEval_SaveThread()) {}
  WithoutGil(const WithoutGil &) = delete;
  WithoutGil &operator=(const WithoutGil &) = delete;
  ~WithoutGil() {
    try {
      PyEval_RestoreThread(thread);
    } catch (...) {
      hangUntilExit();
    }
  }

  /// Takes the GIL back to run `body`, which may throw.
  template <typename Body>
  void withGil(Body body) {
    try {
      PyEval_RestoreThread(thread);
      body();
    } catch (const std::exception &) {
      thread = PyEval_SaveThread();
      throw;
    } catch (...) {
      hangUntilExit();
    }
    thread = PyEval_SaveThread();
  }

  /// Runs signal handlers. If one raises, its exception is left set.
  bool isInterrupted() {
    bool raised = false;
    withGil([&] { raised = PyErr_CheckSignals() < 0; });
    return raised;
  }

private:
  /// Python ends a daemon thread at exit by unwinding it, which here would abort the process.
  [[noreturn]] static void hangUntilExit() {
    while (true)
      pause();
  }

  PyThreadState *thread;
};

} // namespace dpex::bindings

#endif
