#include "opencl/PipDriver.h"

#include <dlfcn.h>
#include <link.h>

#include <cstdlib>
#include <memory>
#include <string>

namespace dpex::runtime::opencl {
namespace {

constexpr const char *variable = "OCL_ICD_FILENAMES";

/// Empty if there is no such file.
std::string resolve(const std::string &path) {
  std::unique_ptr<char, void (*)(void *)> resolved(realpath(path.c_str(), nullptr), std::free);
  return resolved ? resolved.get() : "";
}

/// The extension module, the library or the program that holds this code.
std::string ownFile() {
  Dl_info symbol{};
  link_map *object = nullptr;
  if (!dladdr1(variable, &symbol, reinterpret_cast<void **>(&object), RTLD_DL_LINKMAP))
    return "";
  return resolve(*object->l_name ? object->l_name : "/proc/self/exe");
}

/// pip puts packages in PREFIX/lib/pythonX.Y/site-packages, and Intel's libraries in PREFIX/lib.
std::string findDriver() {
  std::string file = ownFile();
  size_t packages = file.rfind("-packages/dpex/");
  if (packages == std::string::npos)
    return "";
  return resolve(file.substr(0, packages) + "-packages/../../../lib/libintelocl.so");
}

} // namespace

PipDriver::PipDriver() {
  std::string driver = findDriver();
  // The driver cuts its own path at a space, and then offers a device that cannot be used.
  if (driver.empty() || driver.find_first_of(" \t\n") != std::string::npos)
    return;
  // That loader needs libraries beside it and does not look there. The driver does, and needs the
  // same ones.
  if (!dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_NOLOAD) &&
      dlopen(driver.c_str(), RTLD_NOW | RTLD_LOCAL)) {
    std::string loader = driver.substr(0, driver.rfind('/')) + "/libOpenCL.so.1";
    dlopen(loader.c_str(), RTLD_NOW | RTLD_LOCAL);
  }
  if (!std::getenv(variable) && !std::getenv("OCL_ICD_VENDORS"))
    offered = setenv(variable, driver.c_str(), /*overwrite=*/0) == 0;
}

PipDriver::~PipDriver() {
  if (offered)
    unsetenv(variable);
}

} // namespace dpex::runtime::opencl
