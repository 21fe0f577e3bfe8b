// A function's specializations, and the search for one that suits a call.
#ifndef DPEX_BINDINGS_RUNTIME_CACHE_H
#define DPEX_BINDINGS_RUNTIME_CACHE_H

#include "Arguments.h"
#include "Specialization.h"

#include <memory>
#include <vector>

namespace dpex::bindings {

/// A specialization, with what it needs to remember of the call that it was made for.
class CacheEntry {
public:
  /// Fetches the captures into the arguments' leaves.
  CacheEntry(py::handle specialization, Arguments &arguments);

  bool hasKeyOf(const Arguments &arguments) const;
  /// If so, the captures have been fetched into the arguments' leaves.
  bool serves(Arguments &arguments) const;
  const Specialization &specialization() const { return *code; }

private:
  friend class Cache;

  bool isPlacedAlike(const Arguments &arguments) const;
  bool allowsOverlaps(const Leaves &leaves) const;

  References references;
  const Specialization *code;
  Placement placement;
  std::vector<Token> tokens;
  /// Null for an object that the code reads from. Only its class counts, which the code checks.
  std::vector<py::handle> constants;
  /// Of the dpex.ndarray in an object that says where the call runs, if there is one.
  const runtime::Device *capturesDevice = nullptr;
  std::vector<py::handle> pinnedValues;
  std::vector<int> aliasGroups;
  bool expectsOverlap = false;
  uint64_t lastUse = 0;
};

/// The GIL protects it, but a guard may run Python code and let other threads in. So entries are
/// shared, and one that is evicted lives on for the calls that are using it.
class Cache {
public:
  std::shared_ptr<CacheEntry> find(Arguments &arguments);
  /// Calls of this must not overlap.
  std::shared_ptr<CacheEntry> add(py::handle specialization, Arguments &arguments);
  int traverse(visitproc visit, void *context) const;

private:
  void makeRoomFor(Arguments &arguments);
  void evictOldest(std::span<const std::shared_ptr<CacheEntry>> candidates);

  std::vector<std::shared_ptr<CacheEntry>> entries;
  uint64_t uses = 0;
};

} // namespace dpex::bindings

#endif
