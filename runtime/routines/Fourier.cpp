#include "routines/Fourier.h"

#include "core/Team.h"
#include "dpex/runtime/Error.h"
#include "dpex/runtime/FourierLibrary.h"
#include "routines/Lines.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cerrno>
#include <cmath>
#include <complex>
#include <exception>
#include <format>
#include <functional>
#include <numbers>
#include <optional>
#include <thread>
#include <type_traits>
#include <utility>
#include <vector>

namespace dpex::runtime {
namespace {

FourierLibrary lent{};

} // namespace

void useFourierLibrary(const FourierLibrary &library) { lent = library; }

namespace routines {
namespace {

/// A thread is worth waking for this much of n log2 n, which takes about 0.1 ms.
constexpr int64_t workPerPiece = int64_t{1} << 17;
/// With several pieces each, a thread that starts late does not hold up the others.
constexpr int64_t piecesPerThread = 4;
/// Lines that are not dense are copied in blocks of about this size, which stay in the cache.
constexpr int64_t blockBytes = int64_t{1} << 17;
/// The library plans afresh for each block, and memory is read in whole cache lines.
constexpr int64_t minBlockLines = 8;
/// From here on a line is split in two directions. That keeps to the caches, spares the library's
/// long table of roots, and gives work to all threads.
constexpr int64_t minSplitLength = int64_t{1} << 16;
constexpr int64_t minSplitFactor = 16;

/// Calls the library for one transform, on the team's threads.
///
/// A loop of the library fails only for want of memory, and says so only to the thread that the
/// host knows. So a worker gives up on any sign from `errno`, and that thread does the rest again.
class Runner {
public:
  /// It may move `first` on past the lines that are done, and must leave the others' input intact.
  using Share = std::function<void(int64_t &first, int64_t end)>;

  Runner(int64_t threads, int64_t points) : threads(threads), points(points) {}

  /// Gives the threads ranges of `count` lines of some length.
  void share(int64_t count, int64_t length, const Share &work) const {
    int64_t cost = count * length * std::bit_width(static_cast<uint64_t>(length));
    int64_t most = std::clamp(count / minBlockLines, threads, piecesPerThread * threads);
    int64_t pieces = std::min({cost / workPerPiece, most, count});
    if (int64_t first = 0; threads == 1 || pieces <= 1)
      return work(first, count);
    std::vector<std::pair<int64_t, int64_t>> undone(pieces);
    std::atomic<int64_t> next = 0;
    runTeam(gatherTeam(std::min(pieces, threads)), Attendance::Punctual, [&](int64_t) {
      for (int64_t index = next++; index < pieces; index = next++) {
        int64_t first = count * index / pieces;
        int64_t end = count * (index + 1) / pieces;
        try {
          work(first, end);
        } catch (const std::exception &) {
          undone[index] = {first, end};
        }
      }
    });
    for (auto [first, end] : undone)
      if (first < end)
        work(first, end);
  }

  template <typename In, typename Out>
  struct Block {
    int64_t count;
    In *input;
    int64_t inputLength;
    int64_t inputPitch;
    Out *output;
    int64_t outputLength;
    int64_t outputPitch;
  };

  /// Transforms lines whose elements are adjacent.
  template <typename In, typename Out, typename Real>
  void run(FourierLoop loop, const Block<In, Out> &block, Real scale) const {
    constexpr intptr_t in = sizeof(In);
    constexpr intptr_t out = sizeof(Out);
    std::array operands{reinterpret_cast<char *>(block.input), reinterpret_cast<char *>(&scale),
                        reinterpret_cast<char *>(block.output)};
    std::array<intptr_t, 3> sizes{block.count, block.inputLength, block.outputLength};
    std::array<intptr_t, 5> strides{block.inputPitch * in, 0, block.outputPitch * out, in, out};
    errno = 0;
    loop.run(operands.data(), sizes.data(), strides.data(), loop.context);
    if (errno != 0 && (std::this_thread::get_id() != caller || lent.takeFailure()))
      throw Error(Error::Kind::OutOfMemory,
                  std::format("there is no memory for an FFT of {} points", points));
  }

private:
  int64_t threads;
  int64_t points;
  std::thread::id caller = std::this_thread::get_id();
};

/// Without the care for infinities that makes `operator*` slow.
template <typename T>
std::complex<T> times(std::complex<T> a, std::complex<T> b) {
  return {(a.real() * b.real()) - (a.imag() * b.imag()),
          (a.real() * b.imag()) + (a.imag() * b.real())};
}

/// The powers of a root of unity, each a product from two short tables.
template <typename Real>
class Roots {
public:
  Roots(int64_t order, int sign) : fineBits(std::bit_width(static_cast<uint64_t>(order)) / 2) {
    auto power = [&](int64_t exponent) {
      return Complex(
          std::polar(1.0L, 2 * sign * std::numbers::pi_v<long double> * exponent / order));
    };
    for (int64_t exponent = 0; exponent < int64_t{1} << fineBits; ++exponent)
      fine.push_back(power(exponent));
    for (int64_t exponent = 0; exponent < order; exponent += int64_t{1} << fineBits)
      coarse.push_back(power(exponent));
  }

