// Governs OpenBLAS's threads during our calls of it, and leaves them as they were afterwards.
#ifndef DPEX_RUNTIME_ROUTINES_BLASTHREADS_H
#define DPEX_RUNTIME_ROUTINES_BLASTHREADS_H

namespace dpex::runtime::routines {

struct OpenBlas;

/// The OpenBLAS in a `dlopen`ed library or its dependencies. Null if it has another BLAS.
OpenBlas *findOpenBlas(void *library);

/// While one exists, OpenBLAS keeps within `threadLimit`, and where it can, works on our threads.
/// Its own would spin for a tenth of a second afterwards, on the cores that kernels need.
class BlasThreads {
public:
  explicit BlasThreads(OpenBlas *blas);
  BlasThreads(const BlasThreads &) = delete;
  BlasThreads &operator=(const BlasThreads &) = delete;
  ~BlasThreads();

private:
  OpenBlas *blas;
};

} // namespace dpex::runtime::routines

#endif
