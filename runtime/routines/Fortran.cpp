#include "routines/Fortran.h"

#include "dpex/runtime/Error.h"
#include "dpex/runtime/Routines.h"

#include <dlfcn.h>

#include <array>
#include <cstring>
#include <format>
#include <mutex>
#include <utility>
#include <vector>

namespace dpex::runtime {
namespace {

struct Naming {
  const char *prefix;
  const char *suffix;
  bool hasWideIntegers;
};

/// NumPy's wheels rename the symbols of their OpenBLAS. Other builds have the plain names.
constexpr std::array<Naming, 4> namings{
    {{"scipy_", "_64_", true}, {"", "_64_", true}, {"scipy_", "_", false}, {"", "_", false}}};

std::mutex librariesMutex;
std::vector<std::string> searchedLibraries{"libopenblas.so.0", "libblas.so.3", "liblapack.so.3"};

std::vector<std::string> currentLibraries() {
  std::scoped_lock lock(librariesMutex);
  return searchedLibraries;
}

} // namespace

void preferBlasOf(std::string path) {
  std::scoped_lock lock(librariesMutex);
  searchedLibraries.insert(searchedLibraries.begin(), std::move(path));
}

namespace routines {

Subroutine::Subroutine(const std::string &name) : Subroutine(name, currentLibraries()) {}

Subroutine::Subroutine(const std::string &name, std::span<const std::string> libraries) {
  std::string searched;
  for (const std::string &path : libraries) {
    searched += (searched.empty() ? "" : ", ") + path;
    // It is never closed: BLAS has threads that run its code.
    void *library = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
    if (!library)
      continue;
    for (const Naming &naming : namings) {
      address = dlsym(library, (naming.prefix + name + naming.suffix).c_str());
      hasWideIntegers = naming.hasWideIntegers;
      if (address) {
        openBlas = findOpenBlas(library);
        return;
      }
    }
  }
  throw Error(Error::Kind::Device,
              std::format("this needs {} from BLAS or LAPACK, which is in none of {}. Install "
                          "OpenBLAS, or a NumPy that is built with it.",
                          name, searched));
}

int64_t Subroutine::integerAt(const int64_t *integers, int64_t index) const {
  if (hasWideIntegers)
    return integers[index];
  int32_t narrow = 0;
  std::memcpy(&narrow, reinterpret_cast<const char *>(integers) + (index * 4), sizeof narrow);
  return narrow;
}

void Subroutine::requireFit(int64_t size) const {
  if (!hasWideIntegers && !std::in_range<int32_t>(size))
    throw Error(Error::Kind::TooBig,
                std::format("a size of {} is too large for a BLAS with 32-bit integers", size));
}

} // namespace routines
} // namespace dpex::runtime
