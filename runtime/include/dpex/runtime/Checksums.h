// The checksums of a module's file, which dpexc stores and the runtime checks.
#ifndef DPEX_RUNTIME_CHECKSUMS_H
#define DPEX_RUNTIME_CHECKSUMS_H

#include "dpex/format.h"

#include <elf.h>

#include <span>
#include <string_view>

namespace dpex::runtime {

/// Takes the addresses of `ranges`, and gives them with the sums. Each segment must lie in `file`.
DpexChecksums computeChecksums(DpexChecksums ranges, std::string_view file,
                               std::span<const Elf64_Phdr> segments);

} // namespace dpex::runtime

#endif
