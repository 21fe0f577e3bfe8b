#include "core/Text.h"
#include "dpex/runtime/Error.h"
#include "dpex/runtime/Library.h"

#include <format>
#include <map>
#include <mutex>

namespace dpex::runtime {
namespace {

class Reader {
public:
  explicit Reader(const DpexLibrary &library) : library(library) {}

  std::vector<Overload> read() && {
    for (std::string_view next : split(library.manifest, '\n')) {
      line = next;
      std::string_view key = line.substr(0, line.find(' '));
      readRecord(key, line.substr(std::min(key.size() + 1, line.size())));
    }
    return std::move(overloads);
  }

private:
  void require(bool holds) const {
    if (!holds)
      throw Error(Error::Kind::Module,
                  std::format("the module is damaged: its manifest says '{}'", line));
  }

  template <typename T>
  T required(std::optional<T> value) const {
    require(value.has_value());
    return *std::move(value);
  }

  Overload &overload() {
    require(!overloads.empty());
    return overloads.back();
  }

  Variant &variant() {
    require(!overload().variants.empty());
    return overload().variants.back();
  }

  size_t index(std::string_view text, size_t count) const {
    size_t number = required(parseNumber(text));
    require(number < count);
    return number;
  }

  const void *address(std::string_view text) const {
    return library.addresses[index(text, library.addressCount)];
  }

  static std::vector<std::string_view> words(std::string_view text) {
    return text.empty() ? std::vector<std::string_view>() : split(text, ' ');
  }

  std::vector<size_t> parameters(std::string_view text) {
    std::vector<size_t> indices;
    for (std::string_view word : words(text))
      indices.push_back(index(word, overload().prototype.parameters.size()));
    return indices;
  }

  Need need(std::string_view word) const {
    std::vector<std::string_view> parts = split(word, '=');
    return {parts[0], parts.size() > 1 ? parseNumber(parts[1]).value_or(0) : 0};
  }

  Constant constant(std::string_view text) const {
    std::vector<std::string_view> fields = words(text);
    require(fields.size() >= 2);
    Constant result{address(fields[0]), required(ValueType::parse(fields[1])), {}};
    for (std::string_view extent : std::span(fields).subspan(2))
      result.shape.push_back(static_cast<int64_t>(index(extent, INT64_MAX)));
    require(std::ssize(result.shape) == result.type.rank);
    return result;
  }

  ResultSource resultSource(std::string_view word) const {
    constexpr std::array<std::string_view, 4> kinds{"slots", "argument", "same", "value"};
    std::vector<std::string_view> parts = split(word, '=');
    const auto *kind = std::ranges::find(kinds, parts[0]);
    ResultSource source{static_cast<ResultSource::Kind>(kind - kinds.begin())};
    require(kind != kinds.end() && parts.size() <= 1 + source.operands.size());
    for (size_t k = 1; k < parts.size(); ++k)
      source.operands[k - 1] = required(parseNumber(parts[k]));
    return source;
  }

  void readRecord(std::string_view key, std::string_view rest) {
    if (key == "function") {
      size_t open = std::min(rest.find('('), rest.size());
      overloads.emplace_back().name = rest.substr(0, open);
      overload().text = rest.substr(open);
      overload().prototype = required(Prototype::parse(overload().text));
    } else if (key == "python") {
      overload().python = rest;
    } else if (key == "exact-scalars") {
      overload().exactScalars = parameters(rest);
    } else if (key == "refusal") {
      overload().refusal += "\n" + std::string(rest);
    } else if (key == "variant") {
      overload().variants.emplace_back().code = static_cast<const DpexModule *>(address(rest));
    } else if (key == "needs") {
      for (std::string_view word : words(rest))
        variant().needs.push_back(need(word));
    } else if (key == "written") {
      variant().written = parameters(rest);
    } else if (key == "numpy-scalars") {
      variant().numpyScalars = parameters(rest);
    } else if (key == "constant") {
      variant().constants.push_back(constant(rest));
    } else if (key == "results") {
      for (std::string_view word : words(rest))
        variant().results.push_back(resultSource(word));
    } else if (key == "may-fail") {
      variant().mayFail = true;
    } else if (key == "tree") {
      variant().tree = rest;
    }
    // Any other key is a later release's, and may be ignored.
  }

  const DpexLibrary &library;
  std::string_view line;
  std::vector<Overload> overloads;
};

} // namespace

void requireVersions(const DpexNote &versions, std::string_view subject) {
  auto requireKnown = [&](std::string_view what, uint32_t found, uint32_t newest) {
    if (found > newest)
      throw Error(Error::Kind::Module,
                  std::format("{} is newer than this runtime: it has {} version {}, and the "
                              "runtime knows up to {}. Upgrade dpex, or build the module again.",
                              subject, what, found, newest));
    if (found == 0)
      throw Error(Error::Kind::Module,
                  std::format("{} is damaged: it has {} version 0", subject, what));
  };
  requireKnown("format", versions.formatVersion, DPEX_FORMAT_VERSION);
  requireKnown("ABI", versions.abiVersion, DPEX_ABI_VERSION);
}

std::vector<Overload> readManifest(const DpexLibrary &library) { return Reader(library).read(); }

const std::vector<Overload> &overloadsOf(const DpexLibrary &library) {
  static std::mutex mutex;
  // Never destroyed, since a call may come from an exit handler.
  static auto &known = *new std::map<const DpexLibrary *, std::vector<Overload>>;
  std::scoped_lock lock(mutex);
  auto found = known.find(&library);
  if (found == known.end()) {
    requireVersions(library.versions, "the module");
    found = known.emplace(&library, readManifest(library)).first;
  }
  return found->second;
}

} // namespace dpex::runtime
