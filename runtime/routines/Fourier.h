// The routine "fft", which shares the work of a FourierLibrary among threads.
#ifndef DPEX_RUNTIME_ROUTINES_FOURIER_H
#define DPEX_RUNTIME_ROUTINES_FOURIER_H

#include "routines/Matrices.h"

#include <cstdint>
#include <string_view>

namespace dpex::runtime::routines {

void transformLines(std::string_view text, Arguments arguments, int64_t threads);

} // namespace dpex::runtime::routines

#endif
