// Turns the runtime's errors into Python's.
#ifndef DPEX_BINDINGS_RUNTIME_ERRORS_H
#define DPEX_BINDINGS_RUNTIME_ERRORS_H

#include "Support.h"

#include <string>

namespace dpex::bindings {

/// The exception class of that name in dpex._errors.
py::object ownClass(const char *name);
[[noreturn]] void raiseOwn(const char *className, const std::string &message);
[[noreturn]] void raise(py::handle type, const std::string &message);

void registerErrors();

/// Runs the body of a raw type slot, where pybind11 is not there to translate exceptions.
template <typename Result, typename Body>
Result runSlot(Result failure, Body body) {
  try {
    return body();
  } catch (const std::exception &) {
    py::detail::try_translate_exceptions();
    return failure;
  }
}

} // namespace dpex::bindings

#endif
