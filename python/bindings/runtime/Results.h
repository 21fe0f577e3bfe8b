// Builds a call's Python result from the slots that compiled code filled.
#ifndef DPEX_BINDINGS_RUNTIME_RESULTS_H
#define DPEX_BINDINGS_RUNTIME_RESULTS_H

#include "Arguments.h"
#include "Guards.h"
#include "dpex/runtime/Call.h"

#include <vector>

namespace dpex::bindings {

/// What compiled code gets for an array argument.
struct ArgumentBuffer : runtime::Buffer {
  explicit ArgumentBuffer(const Leaf &leaf) : Buffer(PyArray_DATA(leaf.array)), leaf(&leaf) {}

  const Leaf *leaf;
};

struct ResultNode {
  enum class Form : uint8_t { Constant, Argument, Scalar, Array, Tuple, List, Call, Same };

  Form form = Form::Constant;
  py::handle object; ///< The constant, the callable, or the dtype of a scalar or an array.
  size_t number = 0; ///< The leaf, the rank, or the earlier array.
  bool isPythonScalar = false;
  bool mayBeArgument = false;
  std::vector<ResultNode> children;
};

class ResultPlan {
public:
  /// From the tree of tuples that `Specialization` documents.
  ResultPlan(py::handle tree, References &references) { root = parse(tree, references); }

  size_t slotCount() const { return slots; }
  py::object build(const DpexSlot *results, Arguments &arguments, runtime::Call &call) const;

private:
  ResultNode parse(py::handle tree, References &references);

  ResultNode root;
  size_t slots = 0;
  size_t arrays = 0;
};

} // namespace dpex::bindings

#endif
