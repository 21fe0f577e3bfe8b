#include "compiler/codegen/Descriptor.h"

#include "dpex/abi.h"

#include "llvm/IR/IRBuilder.h"

using namespace mlir;
using namespace dpex;

// Every field of these takes eight bytes, so a structure of the fields in order has C's layout.
static_assert(sizeof(DpexModule) == 64 && sizeof(DpexKernel) == 16 && sizeof(DpexSite) == 32);

static std::string getParameters(const Program &program, const Program::Kernel &kernel) {
  std::string parameters;
  for (Value argument : kernel.arguments) {
    Type type = argument.getType();
    if (type.isIntOrIndexOrFloat())
      parameters += std::to_string(array::getElementBytes(type));
    else
      parameters += 'p';
  }
  return program.kernelsMayFail ? parameters + 'f' : parameters;
}

static llvm::GlobalVariable *defineIn(llvm::Module &module, llvm::Constant *contents) {
  auto *global = new llvm::GlobalVariable(module, contents->getType(), /*isConstant=*/true,
                                          llvm::GlobalValue::PrivateLinkage, contents);
  global->setAlignment(llvm::Align(8));
  return global;
}

void dpex::embedImage(llvm::Module &module, StringRef image) {
  llvm::GlobalVariable *descriptor = module.getNamedGlobal(DPEX_MODULE_SYMBOL);
  auto *record = cast<llvm::ConstantStruct>(descriptor->getInitializer());
  auto fields = llvm::map_to_vector(record->operand_values(),
                                    [](llvm::Value *field) { return cast<llvm::Constant>(field); });
  fields[offsetof(DpexModule, image) / 8] =
      defineIn(module, llvm::ConstantDataArray::getString(module.getContext(), image));
  fields[offsetof(DpexModule, imageBytes) / 8] =
      llvm::ConstantInt::get(llvm::Type::getInt64Ty(module.getContext()), image.size());
  descriptor->setInitializer(llvm::ConstantStruct::get(record->getType(), fields));
}

void dpex::emitDescriptor(const Program &program, llvm::Function *entry) {
  llvm::Module &module = *entry->getParent();
  llvm::IRBuilder<> builder(module.getContext());
  auto define = [&](llvm::Constant *contents) { return defineIn(module, contents); };
  llvm::StringMap<llvm::Constant *> strings;
  auto text = [&](StringRef value) {
    llvm::Constant *&global = strings[value];
    if (!global)
      global = define(llvm::ConstantDataArray::getString(module.getContext(), value));
    return global;
  };
  auto record = [&](ArrayRef<llvm::Constant *> fields) {
    return llvm::ConstantStruct::getAnon(module.getContext(), fields);
  };

  SmallVector<llvm::Constant *> kernels, sites;
  for (const auto &[name, kernel] : program.kernels)
    kernels.push_back(record({text(name), text(getParameters(program, kernel))}));
  for (kernel::CheckOp check : program.sites) {
    auto place = check.getLoc()->findInstanceOf<FileLineColLoc>();
    sites.push_back(record({text(check.getException()), text(check.getMessage()),
                            text(place ? place.getFilename().getValue() : ""),
                            builder.getInt64(place ? place.getLine() : 0)}));
  }
  llvm::GlobalVariable *descriptor = define(record({
      builder.getInt64(DPEX_ABI_VERSION),
      entry,
      llvm::ConstantPointerNull::get(builder.getPtrTy()),
      builder.getInt64(0),
      define(record(kernels)),
      builder.getInt64(kernels.size()),
      define(record(sites)),
      builder.getInt64(sites.size()),
  }));
  descriptor->setName(DPEX_MODULE_SYMBOL);
  descriptor->setLinkage(llvm::GlobalValue::ExternalLinkage);
  entry->setLinkage(llvm::GlobalValue::InternalLinkage);
}
