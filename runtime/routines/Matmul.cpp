#include "routines/Matmul.h"

#include "routines/Fortran.h"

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
  T operator()(int64_t row, int64_t column) {
    return data()[isByRows ? (row * lead) + column : row + (column * lead)];
  }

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

template <typename T>
void multiplyInLoops(Operand<T> &a, Operand<T> &b, T *c, Sizes sizes) {
  for (int64_t row = 0; row < sizes.rows; ++row) {
    for (int64_t column = 0; column < sizes.columns; ++column) {
      T sum{};
      for (int64_t k = 0; k < sizes.inner; ++k)
        sum += a(row, k) * b(k, column);
      *c++ = sum;
    }
  }
}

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
    if (isTiny || sizes.inner == 0)
      multiplyInLoops(a, b, result[index].data, sizes);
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
