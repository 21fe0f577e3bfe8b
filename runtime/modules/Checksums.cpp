#include "dpex/runtime/Checksums.h"

#include <algorithm>

namespace dpex::runtime {
namespace {

/// FNV-1a, of 64 bits. It is meant to find accidents: a module is code, and must be trusted.
class Sum {
public:
  Sum(std::string_view file, std::span<const Elf64_Phdr> segments)
      : file(file), segments(segments) {}

  void addNumber(uint64_t number) {
    addBytes({reinterpret_cast<const char *>(&number), sizeof number});
  }

  /// Goes by addresses, which stay when a tool moves things within the file.
  void addLoaded(uint64_t start, uint64_t end) {
    for (const Elf64_Phdr &segment : segments) {
      uint64_t first = std::max(start, segment.p_vaddr);
      uint64_t last = std::min(end, segment.p_vaddr + segment.p_filesz);
      if (segment.p_type == PT_LOAD && first < last)
        addBytes(file.substr(segment.p_offset + (first - segment.p_vaddr), last - first));
    }
  }

  uint64_t value = 0xcbf29ce484222325;

private:
  void addBytes(std::string_view bytes) {
    for (unsigned char byte : bytes)
      value = (value ^ byte) * 0x100000001b3;
  }

  std::string_view file;
  std::span<const Elf64_Phdr> segments;
};

} // namespace

DpexChecksums computeChecksums(DpexChecksums ranges, std::string_view file,
                               std::span<const Elf64_Phdr> segments) {
  Sum contents(file, segments), linkage(file, segments);
  contents.addLoaded(ranges.contentsStart, ranges.contentsEnd);
  for (const Elf64_Phdr &segment : segments)
    for (uint64_t field : {uint64_t{segment.p_type}, uint64_t{segment.p_flags}, segment.p_vaddr,
                           segment.p_filesz, segment.p_memsz})
      linkage.addNumber(field);
  linkage.addLoaded(ranges.tablesStart, ranges.contentsStart);
  linkage.addLoaded(ranges.contentsEnd, UINT64_MAX);
  ranges.contents = contents.value;
  ranges.linkage = linkage.value;
  return ranges;
}

} // namespace dpex::runtime
