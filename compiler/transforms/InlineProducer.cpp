#include "compiler/analysis/Aliasing.h"
#include "compiler/analysis/Cost.h"
#include "compiler/analysis/Scopes.h"
#include "compiler/transforms/Fusion.h"
#include "compiler/transforms/Notes.h"
#include "compiler/transforms/Passes.h"

using namespace mlir;
using namespace dpex;

/// Storing an element and loading it again costs about this many additions, for arrays beyond the
/// cache. So this much may be computed again instead.
static constexpr int64_t recomputeBudget = 64;
/// The most that may be computed again an unknown number of times: a load and an operation or two.
static constexpr int64_t trivialCost = 3;
/// Else a chain of cheap steps, each of which some loop reads, is copied into all the later loops.
static constexpr size_t maxConsumers = 6;

namespace {

/// A map that does nothing but give each element of a new buffer its first value.
struct Producer {
  static std::optional<Producer> match(array::MapOp map);

  array::MapOp map;
  array::StoreOp store;
  array::AllocOp alloc;
  /// For each axis of the map, the axis of the view.
  SmallVector<unsigned> viewAxes;
};

/// Loads of one element in one block, in order. They share one copy of the producer.
using Site = SmallVector<array::LoadOp, 2>;

/// An op of the producer's block that loads from the temporary.
struct Consumer {
  Operation *op;
  SmallVector<Site> sites;
};

} // namespace

std::optional<Producer> Producer::match(array::MapOp map) {
  auto stores = llvm::to_vector(map.getBody()->getOps<array::StoreOp>());
  if (map.getNumResults() != 0 || map.getGroupSize() || stores.size() != 1)
    return std::nullopt;
  Producer producer{map, stores.front(), {}, {}};
  auto view = producer.store.getView().getDefiningOp<array::ViewOp>();
  producer.alloc = view.getBuffer().getDefiningOp<array::AllocOp>();
  if (!producer.alloc || producer.alloc.getLocal() || producer.alloc->getBlock() != map->getBlock())
    return std::nullopt;
  for (Operation *user : view->getUsers())
    if (user != producer.store && !isa<array::LoadOp>(user))
      return std::nullopt;

  OperandRange indices = producer.store.getIndices();
  for (auto [index, size] : llvm::zip_equal(map.getIndices(), map.getSizes())) {
    unsigned axis = llvm::find(indices, index) - indices.begin();
    if (axis == indices.size())
      return std::nullopt;
    if (size != view.getSizes()[axis] && !Symbolic(map).areEqual(size, view.getSizes()[axis]))
      return std::nullopt;
    producer.viewAxes.push_back(axis);
  }
  for (auto [axis, size] : llvm::enumerate(view.getSizes()))
    if (!llvm::is_contained(producer.viewAxes, axis) && !matchPattern(size, m_One()))
      return std::nullopt;
  return producer;
}

static bool isOnlyLoaded(Producer &producer) {
  return llvm::all_of(producer.alloc->getUsers(), [&](Operation *user) {
    return isa<array::ViewOp>(user) &&
           (user->use_empty() || user->getResult(0) == producer.store.getView());
  });
}

/// In order, or nothing if a load does not come after the producer.
static std::optional<SmallVector<Consumer>> findConsumers(Producer &producer) {
  Block *block = producer.map->getBlock();
  Value view = producer.store.getView();
  llvm::SetVector<Operation *> users;
  for (Operation *user : view.getUsers())
    if (user != producer.store)
      users.insert(block->findAncestorOpInBlock(*user));
  SmallVector<Operation *> ops = users.takeVector();
  llvm::sort(ops, [](Operation *a, Operation *b) { return a->isBeforeInBlock(b); });
  if (!ops.empty() && !producer.map->isBeforeInBlock(ops.front()))
    return std::nullopt;

  SmallVector<Consumer> consumers;
  for (Operation *op : ops) {
    SmallVector<array::LoadOp> loads;
    op->walk([&](array::LoadOp load) {
      if (load.getView() == view)
        loads.push_back(load);
    });
    Consumer &consumer = consumers.emplace_back(Consumer{op, {}});
    if (loads.size() == 1) {
      consumer.sites.push_back({loads.front()});
      continue;
    }
    Symbolic symbolic(op);
    std::map<std::pair<Block *, Symbolic::Polynomials>, size_t> siteOfElement;
    for (array::LoadOp load : loads) {
      auto [entry, isNew] = siteOfElement.try_emplace(
          {load->getBlock(), symbolic.get(load.getIndices())}, consumer.sites.size());
      if (isNew)
        consumer.sites.emplace_back();
      consumer.sites[entry->second].push_back(load);
    }
  }
  return consumers;
}

