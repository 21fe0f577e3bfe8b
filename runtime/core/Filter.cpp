#include "core/Filter.h"

#include "core/Text.h"
#include "dpex/runtime/Error.h"

#include <format>

namespace dpex::runtime {
namespace {

bool isBackend(std::string_view word) {
  return isOneOf(word, {"level_zero", "opencl", "cuda", "hip", "host"});
}

bool isType(std::string_view word) { return isOneOf(word, {"cpu", "gpu", "accelerator"}); }

std::string whyRefused(std::string_view part) {
  if (part.empty())
    return "a part is empty";
  if (isBackend(part) || isType(part) || parseNumber(part))
    return std::format("'{}' is out of place", part);
  return std::format("'{}' is no backend (level_zero, opencl, cuda, hip, host), "
                     "type (cpu, gpu, accelerator) or number",
                     part);
}

} // namespace

std::vector<Filter> parseFilters(std::string_view text) {
  std::vector<Filter> filters;
  for (std::string_view alternative : split(text, ',')) {
    std::vector<std::string_view> parts = split(alternative, ':');
    Filter &filter = filters.emplace_back();
    auto part = parts.begin();
    if (isBackend(*part))
      filter.backend = *part++;
    if (part != parts.end() && isType(*part))
      filter.type = *part++;
    if (part != parts.end())
      filter.number = parseNumber(*part);
    if (filter.number)
      ++part;
    if (part != parts.end())
      throw Error(
          Error::Kind::Device,
          std::format("'{}' is not of the form backend:type:number: {}", text, whyRefused(*part)));
  }
  return filters;
}

} // namespace dpex::runtime
