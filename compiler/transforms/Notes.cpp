#include "compiler/transforms/Notes.h"

#include "compiler/analysis/Aliasing.h"
#include "compiler/analysis/Overlap.h"
#include "compiler/analysis/Scopes.h"
#include "dialects/array/Array.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

bool dpex::notes::isSpare(Operation *op) {
  Operation *parent = op->getParentOp();
  return parent && parent->hasAttr(specialised) && op->getParentRegion()->getRegionNumber() == 1;
}

unsigned dpex::notes::getLine(Operation *op) {
  auto place = op->getLoc()->findInstanceOf<FileLineColLoc>();
  return place ? place.getLine() : 0;
}

void dpex::notes::addFinding(Operation *loop, const Twine &finding) {
  auto function = loop->getParentOfType<func::FuncOp>();
  Builder builder(function);
  SmallVector<Attribute> findings;
  if (auto earlier = function->getAttrOfType<ArrayAttr>(loops))
    llvm::append_range(findings, earlier);
  // An unrolled loop has many copies.
  Attribute entry = builder.getFusedLoc(loop->getLoc(), builder.getStringAttr(finding));
  if (!llvm::is_contained(findings, entry))
    findings.push_back(entry);
  function->setAttr(loops, builder.getArrayAttr(findings));
}

std::string dpex::notes::summarise(Operation *map) {
  llvm::SmallDenseSet<Value> read, written;
  for (const Access &access : Effects(map).accesses) {
    if (isDefinedInside(getBuffer(access.view), map))
      continue;
    if (access.reads)
      read.insert(getBuffer(access.view));
    if (access.writes)
      written.insert(getBuffer(access.view));
  }
  SmallVector<std::string> parts;
  auto count = [&](StringRef verb, size_t number, StringRef noun) {
    if (number != 0)
      parts.push_back((verb + " " + Twine(number) + " " + noun + (number == 1 ? "" : "s")).str());
  };
  count("reads", read.size(), "array");
  count("writes", written.size(), "array");
  count("reduces to", map->getNumResults(), "number");
  if (contains<array::UpdateOp>(map))
    parts.emplace_back("updates atomically");
  return llvm::join(parts, ", ");
}
