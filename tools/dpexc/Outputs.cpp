#include "tools/dpexc/Outputs.h"

#include "tools/dpexc/Diagnostics.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/raw_ostream.h"

#include <filesystem>
#include <set>

using namespace llvm;

namespace dpex::dpexc {

static void require(std::error_code code, const Output &output) {
  if (code)
    fail("cannot write " + output.path + ": " + code.message());
}

static void fill(raw_fd_ostream &stream, const Output &output) {
  stream << output.contents;
  stream.flush();
  std::error_code code = stream.error();
  stream.clear_error();
  require(code, output);
}

/// A link is followed, so that what it leads to is replaced.
static std::filesystem::path resolve(const std::string &path) {
  std::error_code code;
  auto resolved = std::filesystem::weakly_canonical(std::filesystem::absolute(path, code), code);
  return code ? std::filesystem::path(path) : resolved;
}

bool isStream(const std::string &path) {
  std::error_code ignored;
  return path == "-" || path.starts_with("/dev/std") || std::filesystem::is_other(path, ignored);
}

void writeOutputs(std::span<const Output> outputs, std::span<const std::string> inputs) {
  std::set<std::filesystem::path> taken;
  for (const std::string &input : inputs)
    taken.insert(resolve(input));
  std::vector<std::pair<sys::fs::TempFile, const Output *>> pending;
  auto discard = make_scope_exit([&] {
    for (auto &[file, output] : pending)
      consumeError(file.discard());
  });

  for (const Output &output : outputs) {
    if (isStream(output.path)) {
      std::error_code code;
      raw_fd_ostream stream(output.path, code);
      require(code, output);
      fill(stream, output);
      continue;
    }
    std::filesystem::path destination = resolve(output.path);
    if (!taken.insert(destination).second)
      fail(output.path + " is an input, or another of the outputs");
    if (sys::fs::is_directory(output.path))
      require(std::make_error_code(std::errc::is_a_directory), output);
    auto file = sys::fs::TempFile::create((destination.parent_path() / ".dpexc-%%%%%%%%").string());
    require(errorToErrorCode(file.takeError()), output);
    raw_fd_ostream stream(pending.emplace_back(std::move(*file), &output).first.FD, false);
    fill(stream, output);
  }
  for (; !pending.empty(); pending.pop_back()) {
    auto &[file, output] = pending.back();
    require(errorToErrorCode(file.keep(resolve(output->path).string())), *output);
  }
}

} // namespace dpex::dpexc
