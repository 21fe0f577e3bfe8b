#include "Guards.h"

#include "Usm.h"

#include <algorithm>
#include <array>
#include <bit>
#include <string_view>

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
    : holder(references.keep(description[1])), key(references.keep(description[2])) {
  constexpr std::array<std::string_view, 6> names{"item", "absent", "attribute",
                                                  "cell", "length", "keys"};
  auto kind = description[0].cast<std::string>();
  const auto *found = std::ranges::find(names, kind);
  if (found == names.end())
    throw py::value_error("'" + kind + "' is no kind of guard or capture");
  access = static_cast<Access>(found - names.begin());
}

/// A new reference. A missing value is null, with or without an exception.
PyObject *Source::read() const {
  switch (access) {
  case Access::Item:
  case Access::Absent:
    if (PyDict_CheckExact(holder.ptr()))
      return Py_XNewRef(PyDict_GetItemWithError(holder.ptr(), key.ptr()));
    return PyObject_GetItem(holder.ptr(), key.ptr());
  case Access::Attribute:
    return PyObject_GetAttr(holder.ptr(), key.ptr());
  case Access::Cell:
    return PyCell_Get(holder.ptr());
  case Access::Keys:
    return PySequence_Tuple(holder.ptr());
  case Access::Length:
    if (Py_ssize_t length = PyObject_Length(holder.ptr()); length >= 0)
      return PyLong_FromSsize_t(length);
    break;
  }
  return nullptr;
}

py::object Source::fetch() const {
  PyObject *value = read();
  if (!value && PyErr_Occurred()) {
    // Tracing again will meet an ordinary error and report it with its line.
    if (!PyErr_ExceptionMatches(PyExc_Exception))
      throw py::error_already_set();
    PyErr_Clear();
  }
  return py::reinterpret_steal<py::object>(value);
}

std::string Source::name() const {
  if (PyUnicode_Check(key.ptr()))
    return "the captured `" + key.cast<std::string>() + "`";
  return "a captured value";
}

Guard::Guard(const py::tuple &description, References &references)
    : source(description, references), expected(references.keep(description[3])) {}

bool Guard::holds() const {
  py::object value = source.fetch();
  if (source.access == Source::Access::Absent)
    return !value;
  return value && isSameValue(value, expected);
}

} // namespace dpex::bindings
