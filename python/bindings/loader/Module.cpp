// dpex._loader: links an artifact into this process. It needs LLVM's ORC, and no MLIR.

#include "dpex/abi.h"

#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h"
#include "llvm/Support/DynamicLibrary.h"
#include "llvm/Support/TargetSelect.h"

#include <pybind11/pybind11.h>

namespace py = pybind11;
using namespace llvm;

template <typename T>
static T valueOrThrow(Expected<T> outcome) {
  if (!outcome)
    throw std::runtime_error("cannot load compiled code: " + toString(outcome.takeError()));
  if constexpr (std::is_reference_v<T>)
    return *outcome;
  else
    return std::move(*outcome);
}

/// Never destroyed: functions may be dropped after this library's destructors have run.
static orc::LLJIT &getLinker() {
  static orc::LLJIT *linker = [] {
    InitializeNativeTarget();
    InitializeNativeTargetAsmPrinter();
    // Inline code calls its vector math, if it is there.
    sys::DynamicLibrary::LoadLibraryPermanently("libmvec.so.1");
    orc::LLJITBuilder builder;
    builder.setPlatformSetUp(orc::setUpInactivePlatform);
    builder.setObjectLinkingLayerCreator([](orc::ExecutionSession &session, const Triple &) {
      return std::make_unique<orc::ObjectLinkingLayer>(session);
    });
    return valueOrThrow(builder.create()).release();
  }();
  return *linker;
}

namespace {

/// Each artifact has a library of its own, as they all export one name.
class LoadedObject {
public:
  explicit LoadedObject(std::string_view object) {
    static uint64_t count = 0; // guarded by the GIL
    orc::LLJIT &linker = getLinker();
    library.reset(&valueOrThrow(linker.createJITDylib(std::to_string(count++))));
    if (Error error = linker.addObjectFile(*library, MemoryBuffer::getMemBufferCopy(object)))
      valueOrThrow<int>(std::move(error));
    address = valueOrThrow(linker.lookup(*library, DPEX_MODULE_SYMBOL)).getValue();
  }

  uint64_t address = 0;

private:
  struct Unload {
    void operator()(orc::JITDylib *library) const {
      consumeError(library->getExecutionSession().removeJITDylib(*library));
    }
  };

  std::unique_ptr<orc::JITDylib, Unload> library;
};

} // namespace

PYBIND11_MODULE(_loader, module) {
  py::class_<LoadedObject>(module, "LoadedObject").def_readonly("address", &LoadedObject::address);
  module.def(
      "load", [](const py::bytes &object) { return LoadedObject(object); }, py::arg("object"));
}
