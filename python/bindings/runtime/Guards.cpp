#include "Guards.h"

#include "Usm.h"

#include <algorithm>
#include <array>
#include <bit>
#include <memory_resource>
#include <string_view>
#include <utility>

namespace dpex::bindings {
namespace {

bool haveSameBits(double first, double second) {
  return std::bit_cast<uint64_t>(first) == std::bit_cast<uint64_t>(second);
}

bool haveSameItems(PyObject *first, PyObject *second) {
  if (PyTuple_GET_SIZE(first) != PyTuple_GET_SIZE(second))
    return false;
  for (Py_ssize_t k = 0; k < PyTuple_GET_SIZE(first); ++k)
    if (!isSameValue(PyTuple_GET_ITEM(first, k), PyTuple_GET_ITEM(second, k)))
      return false;
  return true;
}

/// Equality will not do: slice(1) equals slice(1.0), and all empty ranges are equal.
bool haveSameBounds(py::handle first, py::handle second) {
  return std::ranges::all_of(std::array{"start", "stop", "step"}, [&](const char *name) {
    return isSameValue(first.attr(name), second.attr(name));
  });
}

bool isComparedByEquality(PyObject *value) {
  // Each look-up of a method makes a new object. Those are equal if bound to the same one.
  return PyLong_CheckExact(value) || PyUnicode_CheckExact(value) || PyBytes_CheckExact(value) ||
         PyArray_DescrCheck(value) || PyMethod_Check(value) || PyCFunction_Check(value);
}

/// A new reference to what an object's own dict has, or null.
PyObject *readOwnAttribute(PyObject *object, PyObject *name) {
  py::object dict = checked(PyObject_GenericGetDict(object, nullptr));
  return Py_XNewRef(PyDict_GetItemWithError(dict.ptr(), name));
}

} // namespace

bool isSameValue(py::handle first, py::handle second) {
  PyObject *left = first.ptr();
  PyObject *right = second.ptr();
  if (left == right)
    return true;
  if (Py_TYPE(left) != Py_TYPE(right))
    return false;
  if (isComparedByEquality(left))
    return first.equal(second);
  if (PyFloat_CheckExact(left))
    return haveSameBits(PyFloat_AS_DOUBLE(left), PyFloat_AS_DOUBLE(right));
  if (PyComplex_CheckExact(left))
    return haveSameBits(PyComplex_RealAsDouble(left), PyComplex_RealAsDouble(right)) &&
           haveSameBits(PyComplex_ImagAsDouble(left), PyComplex_ImagAsDouble(right));
  if (PyArray_IsScalar(left, Number))
    return first.attr("tobytes")().equal(second.attr("tobytes")());
  if (PyTuple_Check(left))
    return haveSameItems(left, right);
  if (PySlice_Check(left) || PyRange_Check(left))
    return haveSameBounds(first, second);
  return isSyclHandle(first) && first.equal(second);
}

Source::Source(const py::tuple &description, References &references)
    : key(references.keep(description[2])) {
  if (PyLong_CheckExact(description[1].ptr()))
    number = description[1].cast<size_t>();
  else
    holder = references.keep(description[1]);
  constexpr std::array<std::string_view, 15> names{
      "item",   "absent",  "attribute", "cell",       "length",    "keys", "leaf",   "itself",
      "stored", "missing", "own",       "unshadowed", "inherited", "call", "address"};
  auto kind = description[0].cast<std::string>();
  const auto *found = std::ranges::find(names, kind);
  if (found == names.end())
    throw py::value_error("'" + kind + "' is no kind of guard or capture");
  access = static_cast<Access>(found - names.begin());
}

/// A new reference. A missing value is null, with or without an exception.
PyObject *Source::read(PyObject *from) const {
  switch (access) {
  case Access::Item:
  case Access::Absent:
    if (PyDict_CheckExact(from))
      return Py_XNewRef(PyDict_GetItemWithError(from, key.ptr()));
    return PyObject_GetItem(from, key.ptr());
  case Access::Attribute:
    return PyObject_GetAttr(from, key.ptr());
  case Access::Cell:
    return PyCell_Get(from);
  case Access::Keys:
    return PySequence_Tuple(from);
  case Access::Leaf:
  case Access::Itself:
    return Py_NewRef(from);
  case Access::Stored:
  case Access::Missing:
    return PyObject_GenericGetAttr(from, key.ptr());
  case Access::Own:
  case Access::Unshadowed:
    return readOwnAttribute(from, key.ptr());
  case Access::Inherited: {
    PyObject *found = _PyType_Lookup(reinterpret_cast<PyTypeObject *>(from), key.ptr());
    return Py_NewRef(found ? found : Py_NotImplemented);
  }
  case Access::Call:
    return PyObject_CallOneArg(key.ptr(), from);
  case Access::Address:
    return PyLong_FromVoidPtr(from);
  case Access::Length:
    if (Py_ssize_t length = PyObject_Length(from); length >= 0)
      return PyLong_FromSsize_t(length);
    break;
  }
  return nullptr;
}

py::object Source::fetch(const Arguments &arguments) const {
  py::handle from = holder;
  if (!from)
    from =
        access == Access::Leaf ? arguments.leaves.at(number).value : arguments.objects.at(number);
  PyObject *value = read(from.ptr());
  if (!value && PyErr_Occurred()) {
    // Tracing again will meet an ordinary error and report it with its line.
    if (!PyErr_ExceptionMatches(PyExc_Exception))
      throw py::error_already_set();
    PyErr_Clear();
  }
  return py::reinterpret_steal<py::object>(value);
}

std::string Source::name() const {
  return PyUnicode_Check(key.ptr()) ? "`" + key.cast<std::string>() + "`" : "a value";
}

std::string Source::nameAsCapture() const {
  return PyUnicode_Check(key.ptr()) ? "the captured " + name() : "a captured value";
}

Guard::Guard(const py::tuple &description, References &references)
    : source(description, references), expected(references.keep(description[3])) {}

bool Guard::holds(const Arguments &arguments) const {
  using enum Source::Access;
  py::object value = source.fetch(arguments);
  if (source.access == Absent || source.access == Missing || source.access == Unshadowed)
    return !value;
  return value && isSameValue(value, expected);
}

ObjectPlan::ObjectPlan(const py::iterable &descriptions, References &references) {
  for (py::handle description : descriptions) {
    py::tuple fields = share(description);
    Step step{Source(fields, references), references.keep(fields[3]), std::nullopt};
    if (!fields[4].is_none())
      step.first = fields[4].cast<size_t>();
    if (step.first == steps.size())
      distinct.push_back(steps.size());
    steps.push_back(step);
  }
}

bool ObjectPlan::fetch(Arguments &arguments) const {
  std::pmr::vector<py::object> &objects = arguments.objects;
  objects.clear();
  objects.reserve(steps.size());
  for (const Step &step : steps) {
    py::handle object = objects.emplace_back(step.source.fetch(arguments));
    if (!object || !py::type::handle_of(object).is(step.type) ||
        (step.first && !object.is(objects.at(*step.first))))
      return false;
  }
  return distinct.size() < 2 || areDistinct(arguments);
}

bool ObjectPlan::areDistinct(Arguments &arguments) const {
  std::pmr::vector<PyObject *> addresses(distinct.size(), arguments.memory());
  std::ranges::transform(distinct, addresses.begin(),
                         [&](size_t number) { return arguments.objects[number].ptr(); });
  std::ranges::sort(addresses);
  return std::ranges::adjacent_find(addresses) == addresses.end();
}

const Source *ObjectPlan::findReplaced(const Arguments &arguments) const {
  for (size_t k = 0; k < steps.size(); ++k) {
    py::object now = steps[k].source.fetch(arguments);
    if (!now || !isSameValue(now, arguments.objects[k]))
      return &steps[k].source;
  }
  return nullptr;
}

} // namespace dpex::bindings