  std::complex<Real> operator[](int64_t exponent) const {
    return std::complex<Real>(
        times(coarse[exponent >> fineBits], fine[exponent & (fine.size() - 1)]));
  }

private:
  int fineBits;
  std::vector<Complex> fine;
  std::vector<Complex> coarse;
};

/// The shorter side of the squarest rectangle that a long line fills, or zero.
int64_t splitFactor(int64_t length) {
  if (length >= minSplitLength)
    for (auto side = static_cast<int64_t>(std::sqrt(length)); side >= minSplitFactor; --side)
      if (length % side == 0)
        return side;
  return 0;
}

template <typename Real>
class Transformer {
public:
  using Pair = std::complex<Real>;

  Transformer(const Runner &runner, const FourierLoops &loops, int64_t length, Real scale)
      : runner(runner), loops(loops), length(length), scale(scale) {}

  void complex(int sign, const Stack<Pair> &input, const Stack<Pair> &output) {
    if (!splitFactor(length) || input.data == output.data)
      return whole(loopFor(sign), input, output, length);
    for (int64_t index = 0; index < output.batch.count(); ++index) {
      Line<Pair> source(input[index]);
      Line<Pair> target(output[index]);
      auto read = [&](int64_t at, int64_t stride) { return source.read(at, stride); };
      split(sign, length, read, target.data, target.step);
    }
  }

  /// A long line is taken as half as many complex numbers, whose transform is then untangled.
  void fromReal(const Stack<Real> &input, const Stack<Pair> &output) {
    int64_t half = length / 2;
    if (length % 2 != 0 || !splitFactor(half))
      return whole(length % 2 != 0 ? loops.fromOddReal : loops.fromEvenReal, input, output, length);
    Roots<Real> roots(length, -1);
    for (int64_t index = 0; index < output.batch.count(); ++index) {
      Line<Real> source(input[index]);
      Line<Pair> target(output[index]);
      auto read = [&](int64_t at, int64_t stride) {
        return Pair(source.read(2 * at, 2 * stride), source.read((2 * at) + 1, 0));
      };
      split(-1, half, read, target.data, target.step);
      target[half] = target[0].real() - target[0].imag();
      target[0] = target[0].real() + target[0].imag();
      runner.share(half / 2, 2, [&](int64_t first, int64_t end) {
        for (int64_t at = first + 1; at <= end; ++at) {
          Pair own = target[at] / Real(2);
          Pair mirrored = std::conj(target[half - at]) / Real(2);
          Pair odd = times(times(own - mirrored, Pair(0, -1)), roots[at]);
          target[at] = own + mirrored + odd;
          target[half - at] = std::conj(own + mirrored - odd);
        }
      });
    }
  }

  void toReal(const Stack<Pair> &input, const Stack<Real> &output) {
    int64_t half = length / 2;
    if (length % 2 != 0 || !splitFactor(half) || output.rows.strides[0] != 1)
      return whole(loops.toReal, input, output, half + 1);
    Roots<Real> roots(length, 1);
    for (int64_t index = 0; index < output.batch.count(); ++index) {
      Line<Pair> source(input[index]);
      auto tangle = [&](int64_t at, int64_t stride) {
        Pair own = source.read(at, stride);
        Pair mirrored = std::conj(source.read(half - at, -stride));
        if (at == 0)
          return Pair(own.real() + mirrored.real(), own.real() - mirrored.real());
        return own + mirrored + times(times(own - mirrored, Pair(0, 1)), roots[at]);
      };
      split(1, half, tangle, reinterpret_cast<Pair *>(output[index].data), 1);
    }
  }

private:
  FourierLoop loopFor(int sign) const { return sign < 0 ? loops.forward : loops.backward; }

  /// Gives whole lines to the library, which reads at most `used` elements of each.
  template <typename In, typename Out>
  void whole(FourierLoop loop, const Stack<In> &input, const Stack<Out> &output, int64_t used) {
    Line<In> source(input);
    Line<Out> target(output);
    int64_t count = output.batch.count();
    used = std::min(used, source.length);
    if (used == 0) {
      // NumPy's inverse real loop would read an element that is not there.
      for (int64_t index = 0; index < count; ++index)
        output[index].forEach([](Out &element, int64_t, int64_t) { element = Out(); });
      return;
    }
    std::optional<int64_t> inputPitch = input.batch.stride(0);
    std::optional<int64_t> outputPitch = output.batch.stride(0);
    bool isInPlace = static_cast<void *>(input.data) == output.data;
    if (isInPlace || source.step != 1 || target.step != 1 || !inputPitch || !outputPitch)
      return inBlocks<In, Out>(
          loop, count, used, target.length, scale,
          [&](LineBlock<In> &from) { from.beside(input, [](In &own, In &other) { own = other; }); },
          [&](LineBlock<Out> &to) {
            to.beside(output, [](Out &own, Out &other) { other = own; });
          });
    runner.share(count, length, [&](int64_t first, int64_t end) {
      runner.run<In, Out>(loop,
                          {end - first, input[first].data, used, *inputPitch, output[first].data,
                           target.length, *outputPitch},
                          scale);
    });
  }

