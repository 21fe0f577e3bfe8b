#include "compiler/codegen/Subprocess.h"

#include "llvm/Support/Errno.h"
#include "llvm/Support/MemoryBuffer.h"

#include <fcntl.h>
#include <linux/memfd.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <thread>

using namespace llvm;
using namespace std::chrono_literals;

namespace {

/// Unlike a pipe, it never fills up, and no forked process can hold it open against us.
class MemoryFile {
public:
  MemoryFile() {
    auto first = static_cast<int>(syscall(SYS_memfd_create, "dpex", MFD_CLOEXEC));
    if (first < 0)
      return;
    // The process may have closed its standard streams, whose numbers the child needs.
    descriptor = fcntl(first, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(first);
  }
  MemoryFile(const MemoryFile &) = delete;
  MemoryFile &operator=(const MemoryFile &) = delete;
  ~MemoryFile() {
    if (descriptor >= 0)
      close(descriptor);
  }

  bool fill(StringRef bytes) const {
    for (size_t done = 0; done < bytes.size();) {
      ssize_t count = sys::RetryAfterSignal(-1, pwrite, descriptor, bytes.data() + done,
                                            bytes.size() - done, done);
      if (count <= 0)
        return false;
      done += count;
    }
    return true;
  }

  Expected<std::string> read() const {
    auto buffer = MemoryBuffer::getOpenFile(descriptor, "", /*FileSize=*/-1);
    if (!buffer)
      return errorCodeToError(buffer.getError());
    return (*buffer)->getBuffer().str();
  }

  int descriptor = -1;
};

/// By the numbers of the standard streams.
using Streams = std::array<MemoryFile, 3>;

} // namespace

static Expected<pid_t> start(ArrayRef<std::string> command, const Streams &streams) {
  std::vector<char *> arguments;
  for (const std::string &argument : command)
    arguments.push_back(const_cast<char *>(argument.c_str()));
  arguments.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int number : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    posix_spawn_file_actions_adddup2(&actions, streams[number].descriptor, number);
  // A terminal sends its signals to a whole group.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  pid_t child = 0;
  int code = posix_spawn(&child, arguments[0], &actions, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (code != 0)
    return createStringError("cannot run " + command[0] + ": " + sys::StrError(code));
  return child;
}

/// Says what went wrong, or nothing. In a process that ignores SIGCHLD the status is lost.
static std::string finish(pid_t child, std::chrono::seconds limit, const std::stop_token &stop) {
  auto deadline = std::chrono::steady_clock::now() + limit;
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    if (stop.stop_requested() || std::chrono::steady_clock::now() > deadline) {
      kill(-child, SIGKILL);
      sys::RetryAfterSignal(-1, waitpid, child, &status, 0);
      return stop.stop_requested() ? "was stopped"
                                   : "did not end within " + std::to_string(limit.count()) + " s";
    }
    std::this_thread::sleep_for(500us);
  }
  if (WIFSIGNALED(status))
    return "died of signal " + std::to_string(WTERMSIG(status));
  return WEXITSTATUS(status) == 0 ? ""
                                  : "failed with status " + std::to_string(WEXITSTATUS(status));
}

Expected<std::string> dpex::runSubprocess(ArrayRef<std::string> command, StringRef input,
                                          std::chrono::seconds limit, const std::stop_token &stop) {
  Streams streams;
  if (any_of(streams, [](const MemoryFile &file) { return file.descriptor < 0; }) ||
      !streams[STDIN_FILENO].fill(input))
    return createStringError("cannot make files in memory for " + command[0] + ": " +
                             sys::StrError());
  Expected<pid_t> child = start(command, streams);
  if (!child)
    return child.takeError();
  std::string problem = finish(*child, limit, stop);
  Expected<std::string> text = streams[problem.empty() ? STDOUT_FILENO : STDERR_FILENO].read();
  if (!text || problem.empty())
    return text;
  return createStringError(command[0] + " " + problem + "\n" + *text);
}
