// Compiled code, the conditions under which it is right, and how to run it.
#ifndef DPEX_BINDINGS_RUNTIME_SPECIALIZATION_H
#define DPEX_BINDINGS_RUNTIME_SPECIALIZATION_H

#include "Arguments.h"
#include "Guards.h"
#include "LoadedModule.h"
#include "Results.h"

#include <string>
#include <vector>

namespace dpex::bindings {

class Specialization {
public:
  Specialization(py::handle module, const py::iterable &pinned, const py::iterable &objects,
                 const py::iterable &guards, const py::iterable &captures,
                 const py::iterable &written, py::handle result, bool mayFail);

  /// Only those that are the same for all calls.
  bool guardsHold(const Arguments &arguments) const;
  /// Fills the arguments' objects, and checks the guards on them.
  bool fetchObjects(Arguments &arguments) const;
  /// Null stands for no queue.
  bool suitsQueue(py::handle other) const { return !queue || !other || queue.equal(other); }
  /// Appends the captured values. False if one is no longer what the code was compiled for.
  bool fetchCaptures(Arguments &arguments) const;
  /// The captures must have been fetched into the arguments' leaves.
  py::object run(Arguments &arguments) const;

  const std::vector<size_t> &pinnedLeaves() const { return pinned; }
  const std::vector<size_t> &writtenLeaves() const { return written; }
  int traverse(visitproc visit, void *context) const { return references.traverse(visit, context); }

private:
  struct Capture {
    Source source;
    Token token;
    std::string path; ///< As in `self.x`. Empty unless it starts at an argument.

    std::string name() const { return path.empty() ? source.nameAsCapture() : "`" + path + "`"; }
  };

  void checkPlacementOfCaptures(const Arguments &arguments) const;
  /// Names something that is no longer what a running call read when it began, or gives nothing.
  std::string findChange(const Arguments &arguments) const;

  References references;
  LoadedModule *module;
  std::vector<size_t> pinned;
  std::vector<size_t> written;
  ObjectPlan objects;
  std::vector<Guard> guards;
  std::vector<Guard> guardsOnObjects;
  /// The one SYCL queue that the code is right for, if any. Calls without arrays go there.
  py::handle queue;
  std::vector<Capture> captures;
  ResultPlan result;
  bool mayFail;
};

void bindSpecialization(py::module_ &module);

} // namespace dpex::bindings

#endif