  template <typename In, typename Out, typename Gather, typename Scatter>
  void inBlocks(FourierLoop loop, int64_t count, int64_t inputLength, int64_t outputLength,
                Real factor, const Gather &gather, const Scatter &scatter) {
    int64_t longer = std::max(inputLength, outputLength);
    int64_t fitting = blockBytes / (longer * int64_t{sizeof(Pair)});
    runner.share(count, longer, [&](int64_t &first, int64_t end) {
      int64_t lines = std::min((fitting / minBlockLines + 1) * minBlockLines, end - first);
      LineBlock<In> from(lines, inputLength);
      std::optional<LineBlock<Out>> separate;
      LineBlock<Out> &to = [&]() -> LineBlock<Out> & {
        if constexpr (std::is_same_v<In, Out>)
          if (inputLength == outputLength)
            return from;
        return separate.emplace(lines, outputLength);
      }();
      for (; first < end; first += lines) {
        from.first = to.first = first;
        from.count = to.count = std::min(lines, end - first);
        gather(from);
        runner.run<In, Out>(loop,
                            {from.count, from.elements.data(), inputLength, from.pitch,
                             to.elements.data(), outputLength, to.pitch},
                            factor);
        scatter(to);
      }
    });
  }

  /// Takes a line as a matrix. Its columns are transformed, turned by roots of unity, and stored as
  /// rows. Transforming the new columns in place then leaves the result in order.
  template <typename Read>
  void split(int sign, int64_t size, const Read &read, Pair *output, int64_t step) {
    int64_t rows = splitFactor(size);
    int64_t columns = size / rows;
    Roots<Real> roots(size, sign);
    auto at = [=](int64_t row, int64_t column) -> Pair & {
      return output[((row * rows) + column) * step];
    };
    inBlocks<Pair, Pair>(
        loopFor(sign), columns, rows, rows, 1,
        [&](LineBlock<Pair> &from) {
          from.across(
              [&](Pair &own, int64_t j, int64_t i) { own = read((i * columns) + j, columns); });
        },
        [&](LineBlock<Pair> &to) {
          to.along([&](Pair &own, int64_t j, int64_t i) { at(j, i) = times(own, roots[i * j]); });
        });
    inBlocks<Pair, Pair>(
        loopFor(sign), rows, columns, columns, scale,
        [&](LineBlock<Pair> &from) {
          from.across(
              [&](Pair &own, int64_t i, int64_t j) { own = fetchingAhead(at(j, i), rows * step); });
        },
        [&](LineBlock<Pair> &to) {
          to.across(
              [&](Pair &own, int64_t i, int64_t j) { fetchingAhead(at(j, i), rows * step) = own; });
        });
  }

  const Runner &runner;
  const FourierLoops &loops;
  int64_t length;
  Real scale;
};

template <typename Real>
void transform(const Runner &runner, const FourierLoops &loops, char kind, int64_t length,
               Arguments arguments) {
  using Pair = std::complex<Real>;
  Transformer<Real> transformer(runner, loops, length, static_cast<Real>(arguments.real()));
  auto views = [&]<typename In, typename Out>(In, Out, auto use) {
    Stack<In> input = arguments.vectors<In>();
    if (input.batch.count() != 0)
      use(input, arguments.vectors<Out>());
  };
  if (kind == 'R')
    views(Real(), Pair(), std::bind_front(&Transformer<Real>::fromReal, &transformer));
  else if (kind == 'C')
    views(Pair(), Real(), std::bind_front(&Transformer<Real>::toReal, &transformer));
  else
    views(Pair(), Pair(),
          std::bind_front(&Transformer<Real>::complex, &transformer, kind == 'F' ? -1 : 1));
}

} // namespace

void transformLines(std::string_view text, Arguments arguments, int64_t threads) {
  if (!lent.takeFailure || text.size() != 2)
    throw Error(Error::Kind::Module, "the routine 'fft' needs a caller in Python, with NumPy");
  int64_t length = arguments.integer();
  if (int64_t workers = arguments.integer(); workers > 0)
    threads = std::min(threads, workers);
  Runner runner(threads, length);
  if (text[0] == 'f')
    transform<float>(runner, lent.float32, text[1], length, arguments);
  else
    transform<double>(runner, lent.float64, text[1], length, arguments);
}

} // namespace routines
} // namespace dpex::runtime
