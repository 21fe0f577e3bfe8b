// The callable that finds or makes the specialization for each call.
#ifndef DPEX_BINDINGS_RUNTIME_DISPATCHER_H
#define DPEX_BINDINGS_RUNTIME_DISPATCHER_H

#include "Support.h"

namespace dpex::bindings {

void bindDispatcher(py::module_ &module);

} // namespace dpex::bindings

#endif
