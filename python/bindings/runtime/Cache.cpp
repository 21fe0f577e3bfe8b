#include "Cache.h"

#include "Errors.h"

#include <algorithm>

namespace dpex::bindings {
namespace {

constexpr size_t maxEntries = 512;
/// A few whose guards fail are worth keeping, for a global that goes back to an earlier value.
constexpr size_t maxStaleEntries = 8;
/// An entry keeps its constants alive, and a caller may pass a new object each time.
constexpr size_t maxEntriesForOtherConstants = 16;
/// Likewise for the functions and strings that objects hold, and for the lengths of lists.
constexpr size_t maxEntriesForOtherObjects = 32;

} // namespace

CacheEntry::CacheEntry(py::handle specialization, Arguments &arguments)
    : code(&references.keep(specialization).cast<const Specialization &>()),
      placement(arguments.placement), tokens(arguments.tokens.begin(), arguments.tokens.end()) {
  arguments.objects.clear();
  if (!code->fetchObjects(arguments) || !code->fetchCaptures(arguments))
    raiseOwn("CompileError", "a captured value changed its type while the function was compiled");
  for (py::handle constant : arguments.constants) {
    auto isIt = [constant](py::handle object) { return object.is(constant); };
    bool isRead = std::ranges::any_of(arguments.objects, isIt);
    constants.push_back(isRead ? py::handle() : references.keep(constant));
  }
  if (const Leaf *leader = arguments.leadingCapture())
    capturesDevice = leader->device;
  for (size_t leaf : code->pinnedLeaves())
    pinnedValues.push_back(references.keep(arguments.leaves.at(leaf).value));
  aliasGroups = findAliasGroups(arguments.leaves);
  for (size_t leaf : code->writtenLeaves()) {
    int group = aliasGroups.at(leaf);
    expectsOverlap |= group != noAliasGroup && std::ranges::count(aliasGroups, group) > 1;
  }
}

bool CacheEntry::hasKeyOf(const Arguments &arguments) const {
  auto suits = [](py::handle ours, py::handle given) { return !ours || isSameValue(ours, given); };
  return placement == arguments.placement && std::ranges::equal(tokens, arguments.tokens) &&
         std::ranges::equal(constants, arguments.constants, suits);
}

bool CacheEntry::isPlacedAlike(const Arguments &arguments) const {
  // The tokens say whether there is such an array. A SYCL queue has a guard.
  return !capturesDevice || arguments.leadingCapture()->device == capturesDevice;
}

bool CacheEntry::allowsOverlaps(const Leaves &leaves) const {
  bool hasOverlap = false;
  for (size_t written : code->writtenLeaves()) {
    for (size_t other = 0; other < leaves.size(); ++other) {
      if (other == written || !mayOverlap(leaves[written], leaves[other]))
        continue;
      if (aliasGroups[other] != aliasGroups[written])
        return false;
      hasOverlap = true;
    }
  }
  // Code made for overlapping arrays is right for separate ones too, but slower than need be.
  return hasOverlap == expectsOverlap;
}

bool CacheEntry::serves(Arguments &arguments) const {
  if (!hasKeyOf(arguments) || !code->suitsQueue(arguments.queue) || !code->guardsHold(arguments) ||
      !code->fetchObjects(arguments))
    return false;
  Leaves &leaves = arguments.leaves;
  size_t explicitCount = leaves.size();
  auto valueOf = [&](size_t leaf) -> py::handle { return leaves[leaf].value; };
  if (code->fetchCaptures(arguments) && isPlacedAlike(arguments) &&
      std::ranges::equal(code->pinnedLeaves(), pinnedValues, isSameValue, valueOf) &&
      allowsOverlaps(leaves))
    return true;
  leaves.resize(explicitCount);
  return false;
}

std::shared_ptr<CacheEntry> Cache::find(Arguments &arguments) {
  // By index, since the vector may change during `serves`.
  for (size_t k = 0; k < entries.size(); ++k) {
    std::shared_ptr<CacheEntry> entry = entries[k];
    if (entry->serves(arguments)) {
      entry->lastUse = ++uses;
      return entry;
    }
  }
  return nullptr;
}

std::shared_ptr<CacheEntry> Cache::add(py::handle specialization, Arguments &arguments) {
  makeRoomFor(arguments);
  auto added = std::make_shared<CacheEntry>(specialization, arguments);
  added->lastUse = ++uses;
  entries.push_back(added);
  return added;
}

void Cache::makeRoomFor(Arguments &arguments) {
  std::vector<std::shared_ptr<CacheEntry>> all = entries;
  std::vector<std::shared_ptr<CacheEntry>> stale;
  std::vector<std::shared_ptr<CacheEntry>> forOtherConstants;
  std::vector<std::shared_ptr<CacheEntry>> forOtherObjects;
  for (const std::shared_ptr<CacheEntry> &entry : all) {
    if (entry->hasKeyOf(arguments)) {
      if (!entry->code->suitsQueue(arguments.queue) || !entry->code->guardsHold(arguments))
        stale.push_back(entry);
      else if (!entry->code->fetchObjects(arguments))
        forOtherObjects.push_back(entry);
    } else if (entry->placement == arguments.placement &&
               std::ranges::equal(entry->tokens, arguments.tokens)) {
      forOtherConstants.push_back(entry);
    }
  }
  if (stale.size() >= maxStaleEntries)
    evictOldest(stale);
  else if (forOtherConstants.size() >= maxEntriesForOtherConstants)
    evictOldest(forOtherConstants);
  else if (forOtherObjects.size() >= maxEntriesForOtherObjects)
    evictOldest(forOtherObjects);
  else if (all.size() >= maxEntries)
    evictOldest(all);
}

void Cache::evictOldest(std::span<const std::shared_ptr<CacheEntry>> candidates) {
  std::erase(entries, *std::ranges::min_element(candidates, {}, &CacheEntry::lastUse));
}

int Cache::traverse(visitproc visit, void *context) const {
  for (const std::shared_ptr<CacheEntry> &entry : entries)
    if (int status = entry->references.traverse(visit, context))
      return status;
  return 0;
}

} // namespace dpex::bindings