/// Whether the loops around a load may bring it to one element many times.
static bool isRepeated(array::LoadOp load, Operation *consumer) {
  size_t loopIndices = 0;
  for (Operation *op = load; op != consumer;) {
    op = op->getParentOp();
    if (auto map = dyn_cast<array::MapOp>(op))
      loopIndices += map.getRank();
    else if (isLoop(op))
      ++loopIndices;
  }
  llvm::SmallDenseSet<Value> used;
  for (Value index : load.getIndices()) {
    llvm::SetVector<Value> slice = getSlice(index, consumer);
    auto arguments = llvm::to_vector(llvm::make_filter_range(slice, llvm::IsaPred<BlockArgument>));
    if (arguments.size() > 1 ||
        llvm::any_of(slice, [](Value value) { return value.getDefiningOp<array::LoadOp>(); }))
      return true;
    used.insert(arguments.begin(), arguments.end());
  }
  return used.size() < loopIndices;
}

/// Inline code and a driver each have their own library, and the two may round differently.
static bool callsLibrary(array::MapOp map) {
  auto visit = [](kernel::MathOp math) {
    // ExpandMath writes the first three itself. The last is exact, as are the cheap ones.
    bool isAlikeEverywhere =
        llvm::is_contained({"exp", "log", "erf", "fmod"}, math.getFunction()) ||
        getOwnCost(math) < 20;
    return isAlikeEverywhere ? WalkResult::advance() : WalkResult::interrupt();
  };
  return map.walk(visit).wasInterrupted();
}

/// Why storing is the faster way, or nothing.
static StringRef findWaste(Producer &producer, ArrayRef<Consumer> consumers) {
  int64_t cost = getCost(*producer.map.getBody()) - 1;
  int64_t copies = 0;
  for (const Consumer &consumer : consumers)
    for (const Site &site : consumer.sites) {
      ++copies;
      if (cost > trivialCost && isRepeated(site.front(), consumer.op))
        return "a broadcast or a loop would compute each element many times";
    }
  if (copies > 1 && (cost * (copies - 1) > recomputeBudget || containsLoop(producer.map) ||
                     (cost > 1 && consumers.size() > maxConsumers)))
    return "it is read in several places, and costs more to compute again than to store";
  if (consumers.size() > 1 && callsLibrary(producer.map))
    return "several loops read it, and all must see the same roundings";
  return {};
}

/// Whether the producer's reads still see the same values when they are made at `site`.
static bool canReadAt(Symbolic &symbolic, Producer &producer, ArrayRef<Access> reads,
                      Operation *consumer, const Access &write, array::LoadOp site) {
  Symbolic::Run siteRun(consumer), writeRun(consumer), producerRun(producer.map);
  for (auto [index, axis] : llvm::zip_equal(producer.map.getIndices(), producer.viewAxes))
    producerRun.values[index] = symbolic.get(site.getIndices()[axis], siteRun);

  ValueRange siteIteration, writeIteration;
  if (auto map = dyn_cast<array::MapOp>(consumer)) {
    Block *body = map.getBody();
    if (body->findAncestorOpInBlock(*site)->isBeforeInBlock(body->findAncestorOpInBlock(*write.op)))
      siteIteration = writeIteration = map.getIndices();
  }
  // The read is in the producer, but its iteration is the consumer's.
  producerRun.caller = &siteRun;
  return llvm::all_of(reads, [&](const Access &read) {
    return getOverlap(symbolic, {read, producerRun, siteIteration},
                      {write, writeRun, writeIteration}) != Overlap::Unknown;
  });
}

