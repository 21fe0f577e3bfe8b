// Modules that dpexc built.
#ifndef DPEX_BINDINGS_RUNTIME_LIBRARIES_H
#define DPEX_BINDINGS_RUNTIME_LIBRARIES_H

#include "Support.h"

namespace dpex::bindings {

void bindLibraries(py::module_ &module);

} // namespace dpex::bindings

#endif
