#include "Errors.h"

#include "dpex/runtime/Error.h"

#include <string_view>
#include <utility>

namespace dpex::bindings {
namespace {

using runtime::CheckFailure;
using runtime::Error;

/// File names and drivers' logs need not be UTF-8.
py::object decode(std::string_view text) {
  return checked(
      PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "backslashreplace"));
}

void setError(py::handle type, std::string_view message) {
  PyErr_SetObject(type.ptr(), decode(message).ptr());
}

void setError(const Error &error) {
  switch (error.kind) {
  case Error::Kind::Device:
    return setError(ownClass("DeviceError"), error.what());
  case Error::Kind::Setting:
  case Error::Kind::Module:
    return setError(ownClass("Error"), error.what());
  case Error::Kind::OutOfMemory:
    return setError(PyExc_MemoryError, error.what());
  case Error::Kind::TooBig:
    return setError(PyExc_ValueError, error.what());
  case Error::Kind::Interrupted:
    // The signal handler's exception is set already, unless other code has caught it.
    if (!PyErr_Occurred())
      PyErr_SetNone(PyExc_KeyboardInterrupt);
    return;
  }
}

void setError(const CheckFailure &failure) {
  bool isBuiltin = failure.exception.find(':') == std::string::npos;
  py::object type = py::module_::import("pkgutil").attr("resolve_name")(
      isBuiltin ? "builtins:" + failure.exception : failure.exception);
  std::string_view message = failure.what();
  py::object exception = message.empty() ? type() : type(decode(message));
  // Compiled code has no frame in the traceback.
  exception.attr("add_note")(decode("at " + failure.file + ":" + std::to_string(failure.line)));
  PyErr_SetObject(type.ptr(), exception.ptr());
}

/// Making an exception runs Python code, in which a signal handler may raise. That one wins.
template <typename Fault>
void translate(const Fault &fault) {
  try {
    setError(fault);
  } catch (py::error_already_set &other) {
    other.restore();
  }
}

} // namespace

py::object ownClass(const char *name) { return py::module_::import("dpex._errors").attr(name); }

void raise(py::handle type, const std::string &message) {
  setError(type, message);
  throw py::error_already_set();
}

void raiseOwn(const char *className, const std::string &message) {
  raise(ownClass(className), message);
}

void registerErrors() {
  py::register_local_exception_translator([](std::exception_ptr thrown) {
    try {
      std::rethrow_exception(std::move(thrown));
    } catch (const Error &error) {
      translate(error);
    } catch (const CheckFailure &failure) {
      translate(failure);
    }
  });
}

} // namespace dpex::bindings
