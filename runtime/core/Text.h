// What the parsers of device choices share.
#ifndef DPEX_RUNTIME_CORE_TEXT_H
#define DPEX_RUNTIME_CORE_TEXT_H

#include <algorithm>
#include <charconv>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <vector>

namespace dpex::runtime {

/// Keeps empty parts, so there is always at least one.
inline std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (size_t end = text.find(separator); end != text.npos; end = text.find(separator)) {
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  parts.push_back(text);
  return parts;
}

/// Takes decimal digits and nothing else.
inline std::optional<size_t> parseNumber(std::string_view text) {
  size_t number = 0;
  const char *end = std::to_address(text.end());
  auto [stop, error] = std::from_chars(std::to_address(text.begin()), end, number);
  if (error != std::errc() || stop != end)
    return std::nullopt;
  return number;
}

inline bool isOneOf(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

} // namespace dpex::runtime

#endif
