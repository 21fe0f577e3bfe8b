#include "tools/dpexc/Image.h"

#include "dpex/abi.h"
#include "tools/dpexc/Diagnostics.h"

#include <dlfcn.h>
#include <elf.h>

#include <algorithm>
#include <cstring>
#include <optional>

namespace dpex::dpexc {
namespace {

/// An object that LLVM has just written, and so is well formed.
class Object {
public:
  explicit Object(std::string_view bytes) : bytes(bytes) {
    Elf64_Ehdr header = read<Elf64_Ehdr>(0, sizeof header)[0];
    sections = read<Elf64_Shdr>(header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
    for (const Elf64_Shdr &section : sections) {
      if (section.sh_type == SHT_SYMTAB) {
        symbols = entries<Elf64_Sym>(section);
        names = contents(sections[section.sh_link]);
      }
    }
  }

  std::string_view contents(const Elf64_Shdr &section) const {
    return bytes.substr(section.sh_offset, section.sh_size);
  }

  template <typename T>
  std::vector<T> entries(const Elf64_Shdr &section) const {
    return read<T>(section.sh_offset, section.sh_size);
  }

  std::string nameOf(const Elf64_Sym &symbol) const { return &names[symbol.st_name]; }

  std::vector<Elf64_Shdr> sections;
  std::vector<Elf64_Sym> symbols;

private:
  template <typename T>
  std::vector<T> read(uint64_t offset, uint64_t size) const {
    std::vector<T> values(size / sizeof(T));
    std::memcpy(values.data(), bytes.data() + offset, size);
    return values;
  }

  std::string_view bytes;
  std::string_view names;
};

Import findImport(std::vector<std::string> &imports, const std::string &name) {
  size_t position = std::ranges::find(imports, name) - imports.begin();
  if (position == imports.size()) {
    static void *math = dlopen("libm.so.6", RTLD_LAZY);
    if (math && !dlsym(math, name.c_str()))
      fail("the code calls " + name + ", which the C library lacks. This is a bug in dpex.");
    imports.push_back(name);
  }
  return Import{position};
}

} // namespace

Place Image::add(Part part, std::string_view bytes, uint64_t alignment) {
  alignment = std::clamp<uint64_t>(alignment, 1, maxAlignment);
  std::string &whole = contents[part];
  uint64_t offset = (whole.size() + alignment - 1) / alignment * alignment;
  whole.resize(offset);
  whole += bytes;
  return {part, offset};
}

void Image::storeAddress(Place where, Place target) {
  relocations.push_back({where, R_X86_64_64, target, 0});
}

Place Image::addArtifact(std::string_view bytes) {
  Object object(bytes);
  std::vector<std::optional<Place>> starts;
  for (const Elf64_Shdr &section : object.sections) {
    std::optional<Place> &start = starts.emplace_back();
    if ((section.sh_flags & SHF_ALLOC) == 0 || section.sh_type == SHT_X86_64_UNWIND)
      continue;
    Part part = (section.sh_flags & SHF_EXECINSTR) != 0 ? Text
                : (section.sh_flags & SHF_WRITE) != 0   ? Data
                                                        : ReadOnly;
    std::string zeros(section.sh_type == SHT_NOBITS ? section.sh_size : 0, 0);
    start = add(part, zeros.empty() ? object.contents(section) : zeros, section.sh_addralign);
  }
  auto placeOf = [&](const Elf64_Sym &symbol) {
    return starts.at(symbol.st_shndx).value() + symbol.st_value;
  };

  for (const Elf64_Shdr &section : object.sections) {
    if (section.sh_type != SHT_RELA || !starts[section.sh_info])
      continue;
    for (const Elf64_Rela &entry : object.entries<Elf64_Rela>(section)) {
      const Elf64_Sym &symbol = object.symbols[ELF64_R_SYM(entry.r_info)];
      Relocation relocation{*starts[section.sh_info] + entry.r_offset,
                            static_cast<uint32_t>(ELF64_R_TYPE(entry.r_info)), Place(),
                            entry.r_addend};
      if (symbol.st_shndx == SHN_UNDEF)
        relocation.target = findImport(imports, object.nameOf(symbol));
      else
        relocation.target = placeOf(symbol);
      relocations.push_back(relocation);
    }
  }
  return placeOf(*std::ranges::find_if(object.symbols, [&](const Elf64_Sym &symbol) {
    return object.nameOf(symbol) == DPEX_MODULE_SYMBOL;
  }));
}

void Image::exportAccessor(std::string name, Place target) {
  using namespace std::string_view_literals;
  exportName = std::move(name);
  exported = add(Text, "\x48\x8D\x05\0\0\0\0\xC3"sv, 16); // lea target(%rip), %rax; ret
  relocations.push_back({exported + 3, R_X86_64_PC32, target, -4});
}

} // namespace dpex::dpexc
