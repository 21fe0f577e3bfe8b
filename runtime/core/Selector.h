// ONEAPI_DEVICE_SELECTOR, which limits the devices of a process: "opencl:*;level_zero:0.*;!*:cpu".
#ifndef DPEX_RUNTIME_CORE_SELECTOR_H
#define DPEX_RUNTIME_CORE_SELECTOR_H

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace dpex::runtime {

class Selector {
public:
  /// Empty text accepts each whole device. Throws an Error that names the part at fault.
  explicit Selector(std::string_view text);

  /// Gives nothing for a device that is available. `path` is the device's number in its backend,
  /// and then, for a sub-device, its number at each level below.
  std::optional<std::string> whyExcluded(std::string_view backend, std::string_view type,
                                         std::span<const size_t> path) const;
  /// False if the backend's devices are all excluded, whatever they are.
  bool mayAccept(std::string_view backend) const;

private:
  /// One device of one term. Whatever is empty matches anything.
  struct Pattern {
    std::string term;
    std::string backend;
    std::string type;
    std::vector<std::optional<size_t>> path;

    bool covers(std::string_view deviceBackend) const;
    /// Whether it names this device, or one of which this is a part.
    bool covers(std::string_view deviceBackend, std::string_view deviceType,
                std::span<const size_t> devicePath) const;
  };

  void parseTerm(std::string_view term);
  void parseDevice(std::string_view device, Pattern &pattern) const;
  [[noreturn]] void refuse(const std::string &cause) const;

  std::string text;
  std::vector<Pattern> accepted;
  std::vector<Pattern> discarded;
};

} // namespace dpex::runtime

#endif
