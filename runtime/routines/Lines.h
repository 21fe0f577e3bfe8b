// Reads the strided lines of a view, and copies blocks of them.
#ifndef DPEX_RUNTIME_ROUTINES_LINES_H
#define DPEX_RUNTIME_ROUTINES_LINES_H

#include "routines/Matrices.h"
#include "routines/Scratch.h"

#include <bit>
#include <cstdint>
#include <vector>

namespace dpex::runtime::routines {

/// The hardware does not foresee a walk down columns, whose steps are so many elements long.
template <typename T>
T &fetchingAhead(T &element, int64_t step) {
  constexpr int64_t stepsAhead = 8;
  uintptr_t later = std::bit_cast<uintptr_t>(&element) + (stepsAhead * step * sizeof(T));
  __builtin_prefetch(std::bit_cast<const void *>(later), 0, 2);
  return element;
}

/// Some lines of a larger set, copied so that their elements are adjacent.
template <typename T>
class LineBlock {
public:
  // The padding keeps a column from falling into one set of the cache.
  LineBlock(int64_t lines, int64_t length)
      : length(length), pitch(length + (64 / sizeof(T))), elements(lines * pitch) {}

  /// Visits each element, with its line and its position, a line at a time.
  template <typename Visit>
  void along(const Visit &visit) {
    for (int64_t line = 0; line < count; ++line)
      for (int64_t position = 0; position < length; ++position)
        visit(elements[(line * pitch) + position], first + line, position);
  }

  /// The same, a position at a time.
  template <typename Visit>
  void across(const Visit &visit) {
    for (int64_t position = 0; position < length; ++position)
      for (int64_t line = 0; line < count; ++line)
        visit(elements[(line * pitch) + position], first + line, position);
  }

  /// Visits each element with its counterpart in a view, in the order that suits the view.
  template <typename Visit>
  void beside(const Stack<T> &view, const Visit &visit) {
    starts.resize(count);
    for (int64_t line = 0; line < count; ++line)
      starts[line] = view[first + line].data;
    auto pair = [&, step = view.rows.strides[0]](T &own, int64_t line, int64_t position) {
      visit(own, fetchingAhead(starts[line - first][position * step], step));
    };
    view.rows.strides[0] == 1 ? along(pair) : across(pair);
  }

  int64_t first = 0;
  int64_t count = 0;
  int64_t length;
  int64_t pitch;
  Scratch<T> elements;

private:
  std::vector<T *> starts;
};

/// One line of a view. It reads as zero beyond its end.
template <typename T>
struct Line {
  explicit Line(const Matrix<T> &view)
      : data(view.data), length(view.rows.sizes[0]), step(view.rows.strides[0]) {}

  /// `stride` is how far on the caller will read next.
  T read(int64_t position, int64_t stride) const {
    return position < length ? fetchingAhead(data[position * step], stride * step) : T();
  }
  T &operator[](int64_t position) const { return data[position * step]; }

  T *data;
  int64_t length;
  int64_t step;
};

} // namespace dpex::runtime::routines

#endif
