#include "compiler/codegen/VectorMath.h"

#include "llvm/ADT/SmallVectorExtras.h"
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

/// `count` lanes from `first` on. Where `value` ends, its first lane is repeated.
static Value *takeLanes(IRBuilder<> &builder, Value *value, unsigned first, unsigned count) {
  auto *type = dyn_cast<FixedVectorType>(value->getType());
  if (!type)
    return builder.CreateVectorSplat(count, value);
  SmallVector<int> mask;
  for (unsigned lane = first; lane < first + count; ++lane)
    mask.push_back(lane < type->getNumElements() ? static_cast<int>(lane) : 0);
  return builder.CreateShuffleVector(value, mask);
}

Value *dpex::emitVectorMath(IRBuilder<> &builder, StringRef function, ArrayRef<Value *> arguments) {
  Type *element = arguments.front()->getType()->getScalarType();
  unsigned lanes = registerBits / element->getScalarSizeInBits();
  std::string symbol = ("_ZGVdN" + Twine(lanes) + std::string(arguments.size(), 'v') + "_" +
                        function + (element->isFloatTy() ? "f" : ""))
                           .str();
  // glibc promises its cube root only to four ulps, where OpenCL's bound is two. Its log10 is not
  // exact at powers of ten.
  if (function == "cbrt" || function == "log10" || !isAvailable(symbol))
    return nullptr;

  Type *part = FixedVectorType::get(element, lanes);
  FunctionCallee callee = builder.GetInsertBlock()->getModule()->getOrInsertFunction(
      symbol, FunctionType::get(part, SmallVector<Type *>(arguments.size(), part), false));
  auto *vector = dyn_cast<FixedVectorType>(arguments.front()->getType());
  unsigned count = vector ? vector->getNumElements() : 1;
  SmallVector<Value *> results;
  for (unsigned first = 0; first < count; first += lanes) {
    CallInst *call = builder.CreateCall(callee, map_to_vector(arguments, [&](Value *argument) {
                                          return takeLanes(builder, argument, first, lanes);
                                        }));
    call->setDoesNotAccessMemory();
    call->setDoesNotThrow();
    call->addFnAttr(Attribute::WillReturn);
    results.push_back(call);
  }
  if (!vector)
    return builder.CreateExtractElement(results.front(), uint64_t{0});
  return results.size() == 1 ? takeLanes(builder, results.front(), 0, count)
                             : concatenateVectors(builder, results);
}
