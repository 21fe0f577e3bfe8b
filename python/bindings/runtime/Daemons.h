#ifndef DPEX_BINDINGS_RUNTIME_DAEMONS_H
#define DPEX_BINDINGS_RUNTIME_DAEMONS_H

#include "Support.h"

namespace dpex::bindings {

/// Calls Python code that may take long. At exit Python ends a daemon thread by unwinding it, and
/// our destructors would run without the GIL. So such a thread stays here.
inline py::object callAtLength(const py::object &function, const py::tuple &arguments) {
  PyObject *result = nullptr;
  try {
    result = PyObject_Call(function.ptr(), arguments.ptr(), nullptr);
  } catch (...) {
    while (true)
      pause();
  }
  return checked(result);
}

} // namespace dpex::bindings

#endif
