// Devices, settings and profiles as Python sees them.
#ifndef DPEX_BINDINGS_RUNTIME_DEVICES_H
#define DPEX_BINDINGS_RUNTIME_DEVICES_H

#include "Support.h"

namespace dpex::bindings {

void bindDevices(py::module_ &module);

} // namespace dpex::bindings

#endif
