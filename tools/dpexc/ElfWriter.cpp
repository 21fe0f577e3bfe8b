// Writes an Image as an ELF file.

#include "dpex/runtime/Checksums.h"
#include "tools/dpexc/Diagnostics.h"
#include "tools/dpexc/Image.h"

#include <elf.h>

#include <cstring>
#include <deque>
#include <utility>

namespace dpex::dpexc {
namespace {

constexpr uint64_t pageBytes = 4096;

uint64_t roundUp(uint64_t value, uint64_t step) { return (value + step - 1) / step * step; }

struct Section : Elf64_Shdr {
  uint32_t index = 0;
  std::string bytes;

  /// Appends to a table of strings.
  uint32_t addName(std::string_view name) {
    if (bytes.empty())
      bytes += '\0';
    bytes.append(name) += '\0';
    return bytes.size() - name.size() - 1;
  }

  template <typename T>
  void append(const T &entry) {
    bytes += bytesOf(entry);
  }
};

/// Sections lie in the order in which they are added.
class ElfFile {
public:
  ElfFile(uint16_t type, size_t segmentCount) : segments(segmentCount), type(type) {
    sections.emplace_back(Elf64_Shdr{});
  }

  Section &add(std::string_view name, uint32_t kind, uint64_t flags = 0, uint64_t alignment = 8,
               uint64_t entryBytes = 0) {
    Elf64_Shdr header{names.addName(name), kind, flags, 0, 0, 0, 0, 0, alignment, entryBytes};
    return sections.emplace_back(header, sections.size());
  }

  Section &addPart(Part part, std::string bytes) {
    constexpr std::array<std::string_view, 4> titles{".note.dpex", ".rodata", ".text", ".data"};
    constexpr std::array<uint64_t, 4> flags{0, 0, SHF_EXECINSTR, SHF_WRITE};
    parts[part] = &add(titles[part], part == Note ? SHT_NOTE : SHT_PROGBITS,
                       SHF_ALLOC | flags[part], part == Note ? 4 : Image::maxAlignment);
    parts[part]->bytes = std::move(bytes);
    return *parts[part];
  }

  /// No section may change its size after this. In a shared object, an address is an offset.
  void layOut() {
    Section &table = add(".shstrtab", SHT_STRTAB, 0, 1);
    table.bytes = names.bytes;
    end = sizeof(Elf64_Ehdr) + (segments.size() * sizeof(Elf64_Phdr));
    for (size_t k = 1; k < sections.size(); ++k) {
      Section &section = sections[k];
      bool isLoaded = type == ET_DYN && (section.sh_flags & SHF_ALLOC) != 0;
      bool startsSegment = isLoaded && k > 1 && section.sh_flags != sections[k - 1].sh_flags;
      section.sh_offset = roundUp(end, startsSegment ? pageBytes : section.sh_addralign);
      section.sh_addr = isLoaded ? section.sh_offset : 0;
      section.sh_size = section.bytes.size();
      end = section.sh_offset + section.sh_size;
    }
  }

  uint64_t addressOf(Place place) const { return parts[place.part]->sh_addr + place.offset; }

  std::string write() const {
    Elf64_Ehdr header{};
    std::memcpy(header.e_ident, ELFMAG, SELFMAG);
    header.e_ident[EI_CLASS] = ELFCLASS64;
    header.e_ident[EI_DATA] = ELFDATA2LSB;
    header.e_ident[EI_VERSION] = header.e_version = EV_CURRENT;
    header.e_type = type;
    header.e_machine = EM_X86_64;
    header.e_ehsize = sizeof header;
    header.e_phoff = segments.empty() ? 0 : sizeof header;
    header.e_phentsize = segments.empty() ? 0 : sizeof(Elf64_Phdr);
    header.e_phnum = segments.size();
    header.e_shoff = roundUp(end, 8);
    header.e_shentsize = sizeof(Elf64_Shdr);
    header.e_shnum = sections.size();
    header.e_shstrndx = sections.size() - 1;

    std::string file(bytesOf(header));
    for (const Elf64_Phdr &segment : segments)
      file += bytesOf(segment);
    file.resize(header.e_shoff);
    for (const Section &section : sections) {
      file.replace(section.sh_offset, section.sh_size, section.bytes);
      file += bytesOf<Elf64_Shdr>(section);
    }
    return file;
  }

