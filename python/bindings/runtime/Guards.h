// Checks that what a function read from outside itself is still the same.
#ifndef DPEX_BINDINGS_RUNTIME_GUARDS_H
#define DPEX_BINDINGS_RUNTIME_GUARDS_H

#include "Support.h"

#include <cstdint>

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
  py::object fetch() const;
  /// How a message refers to the value.
  std::string name() const;

private:
  friend class Guard;
  enum class Access : uint8_t { Item, Absent, Attribute, Cell, Length, Keys };

  PyObject *read() const;

  Access access = Access::Item;
  py::handle holder;
  py::handle key;
};

class Guard {
public:
  /// From (kind, holder, key, expected).
  Guard(const py::tuple &description, References &references);

  bool holds() const;

private:
  Source source;
  py::handle expected;
};

} // namespace dpex::bindings

#endif
