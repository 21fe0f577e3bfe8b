#include "compiler/codegen/Backends.h"
#include "compiler/codegen/Subprocess.h"

#include "spirv-tools/libspirv.hpp"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <dlfcn.h>

using namespace llvm;

static Error validate(StringRef image) {
  std::vector<uint32_t> words(image.size() / sizeof(uint32_t));
  std::memcpy(words.data(), image.data(), words.size() * sizeof(uint32_t));
  std::string log;
  spvtools::SpirvTools tools(SPV_ENV_UNIVERSAL_1_2);
  tools.SetMessageConsumer([&](spv_message_level_t, const char *, const spv_position_t &,
                               const char *message) { log += message; });
  return tools.Validate(words) ? Error::success() : createStringError("invalid SPIR-V: " + log);
}

/// An installed package carries the translator in `bin`, beside dpexc and below the extension
/// modules. Failing that, it is where the build found it.
static std::string findTranslator() {
  std::string dpexc = sys::fs::getMainExecutable(nullptr, nullptr);
  if (sys::path::filename(dpexc) != "dpexc") {
    Dl_info self{};
    dladdr(reinterpret_cast<void *>(&findTranslator), &self);
    dpexc = (sys::path::parent_path(self.dli_fname) + "/bin/dpexc").str();
  }
  std::string bundled =
      (sys::path::parent_path(dpexc) + "/" + sys::path::filename(DPEX_LLVM_SPIRV)).str();
  return sys::fs::can_execute(bundled) ? bundled : DPEX_LLVM_SPIRV;
}

/// The translator is a process of its own: it ships without its header, and it aborts on bad input.
static Expected<std::string> translate(const std::string &bitcode,
                                       const dpex::SpirvOptions &options) {
  // For "-" it writes to std::cout, which it leaves unconstructed with GCC 12's C++ library.
  constexpr const char *output = "/proc/self/fd/1";
  Expected<std::string> image = dpex::runSubprocess(
      {options.translator.empty() ? findTranslator() : options.translator,
       "--spirv-max-version=1.2", "--spirv-ext=+SPV_INTEL_subgroups",
       options.contract ? "--spirv-fp-contract=fast" : "--spirv-fp-contract=off", "-", "-o",
       output},
      bitcode, options.limit, options.stop);
  if (!image)
    return image;
  if (Error error = validate(*image))
    return error;
  return image;
}

std::future<Expected<std::string>> dpex::translateToSpirv(const Module &module,
                                                          SpirvOptions options) {
  std::string bitcode;
  raw_string_ostream stream(bitcode);
  WriteBitcodeToFile(module, stream);
  // If no thread can be started, it runs when it is asked for.
  return std::async(std::launch::async | std::launch::deferred, translate, std::move(bitcode),
                    std::move(options));
}
