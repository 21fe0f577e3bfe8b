// Reads functions that are already in our dialects. Each becomes one variant for each target.

#include "compiler/Pipeline.h"
#include "compiler/SourceMessages.h"
#include "compiler/analysis/Aliasing.h"
#include "compiler/analysis/Overlap.h"
#include "dialects/array/Array.h"
#include "tools/dpexc/Diagnostics.h"
#include "tools/dpexc/Plan.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace mlir;
using namespace dpex;
using namespace dpex::dpexc;
using runtime::ElementType;
using runtime::Prototype;
using runtime::ValueType;

[[noreturn]] static void failAt(Operation *op, const std::string &text) {
  report(locate(op->getLoc(), text));
  throw Reported();
}

/// The types of the slots that hold some values. An index is spelled as the i64 that it is.
static SmallVector<Type> getSlots(MLIRContext *context, ArrayRef<ValueType> types,
                                  bool areResults) {
  Builder builder(context);
  SmallVector<Type> slots;
  for (const ValueType &type : types) {
    if (type.isArray()) {
      slots.push_back(array::BufferType::get(context));
      slots.append((2 * type.rank) + (areResults ? 1 : 0), builder.getI64Type());
      slots.append(areResults ? 1 : 0, builder.getI1Type());
    } else if (type.isNumber()) {
      char kind = type.element->kind;
      int parts = kind == 'c' ? 2 : 1, bits = 8 * type.element->bytes / parts;
      if (kind == 'f' || kind == 'c')
        slots.append(parts, bits == 64 ? builder.getF64Type() : builder.getF32Type());
      else
        slots.push_back(builder.getIntegerType(kind == 'b' ? 1 : bits));
    }
  }
  return slots;
}

static SmallVector<Type> withoutIndices(ArrayRef<Type> types) {
  return llvm::map_to_vector(types, [](Type type) {
    return type.isIndex() ? IntegerType::get(type.getContext(), 64) : type;
  });
}

/// Succeeds if they are all numbers.
static bool inferTypes(ArrayRef<Type> slots, std::vector<ValueType> &types) {
  for (Type slot : withoutIndices(slots)) {
    if (!slot.isInteger() && !slot.isF32() && !slot.isF64())
      return false;
    char kind = slot.isInteger(1) ? 'b' : slot.isInteger() ? 'i' : 'f';
    types.push_back({ElementType::find(kind, (slot.getIntOrFloatBitWidth() + 7) / 8)});
    if (!types.back().element)
      return false;
  }
  return true;
}

static void requireFit(func::FuncOp function, const Prototype &prototype) {
  MLIRContext *context = function.getContext();
  SmallVector<Type> inputs = getSlots(context, prototype.parameters, false);
  SmallVector<Type> results = getSlots(context, prototype.results, true);
  // It may also ask whether each array is writable.
  SmallVector<Type> flagged = inputs;
  flagged.append(llvm::count_if(prototype.parameters, std::mem_fn(&ValueType::isArray)),
                 IntegerType::get(context, 1));
  if (llvm::is_contained({inputs, flagged}, withoutIndices(function.getArgumentTypes())) &&
      results == withoutIndices(function.getResultTypes()))
    return;
  std::string wanted;
  llvm::raw_string_ostream(wanted) << FunctionType::get(context, inputs, results);
  failAt(function, "the signature " + prototype.text() + " needs a function of the type " + wanted +
                       ", where an index will do for an i64");
}

static Prototype findPrototype(func::FuncOp function, std::string text) {
  for (Operation *op : {function.getOperation(), function->getParentOp()})
    if (auto given = op->getAttrOfType<StringAttr>("dpex.signature"); given && text.empty())
      text = given.str();
  Prototype inferred;
  if (text.empty()) {
    if (!inferTypes(function.getArgumentTypes(), inferred.parameters) ||
        !inferTypes(function.getResultTypes(), inferred.results))
      failAt(function, "a function of arrays needs a signature. Give --signature, or the attribute "
                       "dpex.signature.");
    return inferred;
  }
  std::optional<Prototype> prototype = Prototype::parse(text);
  if (!prototype)
    failAt(function, "cannot read the signature '" + text + "'");
  if (prototype->results.empty() && !inferTypes(function.getResultTypes(), prototype->results))
    failAt(function, "the signature must give the results' types, as in '(int64) -> (float64[:])'");
  requireFit(function, *prototype);
  return *prototype;
}

