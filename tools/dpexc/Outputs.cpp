#include "tools/dpexc/Outputs.h"

#include "tools/dpexc/Diagnostics.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Signals.h"
#include "llvm/Support/raw_ostream.h"

#include <deque>
#include <filesystem>
#include <format>
#include <set>

using namespace llvm;

namespace dpex::dpexc {

static void require(std::error_code code, const Output &output) {
  if (code)
    fail("cannot write " + output.path + ": " + code.message());
}

static void requireWritten(raw_fd_ostream &stream, const Output &output) {
  std::error_code code = stream.error();
  stream.clear_error();
  require(code, output);
}

static void fill(raw_fd_ostream &stream, const Output &output) {
  stream << output.contents;
  stream.flush();
  requireWritten(stream, output);
}

/// A link is followed, so that what it leads to is replaced.
static std::filesystem::path resolve(const std::string &path) {
  std::error_code code;
  auto resolved = std::filesystem::weakly_canonical(std::filesystem::absolute(path, code), code);
  return code ? std::filesystem::path(path) : resolved;
}

namespace {

/// A whole file beside its destination. LLVM's TempFile would replace each % in the folder's name.
class Draft {
public:
  Draft(const Output &output, const std::filesystem::path &destination)
      : output(output), destination(destination),
        path(destination.parent_path() / std::format(".dpexc-{:x}-{:x}",
                                                     sys::Process::getProcessId(),
                                                     sys::Process::GetRandomNumber())) {
    std::error_code code;
    raw_fd_ostream stream(path, code, sys::fs::CD_CreateNew);
    require(code, output);
    remover.setFile(path);
    sys::RemoveFileOnSignal(path);
    fill(stream, output);
    // A network's disk may not say until now that it is full.
    stream.close();
    requireWritten(stream, output);
  }

  void keep() {
    require(sys::fs::rename(path, destination), output);
    remover.releaseFile();
  }

private:
  const Output &output;
  std::string destination;
  std::string path;
  FileRemover remover;
};

} // namespace

bool isStream(const std::string &path) {
  std::error_code ignored;
  return path == "-" || path.starts_with("/dev/std") || std::filesystem::is_other(path, ignored);
}

void writeOutputs(std::span<const Output> outputs, std::span<const std::string> inputs) {
  std::set<std::filesystem::path> taken;
  for (const std::string &input : inputs)
    taken.insert(resolve(input));
  std::deque<Draft> drafts;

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
    drafts.emplace_back(output, destination);
  }
  for (; !drafts.empty(); drafts.pop_back())
    drafts.back().keep();
}

} // namespace dpex::dpexc
