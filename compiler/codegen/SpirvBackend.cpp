#include "compiler/codegen/Backends.h"

#include "spirv-tools/libspirv.hpp"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

#include <dlfcn.h>

using namespace llvm;

namespace {

class TemporaryFile {
public:
  Error create(StringRef suffix) {
    if (std::error_code code = sys::fs::createTemporaryFile("dpex", suffix, path))
      return createStringError(code, "cannot make a temporary file: " + code.message());
    remover.setFile(path);
    return Error::success();
  }

  Expected<std::string> read() const {
    ErrorOr<std::unique_ptr<MemoryBuffer>> buffer = MemoryBuffer::getFile(path);
    if (!buffer)
      return createFileError(path, buffer.getError());
    return (*buffer)->getBuffer().str();
  }

  SmallString<128> path;

private:
  FileRemover remover;
};

} // namespace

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
static Expected<std::string> translate(const std::string &bitcode, bool contract) {
  TemporaryFile input, output, log;
  for (auto [file, suffix] : {std::pair{&input, "bc"}, {&output, "spv"}, {&log, "log"}})
    if (Error error = file->create(suffix))
      return error;
  if (Error error = writeToOutput(input.path, [&](raw_ostream &stream) {
        stream << bitcode;
        return Error::success();
      }))
    return error;

  StringRef contraction = contract ? "--spirv-fp-contract=fast" : "--spirv-fp-contract=off";
  static const std::string translator = findTranslator();
  std::string problem;
  int status = sys::ExecuteAndWait(
      translator,
      {translator, "--spirv-max-version=1.2", "--spirv-ext=+SPV_INTEL_subgroups", contraction,
       input.path, "-o", output.path},
      /*Env=*/std::nullopt, {StringRef(), log.path.str(), log.path.str()}, /*SecondsToWait=*/0,
      /*MemoryLimit=*/0, &problem);
  Expected<std::string> result = (status == 0 ? output : log).read();
  if (!result)
    return result;
  if (status != 0)
    return createStringError(translator + " failed: " + problem + "\n" + *result);
  if (Error error = validate(*result))
    return error;
  return result;
}

std::future<Expected<std::string>> dpex::translateToSpirv(const Module &module, bool contract) {
  std::string bitcode;
  raw_string_ostream stream(bitcode);
  WriteBitcodeToFile(module, stream);
  // If no thread can be started, it runs when it is asked for.
  return std::async(std::launch::async | std::launch::deferred, translate, std::move(bitcode),
                    contract);
}