  std::vector<Elf64_Phdr> segments;
  std::array<Section *, allParts.size()> parts{};

private:
  uint16_t type;
  std::deque<Section> sections;
  Section names{};
  uint64_t end = 0;
};

/// Appends the imports, and then the export, whose address is not known yet in a shared object.
void addGlobals(const Image &image, Section &symbols, Section &names, uint16_t text) {
  constexpr unsigned char info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC);
  symbols.sh_link = names.index;
  symbols.sh_info = symbols.bytes.size() / sizeof(Elf64_Sym);
  for (const std::string &name : image.imports)
    symbols.append(Elf64_Sym{names.addName(name), info, 0, SHN_UNDEF, 0, 0});
  symbols.append(
      Elf64_Sym{names.addName(image.exportName), info, 0, text, image.exported.offset, 8});
}

/// Gives each import an address in the data and a jump in the text, and points its uses at those.
void bindImports(Image &image) {
  using namespace std::string_view_literals;
  std::vector<Relocation> added;
  std::vector<Place> slots, jumps;
  for (size_t k = 0; k < image.imports.size(); ++k) {
    slots.push_back(image.add(Data, bytesOf(uint64_t{0}), 8));
    jumps.push_back(image.add(Text, "\xFF\x25\0\0\0\0"sv, 8)); // jmp *slot(%rip)
    added.push_back({slots[k], R_X86_64_64, Import{k}, 0});
    added.push_back({jumps[k] + 2, R_X86_64_PC32, slots[k], -4});
  }
  for (Relocation &use : image.relocations) {
    const auto *import = std::get_if<Import>(&use.target);
    bool isCall = use.type == R_X86_64_PLT32;
    if (import && (isCall || use.type == R_X86_64_GOTPCREL || use.type == R_X86_64_GOTPCRELX ||
                   use.type == R_X86_64_REX_GOTPCRELX))
      use = {use.where, R_X86_64_PC32, (isCall ? jumps : slots)[static_cast<size_t>(*import)],
             use.addend};
  }
  image.relocations.insert(image.relocations.end(), added.begin(), added.end());
}

bool isLeftToLoader(const Relocation &relocation) {
  return relocation.type == R_X86_64_64 && relocation.where.part == Data;
}

Elf64_Rela forLoader(const Relocation &relocation, const ElfFile &file) {
  uint64_t where = file.addressOf(relocation.where);
  if (const auto *import = std::get_if<Import>(&relocation.target))
    return {where, ELF64_R_INFO(static_cast<size_t>(*import) + 1, R_X86_64_64), relocation.addend};
  auto target = static_cast<int64_t>(file.addressOf(std::get<Place>(relocation.target)));
  return {where, ELF64_R_INFO(0, R_X86_64_RELATIVE), target + relocation.addend};
}

void apply(const Relocation &relocation, ElfFile &file) {
  const auto *target = std::get_if<Place>(&relocation.target);
  if (!target || (relocation.type != R_X86_64_PC32 && relocation.type != R_X86_64_PLT32))
    fail("cannot link a relocation of type " + std::to_string(relocation.type) +
         ". This is a bug in dpex.");
  int64_t distance = file.addressOf(*target) + relocation.addend - file.addressOf(relocation.where);
  if (!std::in_range<int32_t>(distance))
    fail("the module would be over 2 GiB. Pass its large arrays as arguments.");
  file.parts[relocation.where.part]->bytes.replace(relocation.where.offset, sizeof(int32_t),
                                                   bytesOf(static_cast<int32_t>(distance)));
}

Elf64_Phdr segment(uint32_t type, uint32_t flags, uint64_t start, const Section &last) {
  uint64_t bytes = last.sh_offset + last.sh_size - start;
  return {type,  flags, start, start,
          start, bytes, bytes, type == PT_LOAD ? pageBytes : last.sh_addralign};
}

} // namespace

std::string writeObject(const Image &image) {
  ElfFile file(ET_REL, 0);
  Section &names = file.add(".strtab", SHT_STRTAB, 0, 1);
  Section &symbols = file.add(".symtab", SHT_SYMTAB, 0, 8, sizeof(Elf64_Sym));
  symbols.append(Elf64_Sym{});
  for (Part part : allParts) {
    auto index = static_cast<uint16_t>(file.addPart(part, image.contents[part]).index);
    symbols.append(Elf64_Sym{0, ELF64_ST_INFO(STB_LOCAL, STT_SECTION), 0, index, 0, 0});
  }
  addGlobals(image, symbols, names, file.parts[Text]->index);

  for (auto [part, name] :
       {std::pair{ReadOnly, ".rela.rodata"}, {Text, ".rela.text"}, {Data, ".rela.data"}}) {
    Section &table = file.add(name, SHT_RELA, SHF_INFO_LINK, 8, sizeof(Elf64_Rela));
    table.sh_link = symbols.index;
    table.sh_info = file.parts[part]->index;
    for (const Relocation &use : image.relocations) {
      if (use.where.part != part)
        continue;
      const auto *place = std::get_if<Place>(&use.target);
      uint64_t symbol = place ? 1 + place->part
                              : symbols.sh_info + static_cast<size_t>(std::get<Import>(use.target));
      table.append(Elf64_Rela{use.where.offset, ELF64_R_INFO(symbol, use.type),
                              use.addend + static_cast<int64_t>(place ? place->offset : 0)});
    }
  }
  file.add(".note.GNU-stack", SHT_PROGBITS, 0, 1);
  file.layOut();
  return file.write();
}

