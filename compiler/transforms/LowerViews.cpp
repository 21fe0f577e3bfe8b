#include "compiler/transforms/Building.h"
#include "compiler/transforms/Passes.h"

#include "mlir/Dialect/Complex/IR/Complex.h"
#include "llvm/ADT/TypeSwitch.h"

namespace dpex {
#define GEN_PASS_DEF_LOWERVIEWS
#include "compiler/transforms/Passes.h.inc"
} // namespace dpex

using namespace mlir;
using namespace dpex;
using arith::CmpIPredicate;

namespace {

/// Where an element is.
class Element {
public:
  Element(ImplicitLocOpBuilder &builder, Value base, array::ViewOp view, ValueRange indices);

  Value load() const;
  void store(Value value) const;
  void updateAtomically(array::UpdateOp update) const;

private:
  Value getPartOffset(int64_t part) const;

  ImplicitLocOpBuilder &builder;
  Value base;
  Value offset;
  Type type;
};

} // namespace

Element::Element(ImplicitLocOpBuilder &builder, Value base, array::ViewOp view, ValueRange indices)
    : builder(builder), base(base), offset(builder.create<arith::ConstantIndexOp>(0)),
      type(view.getType().getElementType()) {
  // The unit stride is added last: it is the likeliest to vary in the innermost loop.
  for (bool unit : {false, true})
    for (auto [index, stride] : llvm::zip_equal(indices, view.getStrides()))
      if (matchPattern(stride, m_One()) == unit)
        offset = builder.createOrFold<arith::AddIOp>(
            builder.createOrFold<arith::MulIOp>(index, stride), offset);
}

Value Element::getPartOffset(int64_t part) const {
  Value real =
      builder.createOrFold<arith::MulIOp>(offset, builder.create<arith::ConstantIndexOp>(2));
  return builder.createOrFold<arith::AddIOp>(real, builder.create<arith::ConstantIndexOp>(part));
}

Value Element::load() const {
  if (auto complex = dyn_cast<ComplexType>(type)) {
    Value real = builder.create<kernel::LoadOp>(complex.getElementType(), base, getPartOffset(0));
    Value imaginary = builder.create<kernel::LoadOp>(real.getType(), base, getPartOffset(1));
    return builder.create<complex::CreateOp>(type, real, imaginary);
  }
  if (!type.isInteger(1))
    return builder.create<kernel::LoadOp>(type, base, offset);
  Value byte = builder.create<kernel::LoadOp>(builder.getI8Type(), base, offset);
  return builder.create<arith::CmpIOp>(CmpIPredicate::ne, byte,
                                       builder.create<arith::ConstantIntOp>(0, 8));
}

void Element::store(Value value) const {
  if (isa<ComplexType>(type)) {
    builder.create<kernel::StoreOp>(builder.createOrFold<complex::ReOp>(value), base,
                                    getPartOffset(0));
    builder.create<kernel::StoreOp>(builder.createOrFold<complex::ImOp>(value), base,
                                    getPartOffset(1));
    return;
  }
  if (type.isInteger(1))
    value = builder.create<arith::ExtUIOp>(builder.getI8Type(), value);
  builder.create<kernel::StoreOp>(value, base, offset);
}

static Value applyUpdate(OpBuilder &builder, array::UpdateOp update, Value old) {
  IRMapping mapping;
  mapping.map(update.getBody()->getArgument(0), old);
  return cloneBody(builder, *update.getBody(), mapping).front();
}

void Element::updateAtomically(array::UpdateOp update) const {
  Type word = builder.getIntegerType(type.getIntOrFloatBitWidth());
  Value first = builder.create<kernel::LoadOp>(word, base, offset);
  builder.create<scf::WhileOp>(
      word, first,
      [&](OpBuilder &nested, Location loc, ValueRange expected) {
        ImplicitLocOpBuilder inside(loc, nested);
        Value old = inside.createOrFold<arith::BitcastOp>(type, expected[0]);
        Value desired =
            inside.createOrFold<arith::BitcastOp>(word, applyUpdate(inside, update, old));
        Value found = inside.create<kernel::CompareExchangeOp>(base, offset, expected[0], desired);
        inside.create<scf::ConditionOp>(
            inside.create<arith::CmpIOp>(CmpIPredicate::ne, found, expected[0]), found);
      },
      [](OpBuilder &nested, Location loc, ValueRange found) {
        nested.create<scf::YieldOp>(loc, found);
      });
}

