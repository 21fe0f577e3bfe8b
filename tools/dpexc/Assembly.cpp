// Puts artifacts, constants and the manifest together, as docs/module-format.md lays down.

#include "dpex/abi.h"
#include "dpex/format.h"
#include "tools/dpexc/Products.h"

#include <elf.h>

#include <format>
#include <map>

namespace dpex::dpexc {
namespace {

class Assembler {
public:
  explicit Assembler(std::span<const BuildTarget> targets) : targets(targets) {}

  void add(const PlannedFunction &function) {
    addRecord("function " + function.title());
    for (const std::string &record : function.records)
      addRecord(record);
    for (const PlannedVariant &variant : function.variants)
      add(variant);
  }

  Image finish(const std::string &name) && {
    constexpr DpexNote versions{DPEX_FORMAT_VERSION, DPEX_ABI_VERSION};
    Place table = image.add(Data, std::string(addresses.size() * sizeof(void *), 0), 8);
    for (size_t k = 0; k < addresses.size(); ++k)
      image.storeAddress(table + (k * sizeof(void *)), addresses[k]);
    Place library =
        image.add(Data, bytesOf(DpexLibrary{versions, nullptr, nullptr, std::ssize(addresses)}), 8);
    image.storeAddress(library + offsetof(DpexLibrary, manifest),
                       image.add(ReadOnly, manifest + '\0', 1));
    image.storeAddress(library + offsetof(DpexLibrary, addresses), table);
    image.exportAccessor(accessorOf(name), library);

    std::string body(bytesOf(versions));
    body.append(sizeof(DpexChecksums), '\0').append(image.exportName) += '\0';
    Elf64_Nhdr note{sizeof DPEX_NOTE_OWNER, static_cast<uint32_t>(body.size()), DPEX_NOTE_TYPE};
    image.add(Note, bytesOf(note), 4);
    image.add(Note, bytesOf(DPEX_NOTE_OWNER), 4);
    image.checksums = image.add(Note, body, 4) + sizeof versions;
    image.add(Note, "", 4); // The padding.
    return std::move(image);
  }

private:
  void addRecord(const std::string &record) { manifest += record + '\n'; }

  void add(const PlannedVariant &variant) {
    const Artifact &artifact = variant.artifact;
    addRecord(std::format("variant {}", indexOf(artifacts, artifact.object, [&] {
                            return image.addArtifact(artifact.object);
                          })));
    std::string needs = "needs";
    for (const auto &words : {targets[variant.target].needsOf(artifact), variant.needs})
      for (const std::string &word : words)
        needs += " " + word;
    addRecord(needs);
    if (artifact.mayFail)
      addRecord("may-fail");
    for (const PlannedConstant &constant : variant.constants) {
      size_t index = indexOf(constants, constant.data, [&] {
        return image.add(ReadOnly, constant.data, Image::maxAlignment);
      });
      addRecord(std::format("constant {} {}", index, constant.description));
    }
    for (const std::string &record : variant.records)
      addRecord(record);
  }

  /// Equal bytes are stored once.
  template <typename Store>
  size_t indexOf(std::map<std::string_view, size_t> &known, std::string_view bytes, Store store) {
    auto [entry, isNew] = known.try_emplace(bytes, addresses.size());
    if (isNew)
      addresses.push_back(store());
    return entry->second;
  }

  std::span<const BuildTarget> targets;
  Image image;
  std::string manifest;
  std::vector<Place> addresses;
  std::map<std::string_view, size_t> artifacts, constants;
};

} // namespace

Image assemble(const Plan &plan, std::span<const BuildTarget> targets, const std::string &name) {
  Assembler assembler(targets);
  for (const PlannedFunction &function : plan.functions)
    assembler.add(function);
  return std::move(assembler).finish(name);
}

} // namespace dpex::dpexc
