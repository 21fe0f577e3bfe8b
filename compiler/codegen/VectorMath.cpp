#include "compiler/codegen/VectorMath.h"

#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/DynamicLibrary.h"
#include "llvm/TargetParser/Host.h"

using namespace llvm;

static constexpr unsigned registerBits = 256;

static bool isAvailable(const std::string &symbol) {
  static const bool hasAvx2 = sys::getHostCPUFeatures().lookup("avx2");
  static sys::DynamicLibrary library = sys::DynamicLibrary::getPermanentLibrary("libmvec.so.1");
  return hasAvx2 && library.getAddressOfSymbol(symbol.c_str());
}

Value *dpex::emitVectorMath(IRBuilder<> &builder, StringRef function, ArrayRef<Value *> vectors) {
  auto *type = cast<FixedVectorType>(vectors.front()->getType());
  unsigned lanes = registerBits / type->getScalarSizeInBits();
  std::string symbol = ("_ZGVdN" + Twine(lanes) + std::string(vectors.size(), 'v') + "_" +
                        function + (type->getElementType()->isFloatTy() ? "f" : ""))
                           .str();
  // glibc promises its cube root only to four ulps, and OpenCL's bound is two.
  if (type->getNumElements() % lanes != 0 || function == "cbrt" || !isAvailable(symbol))
    return nullptr;

  Type *part = FixedVectorType::get(type->getElementType(), lanes);
  FunctionCallee callee = builder.GetInsertBlock()->getModule()->getOrInsertFunction(
      symbol, FunctionType::get(part, SmallVector<Type *>(vectors.size(), part), false));
  SmallVector<Value *> results;
  for (unsigned first = 0; first < type->getNumElements(); first += lanes) {
    SmallVector<Value *> parts;
    for (Value *vector : vectors)
      parts.push_back(builder.CreateShuffleVector(vector, createSequentialMask(first, lanes, 0)));
    CallInst *call = builder.CreateCall(callee, parts);
    call->setDoesNotAccessMemory();
    call->setDoesNotThrow();
    call->addFnAttr(Attribute::WillReturn);
    results.push_back(call);
  }
  return results.size() == 1 ? results.front() : concatenateVectors(builder, results);
}
