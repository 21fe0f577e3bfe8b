#include "Arguments.h"

#include "Devices.h"
#include "Errors.h"
#include "Usm.h"
#include "dpex/runtime/Settings.h"

#include <algorithm>

namespace dpex::bindings {
namespace {

/// Stops the walk through tuples that would exhaust the stack.
constexpr int maxNesting = 32;
/// And the one through tuples that share their items, which may have no end in sight.
constexpr size_t maxTokens = 10000;

PyCodeObject *codeOf(py::handle function) {
  return reinterpret_cast<PyCodeObject *>(PyFunction_GET_CODE(function.ptr()));
}

/// The position of `name` in the range, or `end`.
int findName(py::handle names, int begin, int end, PyObject *name) {
  // Names are nearly always interned.
  for (int k = begin; k < end; ++k)
    if (PyTuple_GET_ITEM(names.ptr(), k) == name)
      return k;
  for (int k = begin; k < end; ++k)
    if (PyUnicode_Compare(PyTuple_GET_ITEM(names.ptr(), k), name) == 0)
      return k;
  return end;
}

Kind containerKind(PyObject *value) {
  if (PyTuple_CheckExact(value))
    return Kind::Tuple;
  // The tracer asks the same, and would otherwise take each later leaf for another.
  if (PyTuple_Check(value) && py::hasattr(py::type::handle_of(value), "_make"))
    return Kind::NamedTuple;
  return Kind::Constant;
}

} // namespace

Arguments::Arguments(py::handle dispatcher, py::handle function, const RawCall &call)
    : function(function) {
  if (!bindPlainly(call))
    bindInPython(dispatcher, call);
  leaves.reserve(values.size());
  tokens.reserve(values.size());
  for (size_t k = 0; k < values.size(); ++k)
    flatten(values[k], static_cast<int>(k), 0);
  place();
}

bool Arguments::bindPlainly(const RawCall &call) {
  if (!PyFunction_Check(function.ptr()))
    return false;
  PyCodeObject *code = codeOf(function);
  int positionalCount = code->co_argcount;
  int count = positionalCount + code->co_kwonlyargcount;
  auto given = static_cast<int>(call.positional.size());
  if ((code->co_flags & (CO_VARARGS | CO_VARKEYWORDS)) != 0 || given > positionalCount)
    return false;

  values.resize(count);
  std::ranges::transform(call.positional, values.begin(), share);
  if (given == count && call.keywordValues.empty())
    return true;

  py::object names = checked(PyCode_GetVarnames(code));
  for (size_t k = 0; k < call.keywordValues.size(); ++k) {
    int position =
        findName(names, code->co_posonlyargcount, count, PyTuple_GET_ITEM(call.keywordNames, k));
    if (position == count || values[position])
      return false;
    values[position] = share(call.keywordValues[k]);
  }

  PyObject *defaults = PyFunction_GET_DEFAULTS(function.ptr());
  PyObject *keywordDefaults = PyFunction_GET_KW_DEFAULTS(function.ptr());
  Py_ssize_t firstDefault = positionalCount - (defaults ? PyTuple_GET_SIZE(defaults) : 0);
  for (int k = given; k < count; ++k) {
    if (!values[k] && k >= firstDefault && k < positionalCount)
      values[k] = share(PyTuple_GET_ITEM(defaults, k - firstDefault));
    if (!values[k] && k >= positionalCount && keywordDefaults)
      values[k] = share(PyDict_GetItem(keywordDefaults, PyTuple_GET_ITEM(names.ptr(), k)));
    if (!values[k])
      return false;
  }
  return true;
}

void Arguments::bindInPython(py::handle dispatcher, const RawCall &call) {
  py::tuple positional(call.positional.size());
  for (size_t k = 0; k < call.positional.size(); ++k)
    positional[k] = py::handle(call.positional[k]);
  py::dict keywords;
  for (size_t k = 0; k < call.keywordValues.size(); ++k)
    keywords[PyTuple_GET_ITEM(call.keywordNames, k)] = py::handle(call.keywordValues[k]);
  py::tuple bound = dispatcher.attr("_bind")(positional, keywords);
  values.clear();
  for (py::handle value : bound)
    values.push_back(share(value));
}

void Arguments::flatten(py::handle value, int parameter, int depth) {
  Kind kind = containerKind(value.ptr());
  if (kind == Kind::Constant) {
    try {
      leaves.push_back(describe(value));
    } catch (const Refusal &refusal) {
      refusal.report(nameOf(parameter, value));
    }
    leaves.back().parameter = parameter;
    tokens.push_back(leaves.back().token);
    if (tokens.back().kind == Kind::Constant)
      constants.push_back(share(value));
    return;
  }

  if (depth == maxNesting)
    Refusal("is nested more than " + std::to_string(maxNesting) + " deep, which is dpex's limit")
        .report(nameOf(parameter, values[parameter]));
  if (tokens.size() + PyTuple_GET_SIZE(value.ptr()) > maxTokens)
    Refusal("brings the call to more than 10,000 separate values, which is dpex's limit. Use an "
            "array.")
        .report(nameOf(parameter, values[parameter]));
  tokens.push_back({.kind = kind, .detail = static_cast<uint64_t>(PyTuple_GET_SIZE(value.ptr()))});
  if (kind == Kind::NamedTuple)
    constants.push_back(py::type::of(value));
  for (Py_ssize_t k = 0; k < PyTuple_GET_SIZE(value.ptr()); ++k)
    flatten(PyTuple_GET_ITEM(value.ptr(), k), parameter, depth + 1);
}

void Arguments::requireTogether(const Leaf &first, const Leaf &second) const {
  bool haveQueues = first.queue && second.queue;
  bool hasQueue = first.queue || second.queue;
  // dpctl deems queues compatible only if they are equal.
  if (haveQueues ? first.queue.equal(second.queue) : !hasQueue && first.device == second.device)
    return;
  const char *remedy = haveQueues ? "x.to_device(queue)"
                       : hasQueue ? "dpnp.asarray(x) or dpnp.asnumpy(x)"
                                  : "dpex.asarray(x, device=...) or dpex.asnumpy(x)";
  raiseOwn(haveQueues ? "ExecutionQueueInferenceError" : "PlacementError",
           nameOf(first.parameter, first.value) + " " + whereIs(first) + ", but " +
               nameOf(second.parameter, second.value) + " " + whereIs(second) +
               ". A call runs where its arrays are: move one with " + remedy + ".");
}

void Arguments::moveTo(py::handle newQueue) {
  queue = share(newQueue);
  placement.device = &deviceForQueue(queue, UsmKind::Device);
  returnsDeviceArrays = true;
}

void Arguments::place() {
  const Leaf *first = nullptr;
  for (const Leaf &leaf : leaves) {
    if (!leaf.array)
      continue;
    if (first)
      requireTogether(*first, leaf);
    first = first ? first : &leaf;
  }
  runtime::Settings settings = runtime::currentSettings();
  placement = {nullptr, settings.offloadAlways, settings.fusion, settings.gpuSchedule};
  hasArrays = first != nullptr;
  if (first)
    return follow(*first);
  placement.device = &defaultDevice();
  returnsDeviceArrays = !placement.device->info().hostAccessible;
}

void Arguments::follow(const Leaf &leader) {
  placement.device = &deviceFor(leader);
  returnsDeviceArrays = !leader.token.isNumPy;
  if (!leader.token.usmKind)
    return;
  queue = leader.queue;
  usmKind = *leader.token.usmKind;
  returnsTensors = true;
  for (const Leaf &leaf : leaves) {
    if (leaf.token.usmKind && (leaf.parameter >= 0 || leaf.isReached)) {
      usmKind = std::min(usmKind, *leaf.token.usmKind);
      returnsTensors &= leaf.isTensor;
    }
  }
}

const Leaf *Arguments::leadingCapture() const {
  if (hasArrays)
    return nullptr;
  const Leaf *leader = nullptr;
  for (const Leaf &leaf : leaves) {
    if (!leaf.isReached || !leaf.array)
      continue;
    // A CPU device can take NumPy's arrays beside its own.
    if (!leaf.token.isNumPy)
      return &leaf;
    leader = leader ? leader : &leaf;
  }
  return leader;
}

void Arguments::followCaptures() {
  if (const Leaf *leader = leadingCapture())
    follow(*leader);
}

std::string Arguments::nameOf(int parameter, py::handle value) const {
  std::string name = std::to_string(parameter + 1);
  if (PyFunction_Check(function.ptr())) {
    py::tuple names = checked(PyCode_GetVarnames(codeOf(function)));
    name = "`" + names[parameter].cast<std::string>() + "`";
  }
  return (value.is(values[parameter]) ? "argument " : "an item of argument ") + name;
}

} // namespace dpex::bindings
