#include "dpex/runtime/Prototype.h"

#include "core/Text.h"

#include <array>
#include <cctype>

namespace dpex::runtime {
namespace {

using Layout = ValueType::Layout;

constexpr auto elementTypes = std::to_array<ElementType>({
    {"boolean", 'b', 1},
    {"int8", 'i', 1},
    {"int16", 'i', 2},
    {"int32", 'i', 4},
    {"int64", 'i', 8},
    {"uint8", 'u', 1},
    {"uint16", 'u', 2},
    {"uint32", 'u', 4},
    {"uint64", 'u', 8},
    {"float16", 'f', 2},
    {"float32", 'f', 4},
    {"float64", 'f', 8},
    {"complex64", 'c', 8},
    {"complex128", 'c', 16},
});

std::string withoutSpaces(std::string_view text) {
  std::string result(text);
  std::erase_if(result, [](unsigned char c) { return std::isspace(c); });
  return result;
}

bool strip(std::string_view &text, char open, char close) {
  if (!text.starts_with(open) || !text.ends_with(close))
    return false;
  text = text.substr(1, text.size() - 2);
  return true;
}

bool parseAxes(std::string_view text, ValueType &type) {
  if (text == "()") {
    type.rank = 0;
    type.layout = Layout::C;
    return true;
  }
  std::vector<std::string_view> axes = split(text, ',');
  type.rank = static_cast<int>(axes.size());
  if (axes.back() == "::1")
    type.layout = Layout::C;
  else if (axes.front() == "::1")
    type.layout = Layout::F;
  return std::ranges::count(axes, ":") == type.rank - (type.layout != Layout::Any);
}

bool parseList(std::string_view text, std::vector<ValueType> &types) {
  while (!text.empty()) {
    size_t end = text.find_first_of(",[");
    if (end != text.npos && text[end] == '[')
      end = text.find(',', text.find(']'));
    std::optional<ValueType> type = ValueType::parse(text.substr(0, end));
    if (!type)
      return false;
    types.push_back(*type);
    text.remove_prefix(end == text.npos ? text.size() : end + 1);
  }
  return true;
}

std::string listText(const std::vector<ValueType> &types) {
  std::string text;
  for (const ValueType &type : types)
    text += (text.empty() ? "" : ", ") + type.text();
  return "(" + text + ")";
}

} // namespace

const ElementType *ElementType::find(char kind, int bytes) {
  for (const ElementType &type : elementTypes)
    if (type.kind == kind && type.bytes == bytes)
      return &type;
  return nullptr;
}

std::optional<ValueType> ValueType::parse(std::string_view spaced) {
  std::string text = withoutSpaces(spaced);
  if (text == "void")
    return ValueType{};
  std::string_view name = std::string_view(text).substr(0, text.find('['));
  std::string_view axes = std::string_view(text).substr(name.size());
  const auto *element = std::ranges::find(elementTypes, name, &ElementType::name);
  ValueType type{element};
  if (element == elementTypes.end() ||
      !(axes.empty() || (strip(axes, '[', ']') && parseAxes(axes, type))))
    return std::nullopt;
  return type;
}

std::string ValueType::text() const {
  if (!isArray())
    return std::string(element ? element->name : "void");
  std::string axes = rank == 0 ? "()" : "";
  for (int axis = 0; axis < rank; ++axis) {
    bool isPacked = layout == Layout::C ? axis == rank - 1 : layout == Layout::F && axis == 0;
    axes += std::string(axis == 0 ? "" : ", ") + (isPacked ? "::1" : ":");
  }
  return std::string(element->name) + "[" + axes + "]";
}

std::optional<Prototype> Prototype::parse(std::string_view spaced) {
  std::string text = withoutSpaces(spaced);
  std::string_view parameters = text, results;
  if (size_t arrow = text.find("->"); arrow != text.npos) {
    results = parameters.substr(arrow + 2);
    parameters = parameters.substr(0, arrow);
    strip(results, '(', ')');
  } else if (size_t end = text.find_first_of("(["); end != text.npos) {
    end = text[end] == '[' ? text.find(']') + 1 : end;
    results = parameters.substr(0, end);
    parameters.remove_prefix(end);
  }
  Prototype prototype;
  if (!strip(parameters, '(', ')') || !parseList(parameters, prototype.parameters) ||
      !parseList(results, prototype.results))
    return std::nullopt;
  std::erase_if(prototype.results, [](const ValueType &type) { return !type.element; });
  return prototype;
}

std::string Prototype::text() const { return listText(parameters) + " -> " + listText(results); }

} // namespace dpex::runtime
