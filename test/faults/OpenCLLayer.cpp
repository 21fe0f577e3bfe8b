#include "faults/OpenCLLayer.h"

#include "doubles/Ledger.h"
#include "opencl/Api.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <mutex>
#include <span>
#include <string_view>
#include <tuple>
#include <type_traits>

#define DPEX_USM_FUNCTIONS(X)                                                                      \
  X(clDeviceMemAllocINTEL)                                                                         \
  X(clEnqueueMemcpyINTEL)                                                                          \
  X(clMemFreeINTEL)                                                                                \
  X(clSetKernelArgMemPointerINTEL)                                                                 \
  X(clSharedMemAllocINTEL)

namespace dpex::runtime::test {
namespace {

doubles::Ledger &ledger() {
  static doubles::Ledger instance("OpenCL layer", "DPEX_OPENCL_LAYER_FAIL", 0);
  return instance;
}

std::atomic<int64_t> objects = 0;

/// Its name is a parameter so that functions of one type get a hook each.
template <size_t Size>
struct Name {
  // NOLINTNEXTLINE(*-avoid-c-arrays): a literal is one.
  constexpr Name(const char (&literal)[Size]) { std::copy_n(literal, Size, text.begin()); }
  std::array<char, Size> text{};
};

template <Name Function, typename Pointer>
struct Hook;

template <Name Function, typename Result, typename... Arguments>
struct Hook<Function, Result (*)(Arguments...)> {
  static constexpr std::string_view name = Function.text.data();
  static inline Result (*real)(Arguments...) = nullptr;

  static auto over(Result (*function)(Arguments...)) {
    real = function;
    return call;
  }

  static bool isToFail() {
    std::scoped_lock lock(ledger().mutex);
    return ledger().noteCall(std::string(name)).has_value();
  }

  static Result call(Arguments... arguments) {
    bool fails = isToFail();
    auto last = std::get<sizeof...(Arguments) - 1>(std::tuple(arguments...));
    // An allocator's lack of resources is no fault, but a lack of memory.
    cl_int fault = name.find("Alloc") != name.npos ? CL_INVALID_OPERATION : CL_OUT_OF_RESOURCES;
    if constexpr (std::is_void_v<Result>) {
      --objects;
      real(arguments...);
    } else if constexpr (std::is_pointer_v<Result>) {
      if constexpr (std::is_same_v<decltype(last), cl_int *>)
        *last = fault;
      Result made = fails ? nullptr : real(arguments...);
      objects += made != nullptr;
      return made;
    } else {
      bool releases = doubles::Ledger::releases(name);
      cl_int status = fails && !releases ? fault : real(arguments...);
      objects -= releases;
      if constexpr (std::is_same_v<decltype(last), cl_event *>)
        objects += last && status == CL_SUCCESS;
      objects += name == "clCreateSubDevices" && status == CL_SUCCESS;
      return fails ? fault : status;
    }
  }
};

decltype(&clGetExtensionFunctionAddressForPlatform) findReal = nullptr;

void *findExtension(cl_platform_id platform, const char *function) {
  void *found = findReal(platform, function);
#define DPEX_HOOK(name)                                                                            \
  if (found && std::string_view(function) == #name)                                                \
    return reinterpret_cast<void *>(                                                               \
        Hook<#name, name##_fn>::over(reinterpret_cast<name##_fn>(found)));
  DPEX_USM_FUNCTIONS(DPEX_HOOK)
#undef DPEX_HOOK
  return found;
}

cl_platform_id onlyPlatform = nullptr;

/// With one platform, one set of hooks is enough.
cl_int listOnlyPlatform(cl_uint room, cl_platform_id *platforms, cl_uint *count) {
  if (room != 0)
    *platforms = onlyPlatform;
  if (count)
    *count = 1;
  return CL_SUCCESS;
}

/// The first by name. That puts Intel's, which builds far faster, before PoCL.
cl_platform_id choosePlatform(const opencl::Api &table) {
  std::array<cl_platform_id, 16> all{};
  cl_uint count = 0;
  table.clGetPlatformIDs(all.size(), all.data(), &count);
  return *std::ranges::min_element(std::span(all).first(count), {}, [&](cl_platform_id each) {
    std::array<char, 256> name{};
    table.clGetPlatformInfo(each, CL_PLATFORM_NAME, name.size(), name.data(), nullptr);
    return name;
  });
}

void install() {
  auto &table = const_cast<opencl::Api &>(opencl::api());
  findReal = table.clGetExtensionFunctionAddressForPlatform;
  onlyPlatform = choosePlatform(table);
  table.clGetPlatformIDs = listOnlyPlatform;
#define DPEX_HOOK(name) table.name = Hook<#name, decltype(table.name)>::over(table.name);
  DPEX_OPENCL_FUNCTIONS(DPEX_HOOK)
#undef DPEX_HOOK
  table.clGetExtensionFunctionAddressForPlatform = findExtension;
}

} // namespace

FaultyBackend layOverOpenCL(opencl::MemoryModel model) {
  static std::once_flag once;
  std::call_once(once, install);
  return {
      .discover = [model] { return opencl::discover(model); },
#define DPEX_NAME(name) #name,
      .functions = {DPEX_OPENCL_FUNCTIONS(DPEX_NAME) DPEX_USM_FUNCTIONS(DPEX_NAME)},
#undef DPEX_NAME
      .dispensable = {},
      .fail = [](const char *function, int64_t skipped) { ledger().fail(function, skipped, 1); },
      .countCalls = [](const char *function) { return ledger().countCalls(function); },
      .countObjects = [] { return objects.load(); }};
}

} // namespace dpex::runtime::test
