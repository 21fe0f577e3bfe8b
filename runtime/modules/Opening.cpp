#include "dpex/runtime/Checksums.h"
#include "dpex/runtime/Error.h"
#include "dpex/runtime/Library.h"

#include <dlfcn.h>
#include <elf.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <format>
#include <map>
#include <memory>
#include <mutex>
#include <system_error>
#include <vector>

namespace dpex::runtime {
namespace {

/// Looks into a file before the system's loader does, which crashes on one that is damaged and
/// runs the code of one that is not ours.
class Inspector {
public:
  Inspector(std::string_view contents, std::string_view path) : contents(contents), path(path) {}

  /// Gives the name of the function that returns the DpexLibrary.
  std::string findAccessor() const {
    if (contents.empty())
      refuse("is not a dpex module: it is empty");
    if (!std::string_view(ELFMAG).starts_with(contents.substr(0, SELFMAG)))
      refuse("is not a dpex module: it is no shared object");
    auto header = read<Elf64_Ehdr>(0);
    if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != EM_X86_64)
      refuse("is not a dpex module for x86-64");
    if (header.e_type != ET_DYN)
      refuse("is not a dpex module: it is no shared object");
    slice(header.e_shoff, uint64_t{header.e_shnum} * header.e_shentsize);

    std::vector<Elf64_Phdr> segments;
    Note note;
    for (uint64_t k = 0; k < header.e_phnum; ++k) {
      const Elf64_Phdr &segment =
          segments.emplace_back(read<Elf64_Phdr>(header.e_phoff + (k * sizeof(Elf64_Phdr))));
      slice(segment.p_offset, segment.p_filesz);
      if (segment.p_type == PT_NOTE)
        readNotes(segment, note);
    }
    if (note.accessor.empty())
      refuse("is not a dpex module: it is a shared object that dpexc did not build");
    verify(note.checksums, segments);
    return note.accessor;
  }

  [[noreturn]] void refuse(std::string_view predicate) const {
    throw Error(Error::Kind::Module, std::format("{} {}", path, predicate));
  }

private:
  struct Note {
    DpexChecksums checksums{};
    std::string accessor;
  };

  void verify(const DpexChecksums &stored, std::span<const Elf64_Phdr> segments) const {
    if (stored.contentsEnd == 0 && stored.contents == 0)
      return;
    DpexChecksums found = computeChecksums(stored, contents, segments);
    // dpexc writes three. A tool such as patchelf adds one for the tables that it rewrites.
    bool isRelinked = std::ranges::count(segments, Elf64_Word{PT_LOAD}, &Elf64_Phdr::p_type) > 3 &&
                      segments.size() > 6;
    if (found.contents != stored.contents || (found.linkage != stored.linkage && !isRelinked))
      refuse("is damaged: it does not match its checksum. Copy it or build it again.");
  }

  std::string_view slice(uint64_t offset, uint64_t bytes) const {
    if (bytes != 0 && (offset > contents.size() || bytes > contents.size() - offset))
      refuse(std::format("is truncated: it has {} bytes, and should have at least {}",
                         contents.size(), offset + bytes));
    return bytes == 0 ? "" : contents.substr(offset, bytes);
  }

  template <typename T>
  T read(uint64_t offset) const {
    T value;
    slice(offset, sizeof value).copy(reinterpret_cast<char *>(&value), sizeof value);
    return value;
  }

  void readNotes(const Elf64_Phdr &segment, Note &found) const {
    uint64_t step = segment.p_align == 8 ? 8 : 4;
    auto aligned = [step](uint64_t offset) { return (offset + step - 1) / step * step; };
    constexpr std::string_view owner(DPEX_NOTE_OWNER, sizeof DPEX_NOTE_OWNER);
    uint64_t end = segment.p_offset + segment.p_filesz;
    for (uint64_t offset = segment.p_offset; offset + sizeof(Elf64_Nhdr) <= end;) {
      auto note = read<Elf64_Nhdr>(offset);
      uint64_t body = aligned(offset + sizeof note + note.n_namesz);
      if (note.n_type == DPEX_NOTE_TYPE && note.n_descsz > sizeof(DpexNote) &&
          slice(offset + sizeof note, note.n_namesz) == owner) {
        requireVersions(read<DpexNote>(body), path);
        if (!found.accessor.empty())
          refuse("holds several dpex modules. Link with it, or build each on its own.");
        constexpr size_t fixed = sizeof(DpexNote) + sizeof(DpexChecksums);
        std::string_view name = slice(body, note.n_descsz);
        name.remove_prefix(std::min(fixed, name.size()));
        found = {read<DpexChecksums>(body + sizeof(DpexNote)),
                 std::string(name.substr(0, name.find('\0')))};
      }
      offset = aligned(body + note.n_descsz);
    }
  }

  std::string_view contents;
  std::string_view path;
};

/// The loader gives back what it has once loaded under a name, and descriptors' numbers are reused.
/// So the path also spells the inode, in separators that mean nothing.
std::string uniquePath(int descriptor, uint64_t inode) {
  std::string path = "/proc/self/fd/";
  for (; inode != 0; inode /= 2)
    path += inode % 2 != 0 ? "./" : "/";
  return path + std::to_string(descriptor);
}

void *loadCopy(std::string_view contents, const Inspector &inspector) {
  struct Close {
    void operator()(FILE *file) const { std::fclose(file); }
  };
  int descriptor = memfd_create("dpex-module", MFD_CLOEXEC);
  std::unique_ptr<FILE, Close> copy(descriptor < 0 ? nullptr : fdopen(descriptor, "w"));
  struct stat status{};
  if (!copy || std::fwrite(contents.data(), contents.size(), 1, copy.get()) != 1 ||
      std::fflush(copy.get()) != 0 || fstat(descriptor, &status) != 0)
    inspector.refuse("cannot be copied to memory: " + std::generic_category().message(errno));
  void *handle = dlopen(uniquePath(descriptor, status.st_ino).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!handle)
    inspector.refuse(std::string("cannot be loaded: ") + dlerror());
  return handle;
}

} // namespace

const DpexLibrary &openLibrary(std::string_view contents, std::string_view path) {
  Inspector inspector(contents, path);
  std::string accessor = inspector.findAccessor();

  static std::mutex mutex;
  static auto &loaded = *new std::map<std::string, const DpexLibrary *, std::less<>>;
  std::scoped_lock lock(mutex);
  auto found = loaded.find(contents);
  if (found == loaded.end()) {
    void *function = dlsym(loadCopy(contents, inspector), accessor.c_str());
    if (!function)
      inspector.refuse("is damaged: it does not export " + accessor);
    found = loaded.emplace(contents, reinterpret_cast<const DpexLibrary *(*)()>(function)()).first;
  }
  return *found->second;
}

} // namespace dpex::runtime
