#include "dialects/array/Array.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/PatternMatch.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace dpex::array;

static ParseResult parseIdentities(OpAsmParser &parser,
                                   SmallVectorImpl<OpAsmParser::UnresolvedOperand> &identities,
                                   SmallVectorImpl<Type> &types, SmallVectorImpl<Type> &results) {
  if (failed(parser.parseOptionalKeyword("identities")))
    return success();
  if (parser.parseLParen() || parser.parseOperandList(identities) ||
      parser.parseColonTypeList(types) || parser.parseRParen())
    return failure();
  results.assign(types);
  return success();
}

static void printIdentities(OpAsmPrinter &printer, Operation *, OperandRange identities,
                            TypeRange types, TypeRange) {
  if (!identities.empty())
    printer << " identities(" << identities << " : " << types << ")";
}

#include "dialects/array/ArrayDialect.cpp.inc"

#define GET_TYPEDEF_CLASSES
#include "dialects/array/ArrayTypes.cpp.inc"

#define GET_OP_CLASSES
#include "dialects/array/ArrayOps.cpp.inc"

void ArrayDialect::initialize() {
  addTypes<
#define GET_TYPEDEF_LIST
#include "dialects/array/ArrayTypes.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "dialects/array/ArrayOps.cpp.inc"
      >();
}

Operation *ArrayDialect::materializeConstant(OpBuilder &builder, Attribute value, Type type,
                                             Location loc) {
  return arith::ConstantOp::materialize(builder, value, type, loc);
}

int64_t dpex::array::getElementBytes(Type elementType) {
  if (auto complex = dyn_cast<ComplexType>(elementType))
    return 2 * getElementBytes(complex.getElementType());
  return elementType.isIndex() ? 8 : llvm::divideCeil(elementType.getIntOrFloatBitWidth(), 8);
}

LogicalResult ViewType::verify(function_ref<InFlightDiagnostic()> emitError, unsigned,
                               Type elementType) {
  auto complex = llvm::dyn_cast<ComplexType>(elementType);
  if (elementType.isIndex() ||
      llvm::isa<Float32Type, Float64Type>(complex ? complex.getElementType() : elementType))
    return success();
  for (unsigned width : {1, 8, 16, 32, 64})
    if (elementType.isSignlessInteger(width))
      return success();
  return emitError() << "a view cannot hold " << elementType;
}

static LogicalResult verifyRank(Operation *op, ViewType type, size_t count, StringRef what) {
  if (count == type.getRank())
    return success();
  return op->emitOpError() << "has " << count << " " << what << " for a view of rank "
                           << type.getRank();
}

std::optional<int64_t> dpex::array::getConstantVolume(ValueRange sizes) {
  int64_t volume = 1;
  for (Value size : sizes) {
    APInt extent;
    if (!matchPattern(size, m_ConstantInt(&extent)) || !extent.isIntN(31))
      return std::nullopt;
    volume *= extent.getSExtValue();
    if (!llvm::isUInt<31>(volume))
      return std::nullopt;
  }
  return volume;
}

std::optional<int64_t> AllocOp::getConstantCount() { return getConstantVolume(getSizes()); }

bool AllocOp::isOnlyViewed() { return llvm::all_of((*this)->getUsers(), llvm::IsaPred<ViewOp>); }

LogicalResult ViewOp::verify() { return verifyRank(*this, getType(), getSizes().size(), "sizes"); }

LogicalResult LoadOp::verify() {
  return verifyRank(*this, getView().getType(), getIndices().size(), "indices");
}

LogicalResult StoreOp::verify() {
  return verifyRank(*this, getView().getType(), getIndices().size(), "indices");
}

static LogicalResult verifySignature(Operation *op, Region &region, StringRef name,
                                     TypeRange arguments, TypeRange results) {
  if (TypeRange(region.getArgumentTypes()) != arguments)
    return op->emitOpError() << "needs its " << name << " to take (" << arguments << ")";
  auto yield = dyn_cast<YieldOp>(region.front().getTerminator());
  if (!yield || TypeRange(yield.getOperandTypes()) != results)
    return op->emitOpError() << "needs its " << name << " to yield (" << results << ")";
  return success();
}

