// The functions of dpex.h, which turn exceptions into statuses.

#include "c_api/Calling.h"
#include "c_api/Tensors.h"
#include "dpex/dpex.h"
#include "dpex/runtime/Error.h"
#include "dpex/runtime/Library.h"
#include "dpex/runtime/Registry.h"
#include "dpex/runtime/Settings.h"

#include <cerrno>
#include <format>
#include <fstream>
#include <new>
#include <sstream>
#include <system_error>

using namespace dpex::runtime;
using namespace dpex::runtime::c_api;

namespace {

thread_local std::string lastMessage;
thread_local std::string lastClass;

int report(int status, std::string_view className, std::string message) {
  lastClass = className;
  lastMessage = std::move(message);
  return status;
}

int report(const Error &error) {
  switch (error.kind) {
  case Error::Kind::Device:
    return report(DPEX_DEVICE_ERROR, "DeviceError", error.what());
  case Error::Kind::Module:
    return report(DPEX_BAD_MODULE, "Error", error.what());
  case Error::Kind::OutOfMemory:
    return report(DPEX_OUT_OF_MEMORY, "MemoryError", error.what());
  case Error::Kind::TooBig:
    return report(DPEX_RAISED, "ValueError", error.what());
  default:
    return report(DPEX_OTHER_ERROR, "Error", error.what());
  }
}

int reportCurrent() {
  try {
    throw;
  } catch (const CheckFailure &failure) {
    std::string_view name = failure.exception;
    name.remove_prefix(name.find_last_of(":.") + 1);
    return report(DPEX_RAISED, name,
                  std::format("{}:{}: {}: {}", failure.file, failure.line, name, failure.what()));
  } catch (const BadArgument &error) {
    return report(DPEX_BAD_ARGUMENT, "TypeError", error.what());
  } catch (const Refused &error) {
    return report(DPEX_BAD_ARGUMENT, "CompileError", error.what());
  } catch (const Error &error) {
    return report(error);
  } catch (const std::bad_alloc &) {
    throw;
  } catch (const std::exception &error) {
    return report(DPEX_OTHER_ERROR, "Error", error.what());
  }
}

template <typename Work>
int guarded(Work work) noexcept {
  try {
    try {
      work();
      return DPEX_OK;
    } catch (const std::exception &) {
      return reportCurrent();
    }
  } catch (const std::bad_alloc &) {
    // These are short enough to need no allocation.
    return report(DPEX_OUT_OF_MEMORY, "MemoryError", "out of memory");
  }
}

template <typename T>
T *notNull(T *pointer, const char *name) {
  if (!pointer)
    throw BadArgument(std::format("`{}` is null", name));
  return pointer;
}

std::string readFile(const char *path) {
  std::ifstream file(path, std::ios::binary);
  if (!file)
    throw Error(Error::Kind::Module, std::format("{} cannot be opened: {}", path,
                                                 std::generic_category().message(errno)));
  std::ostringstream contents;
  contents << file.rdbuf();
  return std::move(contents).str();
}

} // namespace

int dpex_api_version() { return DPEX_API_VERSION; }

const char *dpex_error_message() { return lastMessage.c_str(); }

const char *dpex_error_class() { return lastClass.c_str(); }

int dpex_open(const char *path, const DpexLibrary **library) {
  return guarded([&] {
    notNull(library, "library");
    std::string contents = readFile(notNull(path, "path"));
    *library = &openLibrary(contents, path);
  });
}

int dpex_call(const DpexLibrary *library, const char *function, const void *const *arguments,
              void *const *results) {
  return guarded([&] {
    callFunction(*notNull(library, "library"), notNull(function, "function"), arguments, results);
  });
}

int dpex_device(const char *spec, DLDevice *device) {
  return guarded([&] {
    notNull(device, "device");
    *device = identify(spec ? &selectDevice(spec) : &defaultDevice());
  });
}

int dpex_empty(DLDevice device, DLDataType dtype, int32_t ndim, const int64_t *shape,
               DLManagedTensor **tensor) {
  return guarded([&] {
    notNull(tensor, "tensor");
    *tensor = allocateTensor(device, dtype, ndim, shape).release();
  });
}

int dpex_copy(const DLTensor *destination, const DLTensor *source) {
  return guarded([&] {
    copyTensor(View::of(destination, "the destination"), View::of(source, "the source"));
  });
}
