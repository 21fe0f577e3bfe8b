// The fast Fourier transforms that a host lends to the runtime: NumPy's loops around pocketfft.
#ifndef DPEX_RUNTIME_FOURIERLIBRARY_H
#define DPEX_RUNTIME_FOURIERLIBRARY_H

#include <cstdint>

namespace dpex::runtime {

/// The inner loop of a generalised ufunc `(n),()->(m)`, from lines and a scale to their transforms.
struct FourierLoop {
  void (*run)(char **operands, const intptr_t *sizes, const intptr_t *strides, void *context);
  void *context;
};

struct FourierLoops {
  FourierLoop forward;
  FourierLoop backward;
  FourierLoop fromEvenReal;
  FourierLoop fromOddReal;
  FourierLoop toReal;
};

struct FourierLibrary {
  FourierLoops float32;
  FourierLoops float64;
  /// Whether a loop has run out of memory on this thread, which is in a call from the host. It
  /// forgets the failure, and may be slow.
  bool (*takeFailure)();
};

/// This must come before any call of compiled code that has the routine "fft".
void useFourierLibrary(const FourierLibrary &library);

} // namespace dpex::runtime

#endif
