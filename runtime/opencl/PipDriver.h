// Intel's CPU runtime from PyPI, which no loader finds by itself: its .icd file names a folder that
// does not exist.
#ifndef DPEX_RUNTIME_OPENCL_PIPDRIVER_H
#define DPEX_RUNTIME_OPENCL_PIPDRIVER_H

namespace dpex::runtime::opencl {

/// If pip installed that driver beside dpex, this opens the loader that comes with it, unless the
/// process has one. While it lives, a loader that starts is told of the driver, unless the user's
/// variables choose the drivers.
class PipDriver {
public:
  PipDriver();
  ~PipDriver();
  PipDriver(const PipDriver &) = delete;
  PipDriver &operator=(const PipDriver &) = delete;

  bool isOffered() const { return offered; }

private:
  bool offered = false;
};

} // namespace dpex::runtime::opencl

#endif
