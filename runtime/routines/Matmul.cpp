#include "routines/Matmul.h"

#include "routines/Fortran.h"

#include <array>
#include <string>
#include <utility>

namespace dpex::runtime::routines {
namespace {

/// Up to this size, plain loops finish before BLAS has chosen its kernel.
constexpr int64_t maxLoopedSize = 4;

template <typename T>
std::string blasName(const char *name) {
  bool isSingle = sizeof(std::real(T())) == sizeof(float);
  return (isComplex<T> ? (isSingle ? "c" : "z") : (isSingle ? "s" : "d")) + std::string(name);
}

/// The matrices of a stack in a form that BLAS takes: in place if they can be, and else copied.
template <typename T>
class Operand {
public:
  explicit Operand(const Stack<T> &stack) : stack(stack) {
    if (fits(stack.rows, stack.columns))
      return;
    isByRows = !fits(stack.columns, stack.rows);
    if (isByRows)
      lead = copy.emplace(stack.columns.count(), stack.rows.count()).lead;
  }

  void select(int64_t index) {
    Matrix<T> matrix = stack[index];
    // A matrix that is broadcast along the stack is copied once.
    if (copy && matrix.data != source)
      copy->load(matrix.transposed());
    source = matrix.data;
  }

  const T *data() { return copy ? copy->data() : source; }
  /// The distances between rows and between columns.
  std::pair<int64_t, int64_t> steps() const { return {isByRows ? lead : 1, isByRows ? 1 : lead}; }

  bool isByRows = true;
  int64_t lead = 1;

private:
  bool fits(const Axes &outer, const Axes &inner) {
    lead = outer.stride(inner.count()).value_or(0);
    return inner.stride(1) == 1 && lead >= inner.count() && std::in_range<int32_t>(lead);
  }

  Stack<T> stack;
  const T *source = nullptr;
  std::optional<Dense<T>> copy;
};

struct Sizes {
  int64_t rows;
  int64_t inner;
  int64_t columns;
};

/// `std::complex` would test each product for NaN, to recover infinities as BLAS does not.
template <typename T>
T times(T left, T right) {
  if constexpr (isComplex<T>)
    return {(left.real() * right.real()) - (left.imag() * right.imag()),
            (left.real() * right.imag()) + (left.imag() * right.real())};
  else
    return left * right;
}

/// The number of columns is a constant, so that a row of sums stays in registers.
template <typename T, int64_t columns>
void multiplyInLoops(Operand<T> &a, Operand<T> &b, T *c, Sizes sizes) {
  const T *left = a.data();
  const T *right = b.data();
  auto [aRow, aInner] = a.steps();
  auto [bInner, bColumn] = b.steps();
  for (int64_t row = 0; row < sizes.rows; ++row) {
    std::array<T, columns> sums{};
    for (int64_t k = 0; k < sizes.inner; ++k)
      for (int64_t column = 0; column < columns; ++column)
        sums[column] +=
            times(left[(row * aRow) + (k * aInner)], right[(k * bInner) + (column * bColumn)]);
    c = std::ranges::copy(sums, c).out;
  }
}

template <typename T>
constexpr std::array<void (*)(Operand<T> &, Operand<T> &, T *, Sizes), maxLoopedSize> inLoops = {
    multiplyInLoops<T, 1>, multiplyInLoops<T, 2>, multiplyInLoops<T, 3>, multiplyInLoops<T, 4>};

/// Half the work of a general product, and the result is exactly symmetric.
template <typename T>
void multiplyByOwnTranspose(Operand<T> &a, T *c, Sizes sizes) {
  static const Subroutine syrk(blasName<T>("syrk"));
  int64_t n = sizes.rows;
  syrk('L', a.isByRows ? 'T' : 'N', n, sizes.inner, T(1), a.data(), a.lead, T(0), c, n);
  for (int64_t row = 0; row < n; ++row)
    for (int64_t column = 0; column < row; ++column)
      c[(row * n) + column] = c[(column * n) + row];
}

template <typename T>
void multiplyInGeneral(Operand<T> &a, Operand<T> &b, T *c, Sizes sizes) {
  static const Subroutine gemm(blasName<T>("gemm"));
  // Fortran sees each matrix that is stored by rows as its transpose, so the factors swap.
  gemm(b.isByRows ? 'N' : 'T', a.isByRows ? 'N' : 'T', sizes.columns, sizes.rows, sizes.inner, T(1),
       b.data(), b.lead, a.data(), a.lead, T(0), c, sizes.columns);
}

} // namespace

template <typename T>
void multiplyMatrices(Arguments arguments) {
  int64_t rowRank = arguments.integer();
  int64_t innerRank = arguments.integer();
  int64_t columnRank = arguments.integer();
  Stack<T> left = arguments.stack<T>(rowRank, innerRank);
  Stack<T> right = arguments.stack<T>(innerRank, columnRank);
  Stack<T> result = arguments.stack<T>(rowRank, columnRank);
  Sizes sizes{left.rows.count(), left.columns.count(), right.columns.count()};
  int64_t count = result.batch.count();
  if (count == 0 || sizes.rows == 0 || sizes.columns == 0)
    return;

  Operand<T> a(left);
  Operand<T> b(right);
  bool isTiny = std::max({sizes.rows, sizes.inner, sizes.columns}) <= maxLoopedSize;
  bool isMirrored = sizes.rows == sizes.columns && a.isByRows != b.isByRows && a.lead == b.lead;
  for (int64_t index = 0; index < count; ++index) {
    a.select(index);
    b.select(index);
    if (isTiny)
      inLoops<T>[sizes.columns - 1](a, b, result[index].data, sizes);
    else if (sizes.inner == 0)
      std::fill_n(result[index].data, sizes.rows * sizes.columns, T());
    else if (isMirrored && a.data() == b.data())
      multiplyByOwnTranspose(a, result[index].data, sizes);
    else
      multiplyInGeneral(a, b, result[index].data, sizes);
  }
}

template void multiplyMatrices<float>(Arguments);
template void multiplyMatrices<double>(Arguments);
template void multiplyMatrices<std::complex<float>>(Arguments);
template void multiplyMatrices<Complex>(Arguments);

} // namespace dpex::runtime::routines