static Value lowerIndex(ImplicitLocOpBuilder &builder, array::IndexOp op) {
  Value index = op.getIndex(), size = op.getSize();
  Value negative = builder.create<arith::CmpIOp>(CmpIPredicate::slt, index,
                                                 builder.create<arith::ConstantIndexOp>(0));
  Value position =
      builder.create<arith::SelectOp>(negative, builder.create<arith::AddIOp>(index, size), index);
  if (!op.getUnchecked())
    builder.create<kernel::CheckOp>(
        builder.create<arith::CmpIOp>(CmpIPredicate::ult, position, size), "IndexError",
        ("index {} is out of bounds for axis " + Twine(op.getAxis()) + " with size {}").str(),
        ValueRange{index, size});
  return position;
}

static Value lowerStretch(ImplicitLocOpBuilder &builder, array::StretchOp op) {
  // A product, not a choice, keeps the index linear in its loop.
  Value whole = builder.create<arith::CmpIOp>(CmpIPredicate::eq, op.getSize(), op.getExtent());
  Value step = builder.create<arith::SelectOp>(whole, builder.create<arith::ConstantIndexOp>(1),
                                               builder.create<arith::ConstantIndexOp>(0));
  return builder.create<arith::MulIOp>(op.getIndex(), step);
}

namespace {
struct LowerViewsPass : dpex::impl::LowerViewsBase<LowerViewsPass> {
  void runOnOperation() override {
    SmallVector<array::ViewOp> views;
    getOperation().walk([&](array::ViewOp view) { views.push_back(view); });
    for (array::ViewOp view : views)
      lowerView(view);

    getOperation().walk([](Operation *op) {
      ImplicitLocOpBuilder builder(op->getLoc(), op);
      Value result =
          llvm::TypeSwitch<Operation *, Value>(op)
              .Case([&](array::IndexOp index) { return lowerIndex(builder, index); })
              .Case([&](array::StretchOp stretch) { return lowerStretch(builder, stretch); })
              .Case([&](array::ExtentOp extent) { return extent.getValue(); })
              .Default(Value());
      if (!result)
        return;
      op->getResult(0).replaceAllUsesWith(result);
      op->erase();
    });
  }

  static void lowerView(array::ViewOp view) {
    ImplicitLocOpBuilder builder(view.getLoc(), view);
    Value base = builder.createOrFold<kernel::AdvanceOp>(
        builder.create<kernel::AddressOp>(view.getBuffer()), view.getOffset());
    while (!view->use_empty()) {
      OpOperand &use = *view->use_begin();
      Operation *user = use.getOwner();
      if (isa<array::CallOp>(user)) {
        SmallVector<Value> parts = {base};
        llvm::append_range(parts, view.getSizes());
        llvm::append_range(parts, view.getStrides());
        user->setOperands(use.getOperandNumber(), 1, parts);
        continue;
      }
      ImplicitLocOpBuilder here(user->getLoc(), user);
      if (auto load = dyn_cast<array::LoadOp>(user)) {
        load.replaceAllUsesWith(Element(here, base, view, load.getIndices()).load());
      } else if (auto store = dyn_cast<array::StoreOp>(user)) {
        Element(here, base, view, store.getIndices()).store(store.getValue());
      } else {
        auto update = cast<array::UpdateOp>(user);
        lowerUpdate(here, update, Element(here, base, view, update.getIndices()));
      }
      user->erase();
    }
    view.erase();
  }

  static void lowerUpdate(OpBuilder &builder, array::UpdateOp update, const Element &element) {
    if (update->getParentOfType<kernel::LaunchOp>())
      return element.updateAtomically(update);
    // One thread needs no atomics, as long as it takes one iteration at a time.
    for (Operation *op = update; (op = op->getParentOfType<array::MapOp>());)
      cast<array::MapOp>(op).setOrdered(true);
    element.store(applyUpdate(builder, update, element.load()));
  }
};
} // namespace
