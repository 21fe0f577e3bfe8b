#include "Dispatcher.h"

#include "Arguments.h"
#include "Cache.h"
#include "Daemons.h"
#include "Errors.h"

#include <structmember.h>

#include <array>
#include <cstddef>
#include <memory>
#include <utility>

namespace dpex::bindings {
namespace {

/// Calling it runs no Python code, so no other thread.
py::handle lockType;

struct State {
  py::object function;
  /// Python's own lock: waiting for it frees the GIL, and can be interrupted.
  py::object compileLock;
  pid_t processOfLock = 0;
  Cache cache;
};

// Written against the C API, since pybind11's way into a method costs more than all of a dispatch.
struct Dispatcher {
  PyObject header;
  vectorcallfunc vectorcall;
  State *state;
};

Dispatcher &asDispatcher(py::handle self) { return *reinterpret_cast<Dispatcher *>(self.ptr()); }

State &stateOf(py::handle self) {
  if (State *state = asDispatcher(self).state)
    return *state;
  throw py::type_error("Dispatcher.__init__ has not been called");
}

/// A forked child needs a new one, as a thread that it does not have may hold the parent's.
py::handle compileLockOf(State &state) {
  if (state.processOfLock != getpid()) {
    state.compileLock = lockType();
    state.processOfLock = getpid();
  }
  return state.compileLock;
}

class PythonLockGuard {
public:
  explicit PythonLockGuard(py::handle lock) : release(lock.attr("release")) {
    callAtLength(lock.attr("acquire"), py::tuple());
  }
  PythonLockGuard(const PythonLockGuard &) = delete;
  PythonLockGuard &operator=(const PythonLockGuard &) = delete;
  ~PythonLockGuard() {
    if (!py::reinterpret_steal<py::object>(PyObject_CallNoArgs(release.ptr())))
      PyErr_WriteUnraisable(release.ptr());
  }

private:
  py::object release;
};

/// The arguments of `_specialize`.
py::tuple describeCall(const Arguments &arguments) {
  py::tuple values(arguments.values.size());
  for (size_t k = 0; k < arguments.values.size(); ++k)
    values[k] = arguments.values[k];
  py::list leaves;
  for (const Leaf &leaf : arguments.leaves)
    leaves.append(leaf);
  return py::make_tuple(values, leaves,
                        py::cast(arguments.placement.device, py::return_value_policy::reference),
                        listAliasGroups(arguments.leaves));
}

/// Only tracing shows that a function without array arguments works on dpnp's device.
py::object compile(py::handle self, const Arguments &arguments) {
  py::tuple call = describeCall(arguments);
  try {
    return callAtLength(self.attr("_specialize"), call);
  } catch (const py::error_already_set &error) {
    if (!error.matches(ownClass("PlacementError")) || !py::hasattr(error.value(), "device"))
      throw;
    return callAtLength(self.attr("_specialize"),
                        py::make_tuple(call[0], call[1], error.value().attr("device"), call[3]));
  }
}

std::shared_ptr<CacheEntry> specialize(py::handle self, State &state, Arguments &arguments) {
  PythonLockGuard lock(compileLockOf(state));
  // Another thread may have compiled it while this one waited.
  if (std::shared_ptr<CacheEntry> entry = state.cache.find(arguments))
    return entry;
  return state.cache.add(compile(self, arguments), arguments);
}

/// What `divert_calls` was last given on this thread, unless that was None. It is owned.
thread_local PyObject *findSubstitute = nullptr;

py::object divertCalls(py::object find) {
  PyObject *last = std::exchange(findSubstitute, find.is_none() ? nullptr : find.release().ptr());
  return last ? py::reinterpret_steal<py::object>(last) : py::none();
}

PyObject *call(PyObject *self, PyObject *const *values, size_t countAndFlag, PyObject *names) {
  return runSlot<PyObject *>(nullptr, [&] {
    if (findSubstitute) [[unlikely]] {
      py::object substitute = share(findSubstitute)(py::handle(self));
      if (!substitute.is_none())
        return PyObject_Vectorcall(substitute.ptr(), values, countAndFlag, names);
    }
    State &state = stateOf(self);
    auto count = static_cast<size_t>(PyVectorcall_NARGS(countAndFlag));
    auto keywordCount = static_cast<size_t>(names ? PyTuple_GET_SIZE(names) : 0);
    Arguments arguments(self, state.function,
                        {{values, count}, {values + count, keywordCount}, names});
    std::shared_ptr<CacheEntry> entry = state.cache.find(arguments);
    if (!entry)
      entry = specialize(self, state, arguments);
    return entry->specialization().run(arguments).release().ptr();
  });
}

std::span<PyObject *const> itemsOf(const py::tuple &tuple) {
  return {PySequence_Fast_ITEMS(tuple.ptr()), tuple.size()};
}

PyObject *create(PyTypeObject *type, PyObject *, PyObject *) {
  PyObject *self = type->tp_alloc(type, 0);
  if (self)
    asDispatcher(self).vectorcall = call;
  return self;
}

int initialize(PyObject *self, PyObject *positional, PyObject *keywords) {
  std::array<const char *, 2> names{"function", nullptr};
  PyObject *function = nullptr;
  if (!PyArg_ParseTupleAndKeywords(positional, keywords, "O", const_cast<char **>(names.data()),
                                   &function))
    return -1;
  return runSlot(-1, [&] {
    if (asDispatcher(self).state)
      throw py::type_error("Dispatcher.__init__ has been called already");
    auto state = std::make_unique<State>();
    state->function = share(function);
    asDispatcher(self).state = state.release();
    return 0;
  });
}

int traverse(PyObject *self, visitproc visit, void *arg) {
  Py_VISIT(Py_TYPE(self));
  const State *state = asDispatcher(self).state;
  if (!state)
    return 0;
  Py_VISIT(state->function.ptr());
  return state->cache.traverse(visit, arg);
}

int clear(PyObject *self) {
  delete std::exchange(asDispatcher(self).state, nullptr);
  return 0;
}

void destroy(PyObject *self) {
  PyTypeObject *type = Py_TYPE(self);
  PyObject_GC_UnTrack(self);
  clear(self);
  type->tp_free(self);
  Py_DECREF(type);
}

template <typename Pointee>
PyType_Slot slot(int number, Pointee *pointer) {
  return {number, reinterpret_cast<void *>(pointer)};
}

} // namespace

void bindDispatcher(py::module_ &module) {
  lockType = py::object(py::module_::import("_thread").attr("RLock")).release();
  static std::array<PyMemberDef, 2> members{
      {{"__vectorcalloffset__", T_PYSSIZET, offsetof(Dispatcher, vectorcall), READONLY, nullptr}}};
  std::array slots{slot(Py_tp_new, create),
                   slot(Py_tp_init, initialize),
                   slot(Py_tp_call, PyVectorcall_Call),
                   slot(Py_tp_traverse, traverse),
                   slot(Py_tp_clear, clear),
                   slot(Py_tp_dealloc, destroy),
                   slot(Py_tp_members, members.data()),
                   PyType_Slot{}};
  PyType_Spec spec{"dpex._runtime.Dispatcher", sizeof(Dispatcher), 0,
                   Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC |
                       Py_TPFLAGS_HAVE_VECTORCALL,
                   slots.data()};
  py::object type = checked(PyType_FromSpec(&spec));
  type.attr("_describe_call") = py::cpp_function(
      [type = py::handle(type)](py::handle self, const py::tuple &positional,
                                const py::dict &keywords) {
        if (!py::isinstance(self, type))
          throw py::type_error("_describe_call needs a Dispatcher");
        py::tuple names(keywords);
        py::tuple values(keywords.attr("values")());
        return describeCall(Arguments(self, stateOf(self).function,
                                      {itemsOf(positional), itemsOf(values), names.ptr()}));
      },
      py::name("_describe_call"), py::is_method(type), py::arg("args"), py::arg("kwargs"));
  module.attr("Dispatcher") = type;
  module.def("divert_calls", divertCalls, py::arg("find"));
}

} // namespace dpex::bindings
