#include "core/Selector.h"

#include "core/Text.h"
#include "dpex/runtime/Error.h"

#include <format>

namespace dpex::runtime {
namespace {

/// A device, a sub-device and a part of that.
constexpr size_t maxLevels = 3;

std::string lowered(std::string_view text) {
  std::string result(text);
  for (char &letter : result)
    if (letter >= 'A' && letter <= 'Z')
      letter += 'a' - 'A';
  return result;
}

} // namespace

Selector::Selector(std::string_view text) : text(text) {
  if (!text.empty())
    for (std::string_view term : split(text, ';'))
      parseTerm(term);
  if (accepted.empty())
    accepted.emplace_back().path.resize(1);
}

void Selector::refuse(const std::string &cause) const {
  throw Error(Error::Kind::Device,
              std::format("ONEAPI_DEVICE_SELECTOR is '{}', but {}", text, cause));
}

void Selector::parseTerm(std::string_view term) {
  if (term.empty())
    refuse("one of its terms is empty");
  bool discards = term.starts_with('!');
  if (!discards && !discarded.empty())
    refuse(std::format("'{}' must come before the terms that start with '!'", term));

  std::string body = lowered(term.substr(discards ? 1 : 0));
  std::vector<std::string_view> halves = split(body, ':');
  if (halves.size() != 2)
    refuse(std::format("'{}' is not of the form backend:devices, as in 'opencl:*' or '*:gpu'. "
                       "Terms are joined by ';'",
                       term));
  // Other programs in the same environment may use the backends that dpex lacks.
  std::string_view backend = halves[0];
  if (!isOneOf(backend,
               {"*", "level_zero", "opencl", "cuda", "hip", "native_cpu", "esimd_emulator"}))
    refuse(std::format("'{}' is no backend: write *, level_zero, opencl, cuda or hip{}", backend,
                       backend == "host" ? ". The host is always available" : ""));

  for (std::string_view device : split(halves[1], ',')) {
    Pattern &pattern = (discards ? discarded : accepted).emplace_back();
    pattern.term = term;
    if (backend != "*")
      pattern.backend = backend;
    parseDevice(device, pattern);
  }
}

void Selector::parseDevice(std::string_view device, Pattern &pattern) const {
  if (isOneOf(device, {"cpu", "gpu", "fpga"})) {
    pattern.type = device == "fpga" ? "accelerator" : device;
    pattern.path.resize(1);
    return;
  }
  for (std::string_view level : split(device, '.')) {
    std::optional<size_t> number = parseNumber(level);
    if ((!number && level != "*") || pattern.path.size() == maxLevels)
      refuse(std::format("'{}' in '{}' is no device: write *, cpu, gpu, fpga, a number, or "
                         "sub-devices as in 0.1, 0.* or *.*.*",
                         device, pattern.term));
    if (number && !pattern.path.empty() && !pattern.path.back())
      refuse(std::format("'{}' in '{}' has a number after a '*'", device, pattern.term));
    pattern.path.push_back(number);
  }
}

bool Selector::Pattern::covers(std::string_view deviceBackend) const {
  return backend.empty() || backend == deviceBackend;
}

bool Selector::Pattern::covers(std::string_view deviceBackend, std::string_view deviceType,
                               std::span<const size_t> devicePath) const {
  if (!covers(deviceBackend) || (!type.empty() && type != deviceType) ||
      path.size() > devicePath.size())
    return false;
  for (size_t level = 0; level < path.size(); ++level)
    if (path[level] && path[level] != devicePath[level])
      return false;
  return true;
}

std::optional<std::string> Selector::whyExcluded(std::string_view backend, std::string_view type,
                                                 std::span<const size_t> path) const {
  for (const Pattern &pattern : discarded)
    if (pattern.covers(backend, type, path))
      return std::format("'{}' in ONEAPI_DEVICE_SELECTOR discards it", pattern.term);
  for (const Pattern &pattern : accepted)
    if (pattern.path.size() == path.size() && pattern.covers(backend, type, path))
      return std::nullopt;
  if (text.empty())
    return "a sub-device is available only if ONEAPI_DEVICE_SELECTOR names it";
  return std::format("ONEAPI_DEVICE_SELECTOR is '{}', which does not accept it", text);
}

bool Selector::mayAccept(std::string_view backend) const {
  for (const Pattern &pattern : discarded)
    if (pattern.covers(backend) && pattern.type.empty() && pattern.path.size() == 1 &&
        !pattern.path[0])
      return false;
  return std::ranges::any_of(accepted,
                             [&](const Pattern &pattern) { return pattern.covers(backend); });
}

} // namespace dpex::runtime