static LogicalResult verifyPure(Operation *op, Region &region, StringRef name) {
  if (llvm::all_of(region.front(), [](Operation &inner) { return isMemoryEffectFree(&inner); }))
    return success();
  return op->emitOpError() << "needs its " << name << " to be pure";
}

LogicalResult UpdateOp::verify() {
  Type element = getView().getType().getElementType();
  return success(
      succeeded(verifyRank(*this, getView().getType(), getIndices().size(), "indices")) &&
      succeeded(verifySignature(*this, getRegion(), "body", element, element)) &&
      succeeded(verifyPure(*this, getRegion(), "body")));
}

void MapOp::build(OpBuilder &builder, OperationState &state, ValueRange sizes,
                  ValueRange identities) {
  state.addOperands(sizes);
  state.addOperands(identities);
  state.addTypes(identities.getTypes());
  state.getOrAddProperties<Properties>().operandSegmentSizes = {
      static_cast<int32_t>(sizes.size()), static_cast<int32_t>(identities.size())};
  Block &body = state.addRegion()->emplaceBlock();
  for (Value size : sizes)
    body.addArgument(size.getType(), state.location);
  state.addRegion();
}

LogicalResult MapOp::verifyRegions() {
  if (failed(verifySignature(*this, getRegion(), "body", getSizes().getTypes(), getResultTypes())))
    return failure();
  if (getCombine().empty() != getIdentities().empty())
    return emitOpError("needs a combiner if, and only if, it has identities");
  if (getCombine().empty())
    return success();
  SmallVector<Type> pairs(getResultTypes());
  llvm::append_range(pairs, getResultTypes());
  return success(
      succeeded(verifySignature(*this, getCombine(), "combiner", pairs, getResultTypes())) &&
      succeeded(verifyPure(*this, getCombine(), "combiner")));
}

SmallVector<Value> MapOp::buildCombine(OpBuilder &builder, ValueRange left, ValueRange right) {
  if (getCombine().empty())
    return {};
  Block &block = getCombine().front();
  IRMapping mapping;
  mapping.map(block.getArguments().take_front(left.size()), left);
  mapping.map(block.getArguments().take_back(right.size()), right);
  for (Operation &op : block.without_terminator())
    builder.clone(op, mapping);
  return llvm::map_to_vector(block.getTerminator()->getOperands(),
                             [&](Value value) { return mapping.lookupOrDefault(value); });
}

/// Drops the axes of size one, and the map itself if none is left or it is empty.
LogicalResult MapOp::canonicalize(MapOp map, PatternRewriter &rewriter) {
  if (llvm::any_of(map.getSizes(), [](Value size) { return matchPattern(size, m_Zero()); })) {
    rewriter.replaceOp(map, map.getIdentities());
    return success();
  }
  // Even one work-group, or one work-item, is still a map.
  if (map.getRank() == 1 && (map.getGroupSize() || map.getItems()))
    return failure();
  for (unsigned axis = 0; axis < map.getRank(); ++axis) {
    if (!matchPattern(map.getSizes()[axis], m_One()))
      continue;
    Value zero = rewriter.create<arith::ConstantIndexOp>(map.getLoc(), 0);
    rewriter.replaceAllUsesWith(map.getIndices()[axis], zero);
    rewriter.modifyOpInPlace(map, [&] {
      map.getBody()->eraseArgument(axis);
      map.getSizesMutable().erase(axis);
    });
    return success();
  }
  if (map.getRank() != 0)
    return failure();
  Operation *yield = map.getBody()->getTerminator();
  rewriter.inlineBlockBefore(map.getBody(), map);
  SmallVector<Value> results =
      map.buildCombine(rewriter, map.getIdentities(), yield->getOperands());
  rewriter.eraseOp(yield);
  rewriter.replaceOp(map, results);
  return success();
}

OpFoldResult StretchOp::fold(FoldAdaptor adaptor) {
  if (getSize() == getExtent() || matchPattern(getIndex(), m_Zero()))
    return getIndex();
  auto size = dyn_cast_if_present<IntegerAttr>(adaptor.getSize());
  if (!size)
    return {};
  if (size.getInt() == 1)
    return IntegerAttr::get(getType(), 0);
  return getIndex();
}

OpFoldResult ExtentOp::fold(FoldAdaptor adaptor) {
  if (adaptor.getValue() || getValue().getDefiningOp<ExtentOp>())
    return getValue();
  return {};
}
