// Filter strings, as dpctl and SYCL's filter_selector have them: "level_zero:gpu:1,cpu".
#ifndef DPEX_RUNTIME_CORE_FILTER_H
#define DPEX_RUNTIME_CORE_FILTER_H

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace dpex::runtime {

/// An empty part matches anything.
struct Filter {
  std::string backend;
  std::string type;
  /// Counts the devices that match the other parts.
  std::optional<size_t> number;

  bool operator==(const Filter &) const = default;
};

/// Gives the alternatives. Throws an Error that names the part at fault.
std::vector<Filter> parseFilters(std::string_view text);

} // namespace dpex::runtime

#endif
