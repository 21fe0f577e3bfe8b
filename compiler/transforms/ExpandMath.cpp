#include "compiler/transforms/Notes.h"
#include "compiler/transforms/Passes.h"

#include "llvm/ADT/StringSwitch.h"

#include <numbers>

namespace dpex {
#define GEN_PASS_DEF_EXPANDMATH
#include "compiler/transforms/Passes.h.inc"
} // namespace dpex

using namespace mlir;
using namespace dpex;
using arith::CmpFPredicate;

// Polynomials, lowest power first. Each is a weighted least-squares fit at Chebyshev nodes, of the
// lowest degree that adds under half an ulp to the error of its function.
//   exp:     (exp(r) - 1 - r) / r^2,   |r| <= log(2) / 2
//   log:     (2 atanh(s) / s - 2) / s^2 in s^2,   |s| <= 3 - 2 sqrt(2)
//   erfNear: erf(x) / x - 1 in x^2,   |x| <= 1
//   erfFar:  log(erfc(1 + t)),   t >= 0, up to where erf rounds to one
static constexpr double expDouble[] = {
    0.5000000000000012,    0.16666666666666685,    0.04166666666651988,   0.008333333333316637,
    0.0013888888946084978, 0.00019841269897324132, 2.480149072940899e-05, 2.755723396217799e-06,
    2.763104769991692e-07, 2.511233838326136e-08};
static constexpr double logDouble[] = {
    0.6666666666666707,  0.39999999999560526, 0.2857142871425628, 0.22222201154691362,
    0.18183441975457093, 0.15316944217610207, 0.14768918379615933};
static constexpr double erfNearDouble[] = {
    0.12837916709551256,     -0.37612638903183543,    0.1128379167094513,
    -0.026866170643256995,   0.005223977607269946,    -0.0008548325982543225,
    0.00012055295112667001,  -1.4924740785377576e-05, 1.6447471190594618e-06,
    -1.6208829856810202e-07, 1.3721520406351094e-08,  -7.798543850549947e-10};
static constexpr double erfFarDouble[] = {
    -1.8496055099332485,     -2.638967514234709,      -0.8431072563629981,
    -0.04156109795108869,    0.010033824397648269,    -0.0019778963406983188,
    0.00023729688952903765,  2.634947016782134e-05,   -2.7300493480308293e-05,
    9.810775797807342e-06,   -2.2713441951182637e-06, 3.0682634326778277e-07,
    3.594518866571968e-09,   -1.253094131498266e-08,  2.9365213670962497e-09,
    -3.3156749562098173e-10, 1.5766878059996436e-11};
static constexpr double expSingle[] = {0.500000008, 0.166665162, 0.0416662681, 0.00836914436,
                                       0.0013946195};
static constexpr double logSingle[] = {0.666667694, 0.399782188, 0.298565704};
static constexpr double erfNearSingle[] = {0.128379166,   -0.376126269,  0.112835975,
                                           -0.0268543288, 0.00518931194, -0.000801885499,
                                           7.88249711e-05};
static constexpr double erfFarSingle[] = {-1.84960553,   -2.63896583,   -0.843131819,
                                          -0.0414391384, 0.00977384089, -0.00173072571,
                                          0.000158227711};

namespace {

struct Format {
  int64_t fractionBits;
  int64_t bias;
  /// Beyond these, exp is zero or infinite, and erf is one.
  double expLowest, expHighest, erfHighest;
  /// log(2) is their sum, and any exponent times the first is exact.
  double log2High, log2Low;
  ArrayRef<double> exp, log, erfNear, erfFar;
};

/// Builds functions of one floating-point type from arithmetic alone, with no branch and no table.
class Expander {
public:
  explicit Expander(Operation *op);

  Value exp(Value x);
  Value log(Value x);
  Value erf(Value x);

private:
  template <typename Op, typename... Operands>
  Value make(Operands... operands) {
    return builder.create<Op>(operands...);
  }
  Value real(double value) { return make<arith::ConstantOp>(builder.getFloatAttr(type, value)); }
  Value integer(int64_t value) {
    return make<arith::ConstantOp>(builder.getIntegerAttr(word, value));
  }
  Value toBits(Value value) { return make<arith::BitcastOp>(word, value); }
  Value fromBits(Value bits) { return make<arith::BitcastOp>(type, bits); }
  Value call(StringRef name, ValueRange arguments) {
    return make<kernel::MathOp>(type, name, arguments);
  }
  Value fma(Value a, Value b, Value c) { return call("fma", {a, b, c}); }
  Value compare(CmpFPredicate predicate, Value value, double limit) {
    return make<arith::CmpFOp>(predicate, value, real(limit));
  }
  /// `limit` where `value` is beyond it. NaN stays.
  Value clamp(CmpFPredicate beyond, Value value, double limit) {
    return make<arith::SelectOp>(compare(beyond, value, limit), real(limit), value);
  }
  Value evaluate(ArrayRef<double> coefficients, Value x);
  /// exp(x) as a factor near one, and the integer exponent of a power of two.
  std::pair<Value, Value> splitExp(Value x);
  Value timesPower(Value value, Value biasedExponent) {
    return make<arith::MulFOp>(
        value, fromBits(make<arith::ShLIOp>(biasedExponent, integer(format.fractionBits))));
  }

  ImplicitLocOpBuilder builder;
  Type type;
  Type word;
  Format format;
};

} // namespace

