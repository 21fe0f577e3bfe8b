// The types of a module's function, with no tuples: "(float64[:, ::1], int64) -> (float64)".
#ifndef DPEX_RUNTIME_PROTOTYPE_H
#define DPEX_RUNTIME_PROTOTYPE_H

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace dpex::runtime {

struct ElementType {
  std::string_view name;
  char kind; ///< NumPy's: b, i, u, f or c.
  int bytes;

  /// Null if there is none.
  static const ElementType *find(char kind, int bytes);
};

struct ValueType {
  enum class Layout : uint8_t { Any, C, F };

  const ElementType *element = nullptr; ///< Null for None.
  int rank = -1;                        ///< -1 for all but arrays.
  Layout layout = Layout::Any;

  static std::optional<ValueType> parse(std::string_view text);
  std::string text() const;
  bool isArray() const { return rank >= 0; }
  bool isNumber() const { return element && !isArray(); }
};

struct Prototype {
  std::vector<ValueType> parameters;
  std::vector<ValueType> results;

  /// It also takes one result, or `void`, in front of the parameters.
  static std::optional<Prototype> parse(std::string_view text);
  std::string text() const;
};

} // namespace dpex::runtime

#endif
