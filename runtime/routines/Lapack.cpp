#include "routines/Lapack.h"

#include "dpex/runtime/Error.h"
#include "routines/Fortran.h"
#include "routines/Scratch.h"

#include <cmath>

namespace dpex::runtime::routines {
namespace {

/// Scratch memory whose size a subroutine reports, in the first element, when given a size of -1.
template <typename T>
class Workspace {
public:
  T *data() { return elements.data(); }
  int64_t size() const { return isSized ? std::ssize(elements) : -1; }

  void takeReportedSize() {
    auto reported = static_cast<int64_t>(std::real(elements[0]));
    elements.resize(std::max<int64_t>(reported, 1));
    isSized = true;
  }

private:
  Scratch<T> elements = Scratch<T>(1);
  bool isSized = false;
};

/// Runs `subroutine`, first to size the workspaces if that is still to do.
template <typename Run, typename T, typename... Others>
void runWith(const Run &subroutine, Workspace<T> &work, Others &...others) {
  if (work.size() < 0) {
    subroutine();
    work.takeReportedSize();
    (others.takeReportedSize(), ...);
  }
  subroutine();
}

template <typename T>
void storeIdentity(const Matrix<T> &target) {
  target.forEach([](T &element, int64_t row, int64_t column) { element = row == column ? 1 : 0; });
}

constexpr int64_t notFinite = -1;

/// The iterative drivers may never end on other matrices.
template <typename T>
bool isFinite(const Matrix<T> &matrix) {
  bool finite = true;
  matrix.forEach([&](T element, int64_t, int64_t) {
    finite &= std::isfinite(std::real(element)) && std::isfinite(std::imag(element));
  });
  return finite;
}

/// The LU factorisation for a matrix of that order. On a larger one, OpenBLAS's
/// `getrf` would wake threads of its own, which then spin on the cores that our team needs.
/// LAPACK's recursive form leaves its work to BLAS, and so to the team.
template <typename T>
const Subroutine &chooseLu(int64_t order) {
  constexpr int64_t leastThreaded = 100;
  static const Subroutine getrf(isComplex<T> ? "zgetrf" : "dgetrf");
  if (order < leastThreaded)
    return getrf;
  static const Subroutine recursive(isComplex<T> ? "zgetrf2" : "dgetrf2");
  return recursive;
}

/// A real matrix's conjugate eigenvectors share two columns: the real parts, then the imaginary.
Complex unpackEigenvector(Dense<double> &vectors, double imaginary, int64_t row, int64_t column) {
  if (imaginary > 0)
    return {vectors(row, column), vectors(row, column + 1)};
  if (imaginary < 0)
    return {vectors(row, column - 1), -vectors(row, column)};
  return vectors(row, column);
}

} // namespace

template <typename T>
int64_t Lapack<T>::solve(std::string_view, Arguments arguments) {
  static const Subroutine getrs(isComplex<T> ? "zgetrs" : "dgetrs");
  Stack<T> a = arguments.stack<T>();
  Stack<T> b = arguments.stack<T>();
  Stack<T> x = arguments.stack<T>();
  int64_t n = a.rows.count();
  int64_t k = b.columns.count();
  const Subroutine &getrf = chooseLu<T>(n);
  Dense<T> factors(n, n);
  Dense<T> solution(n, k);
  Dense<int64_t> pivots(n);
  int64_t info = 0;
  for (int64_t index = 0; index < a.batch.count() && info == 0; ++index) {
    factors.load(a[index]);
    solution.load(b[index]);
    getrf(n, n, factors.data(), factors.lead, pivots.data(), &info);
    if (info == 0)
      getrs('N', n, k, factors.data(), factors.lead, pivots.data(), solution.data(), solution.lead,
            &info);
    solution.store(x[index]);
  }
  return info;
}

template <typename T>
int64_t Lapack<T>::det(std::string_view, Arguments arguments) {
  Stack<T> a = arguments.stack<T>();
  Stack<T> determinants = arguments.scalars<T>();
  Stack<T> signs = arguments.scalars<T>();
  Stack<double> logarithms = arguments.scalars<double>();
  int64_t n = a.rows.count();
  const Subroutine &getrf = chooseLu<T>(n);
  Dense<T> factors(n, n);
  Dense<int64_t> pivots(n);
  for (int64_t index = 0; index < a.batch.count(); ++index) {
    factors.load(a[index]);
    int64_t info = 0;
    getrf(n, n, factors.data(), factors.lead, pivots.data(), &info);
    T sign = info == 0 ? 1 : 0;
    double logarithm = info == 0 ? 0 : -HUGE_VAL;
    for (int64_t k = 0; k < n && info == 0; ++k) {
      double size = std::abs(factors(k, k));
      if (getrf.integerAt(pivots.data(), k) != k + 1)
        sign = -sign;
      if constexpr (isComplex<T>)
        sign *= factors(k, k) / size;
      else if (factors(k, k) < 0)
        sign = -sign;
      logarithm += std::log(size);
    }
    *determinants[index].data = sign * std::exp(logarithm);
    *signs[index].data = sign;
    *logarithms[index].data = logarithm;
  }
  return 0;
}

template <typename T>
int64_t Lapack<T>::cholesky(std::string_view options, Arguments arguments) {
  static const Subroutine potrf(isComplex<T> ? "zpotrf" : "dpotrf");
  Stack<T> a = arguments.stack<T>();
  Stack<T> result = arguments.stack<T>();
  bool upper = options == "U";
  int64_t n = a.rows.count();
  if (result.columns.stride(1) != 1)
    throw Error(Error::Kind::Module, "a Cholesky factor must be stored by rows");
  int64_t lead = std::max<int64_t>(result.rows.stride(n).value_or(n), 1);
  int64_t info = 0;
  // Fortran sees the transpose, whose factor in the other triangle is the transpose of the factor.
  for (int64_t index = 0; index < a.batch.count() && info == 0; ++index) {
    T *factor = result[index].data;
    a[index].transposed().forEach([&](T element, int64_t column, int64_t row) {
      factor[(row * lead) + column] = (upper ? row <= column : row >= column) ? element : T();
    });
    potrf(upper ? 'L' : 'U', n, factor, lead, &info);
  }
  return info;
}

template <typename T>
int64_t Lapack<T>::eig(std::string_view options, Arguments arguments) {
  static const Subroutine geev(isComplex<T> ? "zgeev" : "dgeev");
  char job = options == "V" ? 'V' : 'N';
  Stack<T> a = arguments.stack<T>();
  Stack<Complex> w = arguments.vectors<Complex>();
  Stack<Complex> v = job == 'V' ? arguments.stack<Complex>() : Stack<Complex>{};
  int64_t n = a.rows.count();
  Dense<T> matrix(n, n);
  Dense<T> values(n);
  Dense<T> unused(1);
  Dense<T> vectors(n, job == 'V' ? n : 1);
  Dense<double> reals(2 * n); // Scratch for a complex matrix, and else the values' imaginary parts.
  Workspace<T> work;
  int64_t info = 0;
  auto run = [&] {
    if constexpr (isComplex<T>)
      geev('N', job, n, matrix.data(), matrix.lead, values.data(), unused.data(), unused.lead,
           vectors.data(), vectors.lead, work.data(), work.size(), reals.data(), &info);
    else
      geev('N', job, n, matrix.data(), matrix.lead, values.data(), reals.data(), unused.data(),
           unused.lead, vectors.data(), vectors.lead, work.data(), work.size(), &info);
  };
  for (int64_t index = 0; index < a.batch.count(); ++index) {
    if (!isFinite(a[index]))
      return notFinite;
    matrix.load(a[index]);
    runWith(run, work);
    if (info != 0)
      return info;
    w[index].forEach([&](Complex &value, int64_t k, int64_t) {
      value = {std::real(values(k)), isComplex<T> ? std::imag(values(k)) : reals(k)};
    });
    if (job == 'N')
      continue;
    if constexpr (isComplex<T>)
      vectors.store(v[index]);
    else
      v[index].forEach([&](Complex &element, int64_t row, int64_t column) {
        element = unpackEigenvector(vectors, reals(column), row, column);
      });
  }
  return 0;
}

template <typename T>
int64_t Lapack<T>::eigh(std::string_view options, Arguments arguments) {
  static const Subroutine driver(isComplex<T> ? "zheevd" : "dsyevd");
  char triangle = options.starts_with('U') ? 'U' : 'L';
  char job = options.ends_with('V') ? 'V' : 'N';
  Stack<T> a = arguments.stack<T>();
  Stack<double> w = arguments.vectors<double>();
  Stack<T> v = job == 'V' ? arguments.stack<T>() : Stack<T>{};
  int64_t n = a.rows.count();
  Dense<T> matrix(n, n);
  Dense<double> values(n);
  Workspace<T> work;
  Workspace<double> reals;
  Workspace<int64_t> integers;
  int64_t info = 0;
  auto run = [&] {
    if constexpr (isComplex<T>)
      driver(job, triangle, n, matrix.data(), matrix.lead, values.data(), work.data(), work.size(),
             reals.data(), reals.size(), integers.data(), integers.size(), &info);
    else
      driver(job, triangle, n, matrix.data(), matrix.lead, values.data(), work.data(), work.size(),
             integers.data(), integers.size(), &info);
  };
  for (int64_t index = 0; index < a.batch.count() && info == 0; ++index) {
    matrix.load(a[index]);
    runWith(run, work, reals, integers);
    values.store(w[index]);
    if (job == 'V')
      matrix.store(v[index]);
  }
  return info;
}

template <typename T>
int64_t Lapack<T>::svd(std::string_view options, Arguments arguments) {
  static const Subroutine gesdd(isComplex<T> ? "zgesdd" : "dgesdd");
  char job = options.at(0);
  Stack<T> a = arguments.stack<T>();
  Stack<double> s = arguments.vectors<double>();
  Stack<T> u = job != 'N' ? arguments.stack<T>() : Stack<T>{};
  Stack<T> vh = job != 'N' ? arguments.stack<T>() : Stack<T>{};
  int64_t m = a.rows.count();
  int64_t n = a.columns.count();
  int64_t k = std::min(m, n);
  Dense<T> matrix(m, n);
  Dense<T> left(u.rows.count(), u.columns.count());
  Dense<T> right(vh.rows.count(), vh.columns.count());
  Dense<double> values(k);
  Workspace<T> work;
  // The query does not report these two. Their sizes are from LAPACK's documentation.
  int64_t realsPerValue = job == 'N' ? 7 : std::max((5 * k) + 7, (2 * (m + n)) + 1);
  Dense<double> reals(isComplex<T> ? k * realsPerValue : 0);
  Dense<int64_t> integers(8 * k);
  int64_t info = 0;
  auto run = [&] {
    if constexpr (isComplex<T>)
      gesdd(job, m, n, matrix.data(), matrix.lead, values.data(), left.data(), left.lead,
            right.data(), right.lead, work.data(), work.size(), reals.data(), integers.data(),
            &info);
    else
      gesdd(job, m, n, matrix.data(), matrix.lead, values.data(), left.data(), left.lead,
            right.data(), right.lead, work.data(), work.size(), integers.data(), &info);
  };
  for (int64_t index = 0; index < a.batch.count() && info == 0; ++index) {
    if (!isFinite(a[index]))
      return notFinite;
    if (k != 0) {
      matrix.load(a[index]);
      runWith(run, work);
      values.store(s[index]);
    }
    if (job != 'N') {
      k != 0 ? left.store(u[index]) : storeIdentity(u[index]);
      k != 0 ? right.store(vh[index]) : storeIdentity(vh[index]);
    }
  }
  return info;
}

template <typename T>
int64_t Lapack<T>::qr(std::string_view options, Arguments arguments) {
  static const Subroutine geqrf(isComplex<T> ? "zgeqrf" : "dgeqrf");
  static const Subroutine formQ(isComplex<T> ? "zungqr" : "dorgqr");
  bool wantsQ = options == "Q";
  Stack<T> a = arguments.stack<T>();
  Stack<T> r = arguments.stack<T>();
  Stack<T> q = wantsQ ? arguments.stack<T>() : Stack<T>{};
  int64_t m = a.rows.count();
  int64_t n = a.columns.count();
  int64_t k = r.rows.count();
  int64_t reflections = std::min(m, n);
  Dense<T> matrix(m, std::max(n, k));
  Dense<T> scales(reflections);
  Workspace<T> work;
  Workspace<T> workForQ;
  int64_t info = 0;
  auto factorize = [&] {
    geqrf(m, n, matrix.data(), matrix.lead, scales.data(), work.data(), work.size(), &info);
  };
  auto expand = [&] {
    formQ(m, k, reflections, matrix.data(), matrix.lead, scales.data(), workForQ.data(),
          workForQ.size(), &info);
  };
  for (int64_t index = 0; index < a.batch.count() && m != 0 && info == 0; ++index) {
    matrix.load(a[index]);
    runWith(factorize, work);
    matrix.storeTriangle(r[index], /*upper=*/true);
    if (wantsQ) {
      runWith(expand, workForQ);
      matrix.store(q[index]);
    }
  }
  return info;
}

template <typename T>
int64_t Lapack<T>::lstsq(std::string_view, Arguments arguments) {
  static const Subroutine gelsd(isComplex<T> ? "zgelsd" : "dgelsd");
  Stack<T> a = arguments.stack<T>();
  Stack<T> b = arguments.stack<T>();
  double cutoff = arguments.real();
  Stack<T> x = arguments.stack<T>();
  Stack<double> residuals = arguments.vectors<double>();
  Stack<int32_t> ranks = arguments.scalars<int32_t>();
  Stack<double> s = arguments.vectors<double>();
  int64_t m = a.rows.count();
  int64_t n = a.columns.count();
  // LAPACK rejects a problem without right-hand sides, though it has a rank.
  int64_t k = std::max<int64_t>(b.columns.count(), 1);
  Dense<T> matrix(m, n);
  Dense<T> solution(std::max(m, n), k);
  Dense<double> values(std::min(m, n));
  Workspace<T> work;
  Workspace<double> reals;
  Workspace<int64_t> integers;
  int64_t rank = 0;
  int64_t info = 0;
  auto run = [&] {
    if constexpr (isComplex<T>)
      gelsd(m, n, k, matrix.data(), matrix.lead, solution.data(), solution.lead, values.data(),
            cutoff, &rank, work.data(), work.size(), reals.data(), integers.data(), &info);
    else
      gelsd(m, n, k, matrix.data(), matrix.lead, solution.data(), solution.lead, values.data(),
            cutoff, &rank, work.data(), work.size(), integers.data(), &info);
  };
  for (int64_t index = 0; index < a.batch.count() && info == 0; ++index) {
    if (!isFinite(a[index]))
      return notFinite;
    matrix.load(a[index]);
    solution.load(b[index]);
    if (m != 0 && n != 0)
      runWith(run, work, reals, integers);
    solution.store(x[index]);
    values.store(s[index]);
    *ranks[index].data = static_cast<int32_t>(rank);
    residuals[index].forEach([&](double &sum, int64_t column, int64_t) {
      sum = 0;
      for (int64_t row = n; row < m; ++row)
        sum += std::norm(solution(row, column));
    });
  }
  return info;
}

template struct Lapack<double>;
template struct Lapack<Complex>;

} // namespace dpex::runtime::routines
