#include "compiler/Explain.h"

#include "compiler/transforms/Notes.h"
#include "dialects/kernel/Kernel.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/SmallSet.h"
#include "llvm/Support/Path.h"

using namespace mlir;
using namespace dpex;

namespace {
struct KernelReport {
  Operation *launch = nullptr;
  Operation *note = nullptr;
};
} // namespace

static std::string describePlace(Location loc) {
  auto place = loc->findInstanceOf<FileLineColLoc>();
  if (!place)
    return "an unknown place";
  return (llvm::sys::path::filename(place.getFilename()) + ":" + Twine(place.getLine())).str();
}

static int64_t getLanes(Operation *root) {
  int64_t lanes = 0;
  root->walk([&](Operation *op) {
    if (auto attribute = op->getAttrOfType<IntegerAttr>(notes::lanes))
      lanes = std::max(lanes, attribute.getInt());
  });
  return lanes;
}

static void printKernel(raw_ostream &out, StringRef name, const KernelReport &report) {
  Operation *op = report.launch ? report.launch : report.note;
  out << "kernel " << name << " at " << describePlace(op->getLoc()) << ": "
      << op->getAttrOfType<StringAttr>(notes::summary).getValue() << "; ";
  if (auto reason = op->getAttrOfType<StringAttr>(notes::reason))
    out << "serial, because " << reason.getValue();
  else if (!report.launch)
    out << "inline";
  else
    out << (report.note ? "launched, or inline when small" : "launched");
  if (int64_t lanes = getLanes(op))
    out << "; " << lanes << " lanes";
  out << "\n";
}

std::string dpex::explain(Operation *function) {
  llvm::MapVector<StringRef, KernelReport> kernels;
  llvm::SetVector<std::string, SmallVector<std::string>, llvm::SmallSet<std::string, 8>>
      temporaries;
  function->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (notes::isSpare(op))
      return WalkResult::skip();
    auto reason = op->getAttrOfType<StringAttr>(notes::reason);
    if (auto launch = dyn_cast<kernel::LaunchOp>(op))
      kernels[launch.getKernel()].launch = op;
    else if (auto note = dyn_cast<kernel::NoteInlineOp>(op))
      kernels[note.getKernel()].note = op;
    else if (reason && isa<array::AllocOp>(op))
      temporaries.insert(describePlace(op->getLoc()) + ": stored, because " + reason.str());
    return WalkResult::advance();
  });

  std::string text;
  llvm::raw_string_ostream out(text);
  if (kernels.empty())
    out << "no kernel: this is all serial code on the host\n";
  for (const auto &[name, report] : kernels)
    printKernel(out, name, report);
  if (auto loops = function->getAttrOfType<ArrayAttr>(notes::loops))
    for (auto finding : loops.getAsRange<FusedLocWith<StringAttr>>())
      out << "loop at " << describePlace(finding) << ": " << finding.getMetadata().getValue()
          << "\n";
  for (const std::string &temporary : temporaries)
    out << "temporary at " << temporary << "\n";
  return text;
}