/// Why inlining would change the answer, or nothing.
static StringRef findHazard(Producer &producer, Effects &effects, ArrayRef<Consumer> consumers) {
  llvm::erase_if(effects.accesses,
                 [&](const Access &access) { return access.op == producer.store; });
  if (effects.isOpaque || effects.writes())
    return "the loop that fills it writes other arrays too";
  if (!effects.exceptions.empty())
    return "computing it may raise an exception";

  Operation *next = producer.map->getNextNode();
  for (const Consumer &consumer : consumers) {
    // Most writes are to other buffers, which takes no symbols to see.
    std::optional<Symbolic> lazySymbolic;
    auto symbolic = [&]() -> Symbolic & {
      return lazySymbolic ? *lazySymbolic : lazySymbolic.emplace(consumer.op);
    };
    auto mayChangeInput = [&](const Access &access) {
      return access.writes && llvm::any_of(effects.accesses, [&](const Access &read) {
               return mayAlias(getBuffer(read.view), getBuffer(access.view));
             });
    };
    for (Operation *op = next; op != consumer.op; op = op->getNextNode()) {
      Effects between(op);
      if ((between.isOpaque || llvm::any_of(between.accesses, mayChangeInput)) &&
          !accessesCommute(symbolic(), producer.map, effects, op, between))
        return "an array that it is computed from is written before it is read";
    }
    Effects own(consumer.op);
    if (own.isOpaque)
      return "it is read inside code whose effects are unknown";
    for (const Access &write : llvm::make_filter_range(own.accesses, mayChangeInput))
      for (const Site &site : consumer.sites)
        if (!canReadAt(symbolic(), producer, effects.accesses, consumer.op, write, site.front()))
          return "the loop that reads it writes over other elements of its inputs";
    next = consumer.op;
  }
  return {};
}

/// Removes the hazards by copying, if they all come from rows or columns that are broadcast.
static bool snapshotHazards(Producer &producer, ArrayRef<Consumer> consumers) {
  Effects all(producer.map);
  if (producer.map.getRank() < 2 || all.isOpaque || !all.exceptions.empty() ||
      llvm::count_if(all.accesses, std::mem_fn(&Access::writes)) != 1)
    return false;
  SmallVector<Operation *> hazards;
  for (const Access &access : all.accesses) {
    Effects alone(access.op);
    if (!access.writes && !findHazard(producer, alone, consumers).empty())
      hazards.push_back(access.op);
  }
  return !hazards.empty() && snapshotReads(producer.map, hazards);
}

static void inlineAt(Producer &producer, const Site &site) {
  array::LoadOp first = site.front();
  OpBuilder builder(first);
  IRMapping mapping;
  for (auto [index, axis] : llvm::zip_equal(producer.map.getIndices(), producer.viewAxes))
    mapping.map(index, first.getIndices()[axis]);
  for (Operation &op : producer.map.getBody()->without_terminator())
    if (&op != producer.store)
      builder.clone(op, mapping);
  for (array::LoadOp load : site) {
    load.replaceAllUsesWith(mapping.lookupOrDefault(producer.store.getValue()));
    load.erase();
  }
}

static bool fillsTemporary(Operation *op) {
  auto map = dyn_cast<array::MapOp>(op);
  return map && Producer::match(map);
}

bool dpex::inlineProducer(array::MapOp map, Inlining inlining) {
  std::optional<Producer> producer = Producer::match(map);
  if (!producer || !isOnlyLoaded(*producer))
    return false;
  std::optional<SmallVector<Consumer>> consumers = findConsumers(*producer);
  if (!consumers)
    return false;
  if (inlining == Inlining::Expressions && !consumers->empty() &&
      (consumers->size() > 1 || consumers->front().sites.size() > 1 ||
       !fillsTemporary(consumers->front().op)))
    return false;

  Effects effects(map);
  StringRef refusal = findWaste(*producer, *consumers);
  if (refusal.empty()) {
    refusal = findHazard(*producer, effects, *consumers);
    if (!refusal.empty() && inlining == Inlining::Profitable &&
        snapshotHazards(*producer, *consumers))
      refusal = {};
  }
  if (!refusal.empty()) {
    producer->alloc->setAttr(notes::reason, StringAttr::get(map.getContext(), refusal));
    return false;
  }

  for (const Consumer &consumer : *consumers)
    for (const Site &site : consumer.sites)
      inlineAt(*producer, site);
  map.erase();
  return true;
}
