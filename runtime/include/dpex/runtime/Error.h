// What the runtime throws. None of it crosses the C ABI.
#ifndef DPEX_RUNTIME_ERROR_H
#define DPEX_RUNTIME_ERROR_H

#include "dpex/abi.h"

#include <cstdint>
#include <stdexcept>
#include <string>

namespace dpex::runtime {

class Error : public std::runtime_error {
public:
  enum class Kind : uint8_t {
    Device,      ///< A driver's fault, or no such device.
    Setting,     ///< A bad value in a DPEX_* variable.
    Module,      ///< Compiled code that this runtime cannot take.
    OutOfMemory, ///< The memory is not there.
    TooBig,      ///< The size does not fit in 63 bits.
    Interrupted, ///< The call's interrupt check said to stop.
  };

  Error(Kind kind, const std::string &message) : std::runtime_error(message), kind(kind) {}

  Kind kind;
};

/// The program's own error: one of its checks failed.
class CheckFailure : public std::runtime_error {
public:
  CheckFailure(const DpexSite &site, const std::string &message)
      : std::runtime_error(message), exception(site.exception), file(site.file), line(site.line) {}

  std::string exception;
  std::string file;
  int64_t line;
};

} // namespace dpex::runtime

#endif
