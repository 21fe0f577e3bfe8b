// The routines' operands: strided stacks of matrices, and dense copies of them for Fortran.
#ifndef DPEX_RUNTIME_ROUTINES_MATRICES_H
#define DPEX_RUNTIME_ROUTINES_MATRICES_H

#include "dpex/abi.h"
#include "routines/RoundTrip.h"
#include "routines/Scratch.h"

#include <algorithm>
#include <bit>
#include <complex>
#include <cstdint>
#include <optional>
#include <type_traits>

namespace dpex::runtime::routines {

using Complex = std::complex<double>;

template <typename T>
constexpr bool isComplex = !std::is_floating_point_v<T>;

/// Neighbouring axes of a view, taken as one in row-major order.
struct Axes {
  const int64_t *sizes = nullptr;
  const int64_t *strides = nullptr;
  int64_t rank = 0;

  int64_t count() const {
    int64_t product = 1;
    for (int64_t axis = 0; axis < rank; ++axis)
      product *= sizes[axis];
    return product;
  }

  int64_t offsetOf(int64_t index) const {
    int64_t offset = 0;
    for (int64_t axis = rank - 1; axis > 0; --axis) {
      offset += index % sizes[axis] * strides[axis];
      index /= sizes[axis];
    }
    return rank == 0 ? 0 : offset + (index * strides[0]);
  }

  /// The distance between neighbours, if it is always the same. A lone element has `fallback`.
  std::optional<int64_t> stride(int64_t fallback) const {
    int64_t step = fallback;
    int64_t covered = 1;
    for (int64_t axis = rank - 1; axis >= 0; --axis) {
      if (sizes[axis] == 1)
        continue;
      if (covered == 1)
        step = strides[axis];
      else if (strides[axis] != step * covered)
        return std::nullopt;
      covered *= sizes[axis];
    }
    return step;
  }

  template <typename Visit>
  void forEachOffset(int64_t start, const Visit &visit) const {
    if (rank == 0)
      return visit(start);
    Axes inner{sizes + 1, strides + 1, rank - 1};
    for (int64_t index = 0; index < sizes[0]; ++index) {
      if (rank == 1)
        visit(start + (index * strides[0]));
      else
        inner.forEachOffset(start + (index * strides[0]), visit);
    }
  }
};

/// A vector is a matrix whose columns have rank zero.
template <typename T>
struct Matrix {
  T *data;
  Axes rows;
  Axes columns;

  Matrix transposed() const { return {data, columns, rows}; }

  /// Visits each element, with its row and its column, in an order that suits the cache both here
  /// and in a matrix that is stored by columns.
  template <typename Visit>
  void forEach(const Visit &visit) const {
    std::optional<int64_t> down = rows.stride(1);
    std::optional<int64_t> across = columns.stride(1);
    if (!down || !across || *down == 1)
      return forEachByColumns(visit);
    constexpr int64_t band = 16;
    int64_t height = rows.count();
    int64_t width = columns.count();
    for (int64_t top = 0; top < height; top += band)
      for (int64_t column = 0; column < width; ++column)
        for (int64_t row = top; row < std::min(top + band, height); ++row)
          visit(data[(row * *down) + (column * *across)], row, column);
  }

  template <typename Visit>
  void forEachByColumns(const Visit &visit) const {
    int64_t column = 0;
    columns.forEachOffset(0, [&](int64_t top) {
      int64_t row = 0;
      rows.forEachOffset(top, [&](int64_t offset) { visit(data[offset], row++, column); });
      ++column;
    });
  }
};

template <typename T>
struct Stack : Matrix<T> {
  Axes batch;

  Matrix<T> operator[](int64_t index) const {
    return {this->data + batch.offsetOf(index), this->rows, this->columns};
  }
};

/// Reads a routine's arguments in order.
class Arguments {
public:
  explicit Arguments(const DpexSlot *slots, RoundTrip *trip = nullptr)
      : next(reinterpret_cast<const int64_t *>(slots)), batchRank(integer()), trip(trip) {}

  int64_t integer() { return *next++; }
  double real() { return std::bit_cast<double>(integer()); }

  template <typename T>
  Stack<T> stack(int64_t rowRank = 1, int64_t columnRank = 1) {
    auto *data = std::bit_cast<T *>(integer());
    int64_t rank = batchRank + rowRank + columnRank;
    const int64_t *sizes = next;
    next += 2 * rank;
    if (trip)
      data = static_cast<T *>(
          trip->mirror(data, sizeof(T), {sizes, sizes + rank}, {sizes + rank, next}));
    auto axes = [&](int64_t first, int64_t count) {
      return Axes{sizes + first, sizes + rank + first, count};
    };
    return {{data, axes(batchRank, rowRank), axes(batchRank + rowRank, columnRank)},
            axes(0, batchRank)};
  }

  template <typename T>
  Stack<T> vectors() {
    return stack<T>(1, 0);
  }

  template <typename T>
  Stack<T> scalars() {
    return stack<T>(0, 0);
  }

private:
  const int64_t *next;
  int64_t batchRank;
  RoundTrip *trip;
};

/// A matrix stored by columns. It may be larger than those that it loads and stores.
template <typename T>
class Dense {
public:
  explicit Dense(int64_t rows, int64_t columns = 1)
      : lead(std::max<int64_t>(rows, 1)), elements(lead * std::max<int64_t>(columns, 1)) {}

  T *data() { return elements.data(); }
  T &operator()(int64_t row, int64_t column = 0) { return elements[row + (column * lead)]; }

  void load(const Matrix<T> &source) {
    source.forEach(
        [&](T &element, int64_t row, int64_t column) { (*this)(row, column) = element; });
  }

  void store(const Matrix<T> &target) {
    target.forEach(
        [&](T &element, int64_t row, int64_t column) { element = (*this)(row, column); });
  }

  /// Stores zeros outside the upper or the lower triangle.
  void storeTriangle(const Matrix<T> &target, bool upper) {
    target.forEach([&](T &element, int64_t row, int64_t column) {
      element = (upper ? row <= column : row >= column) ? (*this)(row, column) : T();
    });
  }

  const int64_t lead;

private:
  Scratch<T> elements;
};

} // namespace dpex::runtime::routines

#endif
