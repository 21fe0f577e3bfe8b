#include "compiler/codegen/Arithmetic.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using Instruction = llvm::Instruction;
using Predicate = llvm::CmpInst::Predicate;

llvm::Constant *dpex::emitConstant(Attribute value, llvm::Type *type) {
  if (auto integer = dyn_cast<IntegerAttr>(value))
    return llvm::ConstantInt::get(type, integer.getValue());
  if (auto real = dyn_cast<FloatAttr>(value))
    return llvm::ConstantFP::get(type, real.getValue());
  SmallVector<llvm::Constant *> elements;
  for (Attribute element : cast<DenseElementsAttr>(value).getValues<Attribute>())
    elements.push_back(emitConstant(element, type->getScalarType()));
  return llvm::ConstantVector::get(elements);
}

static Predicate convert(arith::CmpIPredicate predicate) {
  static constexpr Predicate predicates[] = {
      Predicate::ICMP_EQ,  Predicate::ICMP_NE,  Predicate::ICMP_SLT, Predicate::ICMP_SLE,
      Predicate::ICMP_SGT, Predicate::ICMP_SGE, Predicate::ICMP_ULT, Predicate::ICMP_ULE,
      Predicate::ICMP_UGT, Predicate::ICMP_UGE};
  return predicates[static_cast<size_t>(predicate)];
}

static Predicate convert(arith::CmpFPredicate predicate) {
  static constexpr Predicate predicates[] = {
      Predicate::FCMP_FALSE, Predicate::FCMP_OEQ, Predicate::FCMP_OGT, Predicate::FCMP_OGE,
      Predicate::FCMP_OLT,   Predicate::FCMP_OLE, Predicate::FCMP_ONE, Predicate::FCMP_ORD,
      Predicate::FCMP_UEQ,   Predicate::FCMP_UGT, Predicate::FCMP_UGE, Predicate::FCMP_ULT,
      Predicate::FCMP_ULE,   Predicate::FCMP_UNE, Predicate::FCMP_UNO, Predicate::FCMP_TRUE};
  return predicates[static_cast<size_t>(predicate)];
}

/// SPIR-V does not order bools, so they are compared as bytes.
static llvm::Value *compareIntegers(llvm::IRBuilder<> &builder, Predicate predicate,
                                    llvm::Value *left, llvm::Value *right) {
  if (left->getType()->isIntOrIntVectorTy(1)) {
    llvm::Type *bytes = left->getType()->getWithNewBitWidth(8);
    left = builder.CreateIntCast(left, bytes, llvm::CmpInst::isSigned(predicate));
    right = builder.CreateIntCast(right, bytes, llvm::CmpInst::isSigned(predicate));
  }
  return builder.CreateICmp(predicate, left, right);
}

/// Whether any lane is true, which is the only reduction of a vector that passes make. It goes by
/// way of bytes, because SPIR-V has no cast from a vector of bools to a number.
static llvm::Value *emitAny(llvm::IRBuilder<> &builder, llvm::Value *bools) {
  llvm::Value *bytes = builder.CreateSExt(bools, bools->getType()->getWithNewBitWidth(8));
  unsigned bits = bytes->getType()->getPrimitiveSizeInBits();
  if (bits <= 64)
    return builder.CreateIsNotNull(builder.CreateBitCast(bytes, builder.getIntNTy(bits)));
  llvm::Value *halves =
      builder.CreateBitCast(bytes, llvm::FixedVectorType::get(builder.getInt64Ty(), 2));
  return builder.CreateIsNotNull(builder.CreateOr(builder.CreateExtractElement(halves, uint64_t{0}),
                                                  builder.CreateExtractElement(halves, 1)));
}

