// Lends NumPy's pocketfft to the runtime.
#ifndef DPEX_BINDINGS_RUNTIME_FOURIER_H
#define DPEX_BINDINGS_RUNTIME_FOURIER_H

#include "Support.h"

namespace dpex::bindings {

/// Sets `has_fourier_library`, which is false for a NumPy whose loops are not as we know them.
void bindFourier(py::module_ &module);

} // namespace dpex::bindings

#endif
