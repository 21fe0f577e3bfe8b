// A small linker for our own artifacts, so that building a module needs no toolchain.
#ifndef DPEX_TOOLS_DPEXC_IMAGE_H
#define DPEX_TOOLS_DPEXC_IMAGE_H

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace dpex::dpexc {

/// In the order of their addresses.
enum Part : uint8_t { Note, ReadOnly, Text, Data };
constexpr std::array allParts{Note, ReadOnly, Text, Data};

struct Place {
  Part part = Text;
  uint64_t offset = 0;

  Place operator+(uint64_t bytes) const { return {part, offset + bytes}; }
};

/// An index into `Image::imports`.
enum class Import : size_t {};

struct Relocation {
  Place where;
  uint32_t type; ///< R_X86_64_*
  std::variant<Place, Import> target;
  int64_t addend;
};

template <typename T>
std::string_view bytesOf(const T &value) {
  return {reinterpret_cast<const char *>(&value), sizeof value};
}

/// Objects that have been merged, with one exported function.
struct Image {
  static constexpr uint64_t maxAlignment = 64;

  std::array<std::string, allParts.size()> contents;
  std::vector<Relocation> relocations;
  /// Functions of the C and math libraries.
  std::vector<std::string> imports;
  std::string exportName;
  Place exported;
  /// The note's DpexChecksums, which only a shared object fills.
  Place checksums;

  Place add(Part part, std::string_view bytes, uint64_t alignment);
  void storeAddress(Place where, Place target);
  /// Gives the place of its DpexModule.
  Place addArtifact(std::string_view object);
  /// Exports a function that returns an address.
  void exportAccessor(std::string name, Place target);
};

std::string writeObject(const Image &image);
std::string writeShared(Image image);

} // namespace dpex::dpexc

#endif