Expander::Expander(Operation *op)
    : builder(op->getLoc(), op), type(op->getResult(0).getType()),
      word(builder.getIntegerType(type.getIntOrFloatBitWidth())),
      format(type.isF64() ? Format{52, 1023, -746, 710, 6, 0x1.62e42fefp-1, 0x1.473de6af278edp-34,
                                   expDouble, logDouble, erfNearDouble, erfFarDouble}
                          : Format{23, 127, -104, 89, 4, 0x1.62e4p-1, 0x1.7f7d1cf79abcap-20,
                                   expSingle, logSingle, erfNearSingle, erfFarSingle}) {}

/// As two polynomials in the square of `x`, which halves the chain of dependent operations.
Value Expander::evaluate(ArrayRef<double> coefficients, Value x) {
  Value square = make<arith::MulFOp>(x, x), parts[2];
  for (size_t power = coefficients.size(); power-- > 0;) {
    Value &part = parts[power % 2];
    part = part ? fma(part, square, real(coefficients[power])) : real(coefficients[power]);
  }
  return fma(parts[1], x, parts[0]);
}

std::pair<Value, Value> Expander::splitExp(Value x) {
  // Adding this rounds to an integer, which lands in the low bits.
  Value rounder = real(std::ldexp(1.5, format.fractionBits));
  Value shifted = fma(x, real(std::numbers::log2e), rounder);
  Value exponent = make<arith::SubFOp>(shifted, rounder);
  Value r = fma(exponent, real(-format.log2Low), fma(exponent, real(-format.log2High), x));
  Value tail = fma(evaluate(format.exp, r), make<arith::MulFOp>(r, r), r);
  return {make<arith::AddFOp>(tail, real(1)),
          make<arith::SubIOp>(toBits(shifted), toBits(rounder))};
}

Value Expander::exp(Value x) {
  x = clamp(CmpFPredicate::OGT, clamp(CmpFPredicate::OLT, x, format.expLowest), format.expHighest);
  auto [factor, exponent] = splitExp(x);
  // The power of two comes in halves, since it may itself be subnormal or infinite.
  Value biased = make<arith::AddIOp>(exponent, integer(2 * format.bias));
  Value half = make<arith::ShRUIOp>(biased, integer(1));
  return timesPower(timesPower(factor, half), make<arith::SubIOp>(biased, half));
}

Value Expander::log(Value x) {
  double scale = std::ldexp(1, format.fractionBits);
  Value subnormal = compare(CmpFPredicate::OLT, x, std::ldexp(1, 1 - format.bias));
  Value normal = make<arith::SelectOp>(subnormal, make<arith::MulFOp>(x, real(scale)), x);

  // Split it into a power of two and a factor between sqrt(1/2) and sqrt(2).
  Value lowest = toBits(real(std::numbers::sqrt2 / 2));
  Value bits = make<arith::AddIOp>(toBits(normal), make<arith::SubIOp>(toBits(real(1)), lowest));
  Value fraction = make<arith::AndIOp>(bits, integer((int64_t{1} << format.fractionBits) - 1));
  Value factor = fromBits(make<arith::AddIOp>(fraction, lowest));
  Value field = make<arith::ShRUIOp>(bits, integer(format.fractionBits));
  Value excess = make<arith::SelectOp>(subnormal, real(scale + format.bias + format.fractionBits),
                                       real(scale + format.bias));
  Value exponent =
      make<arith::SubFOp>(fromBits(make<arith::OrIOp>(field, toBits(real(scale)))), excess);

  // log(1 + f) is 2 atanh(s) for s = f / (2 + f), and 2s is f - sf.
  Value f = make<arith::SubFOp>(factor, real(1));
  Value s = make<arith::DivFOp>(f, make<arith::AddFOp>(factor, real(1)));
  Value square = make<arith::MulFOp>(s, s);
  Value correction = fma(evaluate(format.log, square), square, make<arith::NegFOp>(f));
  Value small = fma(s, correction, make<arith::MulFOp>(exponent, real(format.log2Low)));
  Value result = fma(exponent, real(format.log2High), make<arith::AddFOp>(f, small));

  double infinity = std::numeric_limits<double>::infinity();
  result = make<arith::SelectOp>(compare(CmpFPredicate::OLT, x, infinity), result, x);
  result = make<arith::SelectOp>(compare(CmpFPredicate::OEQ, x, 0), real(-infinity), result);
  return make<arith::SelectOp>(compare(CmpFPredicate::OLT, x, 0),
                               real(std::numeric_limits<double>::quiet_NaN()), result);
}

Value Expander::erf(Value x) {
  Value size = clamp(CmpFPredicate::OGT, call("fabs", x), format.erfHighest);
  Value near = fma(evaluate(format.erfNear, make<arith::MulFOp>(size, size)), size, size);
  auto [factor, exponent] = splitExp(evaluate(format.erfFar, make<arith::SubFOp>(size, real(1))));
  Value complement = timesPower(factor, make<arith::AddIOp>(exponent, integer(format.bias)));
  Value far = make<arith::SubFOp>(real(1), complement);
  return call("copysign",
              {make<arith::SelectOp>(compare(CmpFPredicate::OLT, size, 1), near, far), x});
}

namespace {
struct ExpandMathPass : dpex::impl::ExpandMathBase<ExpandMathPass> {
  void runOnOperation() override {
    getOperation().walk([](kernel::MathOp op) {
      auto expand = llvm::StringSwitch<Value (Expander::*)(Value)>(op.getFunction())
                        .Case("erf", &Expander::erf)
                        .Case("exp", &Expander::exp)
                        .Case("log", &Expander::log)
                        .Default(nullptr);
      if (!op->getParentOfType<array::MapOp>())
        return;
      if (!expand)
        return op->setAttr(notes::inMap, UnitAttr::get(op.getContext()));
      Expander expander(op);
      op.replaceAllUsesWith((expander.*expand)(op.getArguments().front()));
      op.erase();
    });
  }
};
} // namespace
