// Checks that what a function read from outside itself is still the same.
#ifndef DPEX_BINDINGS_RUNTIME_GUARDS_H
#define DPEX_BINDINGS_RUNTIME_GUARDS_H

#include "Arguments.h"
#include "Support.h"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace dpex::bindings {

/// Whether code compiled for one value is right for the other. Immutable values are compared by
/// type and content, numbers bit for bit, and all else by identity.
bool isSameValue(py::handle first, py::handle second);

/// Keeps objects alive for those who hold plain handles, and is the one thing that the garbage
/// collector needs to be shown.
class References {
public:
  py::handle keep(py::handle object) {
    list.append(object);
    return object;
  }
  int traverse(visitproc visit, void *context) const { return visit(list.ptr(), context); }

private:
  py::list list;
};

/// A place to read a value from.
class Source {
public:
  /// Reads (kind, holder, key) from the start of the tuple.
  Source(const py::tuple &description, References &references);

  /// Null if there is nothing there.
  py::object fetch(const Arguments &arguments) const;
  /// Whether the holder is one of the call's objects.
  bool isRelative() const { return !holder; }
  /// Whether each fetch may make a new value.
  bool isComputed() const { return access == Access::Call; }
  /// How a message refers to the value.
  std::string name() const;
  std::string nameAsCapture() const;

private:
  friend class Guard;
  enum class Access : uint8_t {
    Item,
    Absent,
    Attribute,
    Cell,
    Length,
    Keys,
    Leaf,
    Itself,
    Stored,
    Missing,
    Own,
    Unshadowed,
    Inherited,
    Call,
    Address
  };

  PyObject *read(PyObject *from) const;

  Access access = Access::Item;
  py::handle holder; ///< Null if `number` stands for it.
  size_t number = 0; ///< Of an object, or of a leaf.
  py::handle key;
};

class Guard {
public:
  /// From (kind, holder, key, expected).
  Guard(const py::tuple &description, References &references);

  bool holds(const Arguments &arguments) const;
  const Source &place() const { return source; }

private:
  Source source;
  py::handle expected;
};

/// The objects that code reads from. It is right for any others of the same classes, provided that
/// the same ones among them are identical.
class ObjectPlan {
public:
  /// From (kind, holder, key, class, first) for each.
  ObjectPlan(const py::iterable &descriptions, References &references);

  bool isEmpty() const { return steps.empty(); }
  /// Fills the arguments' objects. False if they are not what the code was compiled for.
  bool fetch(Arguments &arguments) const;
  /// The place of a fetched object that now has another, or null.
  const Source *findReplaced(const Arguments &arguments) const;

private:
  struct Step {
    Source source;
    py::handle type;
    std::optional<size_t> first; ///< The first that is the same object, if identity matters.
  };

  bool areDistinct(Arguments &arguments) const;

  std::vector<Step> steps;
  std::vector<size_t> distinct;
};

} // namespace dpex::bindings

#endif
