#include "Specialization.h"

#include "Errors.h"
#include "Generators.h"
#include "Interrupts.h"
#include "PythonRoutines.h"
#include "Sharing.h"
#include "Usm.h"
#include "dpex/runtime/Call.h"

#include <algorithm>
#include <array>
#include <bit>
#include <optional>
#include <string_view>
#include <utility>

namespace dpex::bindings {
namespace {

using runtime::Completion;
using Slots = std::pmr::vector<DpexSlot>;

void appendPythonScalar(const Leaf &leaf, Slots &slots) {
  PyObject *value = leaf.value.ptr();
  switch (leaf.token.typeNumber) {
  case NPY_BOOL:
    slots.push_back(value == Py_True);
    break;
  case NPY_DOUBLE:
    slots.push_back(std::bit_cast<DpexSlot>(PyFloat_AS_DOUBLE(value)));
    break;
  case NPY_CDOUBLE:
    slots.push_back(std::bit_cast<DpexSlot>(PyComplex_RealAsDouble(value)));
    slots.push_back(std::bit_cast<DpexSlot>(PyComplex_ImagAsDouble(value)));
    break;
  default:
    slots.push_back(static_cast<DpexSlot>(PyLong_AsLongLong(value)));
  }
}

void appendNumPyScalar(const Leaf &leaf, Slots &slots) {
  if (leaf.token.typeNumber == NPY_HALF) {
    slots.push_back(std::bit_cast<uint32_t>(leaf.value.cast<float>()));
    return;
  }
  std::array<DpexSlot, 2> value{};
  PyArray_ScalarAsCtype(leaf.value.ptr(), value.data());
  slots.push_back(value[0]);
  if (leaf.token.typeNumber == NPY_CFLOAT)
    slots.push_back(value[0] >> 32);
  else if (leaf.token.typeNumber == NPY_CDOUBLE)
    slots.push_back(value[1]);
}

void appendArray(DpexBuffer *buffer, PyArrayObject *array, Slots &slots) {
  slots.push_back(std::bit_cast<DpexSlot>(buffer));
  for (npy_intp extent : extentsOf(array))
    slots.push_back(static_cast<DpexSlot>(extent));
  // Item sizes are powers of two.
  int shift = std::countr_zero(static_cast<size_t>(PyArray_ITEMSIZE(array)));
  for (npy_intp stride : stridesOf(array))
    slots.push_back(static_cast<DpexSlot>(stride >> shift));
}

std::vector<size_t> parseIndices(const py::iterable &objects) {
  std::vector<size_t> indices;
  for (py::handle object : objects)
    indices.push_back(object.cast<size_t>());
  return indices;
}

/// Guards hold a function's globals, which hold its dispatcher, which holds this.
void enableGarbageCollection(PyHeapTypeObject *heapType) {
  heapType->ht_type.tp_flags |= Py_TPFLAGS_HAVE_GC;
  heapType->ht_type.tp_traverse = [](PyObject *self, visitproc visit, void *arg) {
    Py_VISIT(Py_TYPE(self));
    if (!py::detail::is_holder_constructed(self))
      return 0;
    return py::cast<const Specialization &>(py::handle(self)).traverse(visit, arg);
  };
}

} // namespace

Specialization::Specialization(py::handle module, const py::iterable &pinned,
                               const py::iterable &objects, const py::iterable &guards,
                               const py::iterable &captures, const py::iterable &written,
                               py::handle result, bool mayFail)
    : module(&references.keep(module).cast<LoadedModule &>()), pinned(parseIndices(pinned)),
      written(parseIndices(written)), objects(objects, references), result(result, references),
      mayFail(mayFail) {
  for (py::handle description : guards) {
    py::tuple fields = share(description);
    if (fields[0].cast<std::string>() == "queue") {
      queue = references.keep(fields[3]);
    } else {
      Guard guard(fields, references);
      (guard.place().isRelative() ? guardsOnObjects : this->guards).push_back(guard);
    }
  }
  for (py::handle description : captures) {
    py::tuple fields = share(description);
    this->captures.push_back(
        {Source(fields, references), fields[3].cast<Token>(), fields[4].cast<std::string>()});
  }
}

bool Specialization::guardsHold(const Arguments &arguments) const {
  return std::ranges::all_of(guards, [&](const Guard &guard) { return guard.holds(arguments); });
}

bool Specialization::fetchObjects(Arguments &arguments) const {
  return objects.isEmpty() ||
         (objects.fetch(arguments) && std::ranges::all_of(guardsOnObjects, [&](const Guard &guard) {
            return guard.holds(arguments);
          }));
}

bool Specialization::fetchCaptures(Arguments &arguments) const {
  Leaves &leaves = arguments.leaves;
  leaves.reserve(leaves.size() + captures.size());
  for (const Capture &capture : captures) {
    py::object value = capture.source.fetch(arguments);
    if (!value)
      return false;
    try {
      leaves.push_back(describe(value));
    } catch (const Refusal &) {
      // Tracing again reports it, with the line that reads it.
      return false;
    }
    leaves.back().isReached = !capture.path.empty();
    if (leaves.back().token != capture.token || !suitsQueue(leaves.back().queue))
      return false;
  }
  return true;
}

std::string Specialization::findChange(const Arguments &arguments) const {
  if (const Source *source = objects.findReplaced(arguments))
    return source->name();
  for (const std::vector<Guard> *group : {&guards, &guardsOnObjects})
    for (const Guard &guard : *group)
      if (!guard.holds(arguments))
        return guard.place().name();
  auto leaves = std::span(arguments.leaves).last(captures.size());
  for (size_t k = 0; k < captures.size(); ++k) {
    if (captures[k].source.isComputed())
      continue;
    py::object now = captures[k].source.fetch(arguments);
    if (!now || !isSameValue(now, leaves[k].value))
      return captures[k].source.name();
  }
  return "";
}

void Specialization::checkPlacementOfCaptures(const Arguments &arguments) const {
  const runtime::Device &device = *arguments.placement.device;
  auto leaves = std::span(arguments.leaves).last(captures.size());
  for (size_t k = 0; k < captures.size(); ++k) {
    const Leaf &leaf = leaves[k];
    if (!leaf.array)
      continue;
    if (leaf.queue) {
      if (arguments.queue && !leaf.queue.equal(arguments.queue))
        raiseOwn("ExecutionQueueInferenceError",
                 captures[k].name() + " " + whereIs(leaf) + ", but the call runs on " +
                     usmModule().attr("describe_queue")(arguments.queue).cast<std::string>() +
                     ". Move one with x.to_device(queue).");
    } else if (leaf.device ? leaf.device != &device : !device.info().hostAccessible) {
      raiseOwn("PlacementError",
               captures[k].name() + " " + whereIs(leaf) + ", but the call runs on " +
                   (arguments.queue
                        ? "a SYCL queue. Move it with dpnp.asarray(x)."
                        : device.spec() + ". Move it with dpex.asarray(x, device=...)."));
    }
  }
}

py::object Specialization::run(Arguments &arguments) const {
  if (!objects.isEmpty())
    arguments.followCaptures();
  if (queue && !arguments.queue)
    arguments.moveTo(queue);
  checkPlacementOfCaptures(arguments);
  if (arguments.queue) {
    // dpnp's operations may still be running.
    arguments.queue.attr("wait")();
    // The call has one pool, so results of another kind are copied at the end.
    if (UsmKind kind = result.usmKind(arguments.usmKind); kind != UsmKind::Device)
      arguments.placement.device = &deviceForQueue(arguments.queue, kind);
  }

  bool mustFinish = mayFail || !arguments.returnsDeviceArrays || arguments.queue;
  std::pmr::vector<ArgumentBuffer> buffers(arguments.memory());
  buffers.reserve(arguments.leaves.size()); // Slots point at them, so they must not move.
  Slots slots(arguments.memory());
  slots.reserve(arguments.leaves.size() * 5);
  for (const Leaf &leaf : arguments.leaves) {
    if (leaf.array) {
      appendArray(&buffers.emplace_back(leaf), leaf.array, slots);
      // Nothing orders another library's use of the memory behind the queue.
      mustFinish |= leaf.token.isNumPy || isShared(leaf.array);
    } else if (leaf.token.kind == Kind::Scalar) {
      (leaf.token.isNumPy ? appendNumPyScalar : appendPythonScalar)(leaf, slots);
    }
  }
  Slots results(result.slotCount(), arguments.memory());

  runtime::Device &device = *arguments.placement.device;
  PythonRoutines python(device, [&] { return findChange(arguments); });
  Generators generators(device);
  std::optional<WithoutGil> scope;
  auto isInterrupted = [&scope] { return isMainThread() && scope->isInterrupted(); };
  auto interpret = [&](std::string_view name, const char *text, const DpexSlot *operands) {
    int64_t number = 0;
    scope->withGil([&] {
      generators.unlock();
      number = python.run(name, text, operands);
    });
    return number;
  };
  SigintStopper stopper(scope);
  runtime::Call call(module->get(), device, isInterrupted, interpret, &generators, &stopper);
  generators.runIn(scope.emplace());
  call.run(slots.data(), results.data(), mustFinish ? Completion::Finished : Completion::Queued);
  scope.reset();
  module->keepNewBinary();
  return result.build(results.data(), arguments, call);
}

void bindSpecialization(py::module_ &module) {
  bindLoadedModule(module);
  py::class_<Specialization>(module, "Specialization", py::is_final(),
                             py::custom_type_setup(enableGarbageCollection))
      .def(py::init<py::handle, py::iterable, py::iterable, py::iterable, py::iterable,
                    py::iterable, py::handle, bool>(),
           py::arg("module"), py::kw_only(), py::arg("pinned"), py::arg("objects"),
           py::arg("guards"), py::arg("captures"), py::arg("written"), py::arg("result"),
           py::arg("may_fail"));
}

} // namespace dpex::bindings