/// Whether a buffer can come from an argument. One that merely overlaps it does not count.
static bool mayBe(Value buffer, Value argument) {
  bool isArgument =
      isa<BlockArgument>(buffer) && buffer.getParentBlock() == argument.getParentBlock();
  return isArgument ? buffer == argument : mayAlias(buffer, argument);
}

static void describeCalls(func::FuncOp function, PlannedFunction &planned,
                          PlannedVariant &variant) {
  Effects effects(function);
  llvm::SmallDenseSet<Attribute> groups;
  std::string written = "written", results = "results";
  unsigned slot = 0, arrays = 0;
  for (auto [position, type] : llvm::enumerate(planned.prototype.parameters)) {
    planned.parameterNames.push_back("argument" + std::to_string(position));
    if (type.isArray()) {
      ++arrays;
      if (Attribute group = function.getArgAttr(slot, "array.alias"))
        groups.insert(group);
      if (llvm::any_of(effects.accesses, [&](const Access &access) {
            return access.writes && mayBe(getBuffer(access.view), function.getArgument(slot));
          })) {
        planned.written.push_back(position);
        written += " " + std::to_string(position);
      }
    }
    slot += getSlots(function.getContext(), type, false).size();
  }
  for (size_t k = 0; k < planned.prototype.results.size(); ++k)
    results += " slots";
  variant.records = {written, results};
  variant.standsAlone = true;
  if (groups.size() > 1) {
    variant.needs.emplace_back("separate");
    planned.records.emplace_back("refusal An array that it writes must overlap no other.");
  }
  if (arrays != 0 && function.getNumArguments() == slot) {
    variant.needs.emplace_back("writable");
    planned.records.emplace_back("refusal An array that it writes must be writable.");
  }
}

static PlannedFunction plan(func::FuncOp function, const std::string &signature, size_t targets) {
  PlannedFunction planned;
  planned.name = function.getName();
  if (planned.name.empty() ||
      StringRef(planned.name).find_first_of(StringRef("( \n\0", 4)) != StringRef::npos)
    failAt(function, "a function's name cannot be empty, or hold a space or a parenthesis");
  planned.prototype = findPrototype(function, signature);
  PlannedVariant variant;
  describeCalls(function, planned, variant);
  llvm::raw_string_ostream text(variant.mlir);
  function->print(text, OpPrintingFlags().enableDebugInfo().useLocalScope());
  for (; variant.target < targets; ++variant.target)
    planned.variants.push_back(variant);
  return planned;
}

Plan dpexc::readMlir(const Request &request) {
  auto file = llvm::MemoryBuffer::getFile(request.source);
  if (!file)
    fail("cannot read " + request.source + ": " + file.getError().message());
  StringRef source = (*file)->getBuffer();
  source.consume_front("\xEF\xBB\xBF");
  // The parser would pass over these.
  if (source.contains('\0'))
    fail(request.source + " is not text in UTF-8");

  DialectRegistry registry;
  registerDialects(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  ScopedDiagnosticHandler handler(&context, [](Diagnostic &diagnostic) {
    report(locate(diagnostic.getLocation(), diagnostic.str()));
  });
  auto module = parseSourceString<ModuleOp>(source, &context, request.source);
  if (!module)
    throw Reported();
  SmallVector<func::FuncOp> functions;
  module->walk([&](func::FuncOp function) {
    if (!function.isExternal())
      functions.push_back(function);
  });
  if (functions.empty())
    fail(request.source + " has no function");

  Plan result;
  for (Selection selection :
       request.selections.empty() ? std::vector<Selection>(1) : request.selections) {
    if (selection.function.empty() && !selection.signatures.empty() && functions.size() > 1)
      fail(request.source + " has several functions. Put --function before --signature.");
    if (selection.signatures.empty())
      selection.signatures.emplace_back();
    size_t before = result.functions.size();
    for (func::FuncOp function : functions)
      for (const std::string &signature : selection.signatures)
        if (selection.function.empty() || selection.function == function.getName())
          result.functions.push_back(plan(function, signature, request.targets.size()));
    if (result.functions.size() == before)
      fail(request.source + " has no function named " + selection.function);
  }
  return result;
}