llvm::Value *dpex::emitArithmetic(llvm::IRBuilder<> &builder, Operation *op,
                                  ArrayRef<llvm::Value *> operands, llvm::Type *type) {
  auto binary = [&](Instruction::BinaryOps code) {
    return [&, code](auto) { return builder.CreateBinOp(code, operands[0], operands[1]); };
  };
  auto conversion = [&](Instruction::CastOps code) {
    return [&, code](auto) { return builder.CreateCast(code, operands[0], type); };
  };
  auto resize = [&](bool isSigned) {
    return [&, isSigned](auto) { return builder.CreateIntCast(operands[0], type, isSigned); };
  };
  auto integerExtremum = [&](Predicate firstWins) {
    return [&, firstWins](auto) {
      return builder.CreateSelect(compareIntegers(builder, firstWins, operands[0], operands[1]),
                                  operands[0], operands[1]);
    };
  };
  // The first is the result if it wins, or if the operand `nanDecides` is NaN.
  auto floatExtremum = [&](Predicate firstWins, unsigned nanDecides) {
    return [&, firstWins, nanDecides](auto) {
      llvm::Value *wins = builder.CreateFCmp(firstWins, operands[0], operands[1]);
      llvm::Value *isNaN = builder.CreateFCmpUNO(operands[nanDecides], operands[nanDecides]);
      return builder.CreateSelect(builder.CreateOr(wins, isNaN), operands[0], operands[1]);
    };
  };
  // SPIR-V has no arithmetic on bools either.
  bool onBools = type->isIntOrIntVectorTy(1);
  return llvm::TypeSwitch<Operation *, llvm::Value *>(op)
      .Case<arith::AddIOp>(binary(onBools ? Instruction::Xor : Instruction::Add))
      .Case<arith::SubIOp>(binary(onBools ? Instruction::Xor : Instruction::Sub))
      .Case<arith::MulIOp>(binary(onBools ? Instruction::And : Instruction::Mul))
      .Case<arith::DivSIOp>(binary(Instruction::SDiv))
      .Case<arith::DivUIOp>(binary(Instruction::UDiv))
      .Case<arith::RemSIOp>(binary(Instruction::SRem))
      .Case<arith::RemUIOp>(binary(Instruction::URem))
      .Case<arith::AndIOp>(binary(Instruction::And))
      .Case<arith::OrIOp>(binary(Instruction::Or))
      .Case<arith::XOrIOp>(binary(Instruction::Xor))
      .Case<arith::ShLIOp>(binary(Instruction::Shl))
      .Case<arith::ShRSIOp>(binary(Instruction::AShr))
      .Case<arith::ShRUIOp>(binary(Instruction::LShr))
      .Case<arith::AddFOp>(binary(Instruction::FAdd))
      .Case<arith::SubFOp>(binary(Instruction::FSub))
      .Case<arith::MulFOp>(binary(Instruction::FMul))
      .Case<arith::DivFOp>(binary(Instruction::FDiv))
      .Case([&](arith::NegFOp) { return builder.CreateFNeg(operands[0]); })
      .Case<arith::MaxSIOp>(integerExtremum(Predicate::ICMP_SGT))
      .Case<arith::MaxUIOp>(integerExtremum(Predicate::ICMP_UGT))
      .Case<arith::MinSIOp>(integerExtremum(Predicate::ICMP_SLT))
      .Case<arith::MinUIOp>(integerExtremum(Predicate::ICMP_ULT))
      .Case<arith::MaximumFOp>(floatExtremum(Predicate::FCMP_OGT, 0))
      .Case<arith::MinimumFOp>(floatExtremum(Predicate::FCMP_OLT, 0))
      .Case<arith::MaxNumFOp>(floatExtremum(Predicate::FCMP_OGT, 1))
      .Case<arith::MinNumFOp>(floatExtremum(Predicate::FCMP_OLT, 1))
      .Case([&](arith::CmpIOp compare) {
        return compareIntegers(builder, convert(compare.getPredicate()), operands[0], operands[1]);
      })
      .Case([&](arith::CmpFOp compare) {
        return builder.CreateFCmp(convert(compare.getPredicate()), operands[0], operands[1]);
      })
      .Case([&](arith::SelectOp) {
        return builder.CreateSelect(operands[0], operands[1], operands[2]);
      })
      .Case<arith::ExtSIOp, arith::IndexCastOp, arith::TruncIOp>(resize(true))
      .Case<arith::ExtUIOp, arith::IndexCastUIOp>(resize(false))
      .Case<arith::ExtFOp>(conversion(Instruction::FPExt))
      .Case<arith::TruncFOp>(conversion(Instruction::FPTrunc))
      .Case<arith::SIToFPOp>(conversion(Instruction::SIToFP))
      .Case<arith::UIToFPOp>(conversion(Instruction::UIToFP))
      .Case<arith::FPToSIOp>(conversion(Instruction::FPToSI))
      .Case<arith::FPToUIOp>(conversion(Instruction::FPToUI))
      .Case<arith::BitcastOp>(conversion(Instruction::BitCast))
      .Case([&](vector::ReductionOp) { return emitAny(builder, operands[0]); })
      .Case([&](vector::SplatOp splat) {
        return builder.CreateVectorSplat(splat.getType().getNumElements(), operands[0]);
      })
      .Case([&](vector::ExtractElementOp) {
        return builder.CreateExtractElement(operands[0], operands[1]);
      })
      .Case([&](vector::InsertElementOp) {
        return builder.CreateInsertElement(operands[1], operands[0], operands[2]);
      })
      .Case([&](vector::ShuffleOp shuffle) {
        SmallVector<int> lanes;
        for (const APInt &lane : shuffle.getMask().getAsValueRange<IntegerAttr>())
          lanes.push_back(static_cast<int>(lane.getSExtValue()));
        return builder.CreateShuffleVector(operands[0], operands[1], lanes);
      })
      .Default(static_cast<llvm::Value *>(nullptr));
}