std::string writeShared(Image image) {
  bindImports(image);
  ElfFile file(ET_DYN, 6);
  auto addPart = [&](Part part) -> Section & {
    return file.addPart(part, std::move(image.contents[part]));
  };
  Section &note = addPart(Note);
  Section &hash = file.add(".hash", SHT_HASH, SHF_ALLOC, 8, 4);
  Section &symbols = file.add(".dynsym", SHT_DYNSYM, SHF_ALLOC, 8, sizeof(Elf64_Sym));
  Section &names = file.add(".dynstr", SHT_STRTAB, SHF_ALLOC, 1);
  Section &fixups = file.add(".rela.dyn", SHT_RELA, SHF_ALLOC, 8, sizeof(Elf64_Rela));
  Section &readOnly = addPart(ReadOnly), &text = addPart(Text), &data = addPart(Data);
  Section &dynamic = file.add(".dynamic", SHT_DYNAMIC, SHF_ALLOC | SHF_WRITE, 8, sizeof(Elf64_Dyn));
  hash.sh_link = fixups.sh_link = symbols.index;
  dynamic.sh_link = names.index;
  uint64_t libm = names.addName("libm.so.6"), libc = names.addName("libc.so.6");

  // What holds addresses is filled once for its size, and again when they are known.
  auto fill = [&] {
    fixups.bytes.clear();
    for (const Relocation &relocation : image.relocations)
      if (isLeftToLoader(relocation))
        fixups.append(forLoader(relocation, file));
    dynamic.bytes = bytesOf(std::to_array<Elf64_Dyn>({{DT_NEEDED, {libm}},
                                                      {DT_NEEDED, {libc}},
                                                      {DT_HASH, {hash.sh_addr}},
                                                      {DT_SYMTAB, {symbols.sh_addr}},
                                                      {DT_SYMENT, {sizeof(Elf64_Sym)}},
                                                      {DT_STRTAB, {names.sh_addr}},
                                                      {DT_STRSZ, {names.sh_size}},
                                                      {DT_RELA, {fixups.sh_addr}},
                                                      {DT_RELASZ, {fixups.sh_size}},
                                                      {DT_RELAENT, {sizeof(Elf64_Rela)}},
                                                      {DT_NULL, {0}}}));
  };
  symbols.append(Elf64_Sym{});
  addGlobals(image, symbols, names, text.index);
  // One bucket, whose chain is the last symbol alone.
  auto count = static_cast<uint32_t>(image.imports.size() + 2);
  hash.append(std::array<uint32_t, 3>{1, count, count - 1});
  hash.bytes.append(count * sizeof(uint32_t), '\0');
  fill();
  file.layOut();
  fill();
  symbols.bytes.replace(((count - 1) * sizeof(Elf64_Sym)) + offsetof(Elf64_Sym, st_value),
                        sizeof(uint64_t), bytesOf(file.addressOf(image.exported)));
  for (const Relocation &relocation : image.relocations)
    if (!isLeftToLoader(relocation))
      apply(relocation, file);

  file.segments = {segment(PT_LOAD, PF_R, 0, readOnly),
                   segment(PT_LOAD, PF_R | PF_X, text.sh_offset, text),
                   segment(PT_LOAD, PF_R | PF_W, data.sh_offset, dynamic),
                   segment(PT_DYNAMIC, PF_R | PF_W, dynamic.sh_offset, dynamic),
                   segment(PT_NOTE, PF_R, note.sh_offset, note),
                   {PT_GNU_STACK, PF_R | PF_W, 0, 0, 0, 0, 0, 16}};
  std::string bytes = file.write();
  DpexChecksums checksums = runtime::computeChecksums(
      {hash.sh_addr, readOnly.sh_addr, data.sh_addr + data.sh_size, 0, 0}, bytes, file.segments);
  bytes.replace(file.addressOf(image.checksums), sizeof checksums, bytesOf(checksums));
  return bytes;
}

} // namespace dpex::dpexc
