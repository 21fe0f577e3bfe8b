// Builds a call's Python result from the slots that compiled code filled.
#ifndef DPEX_BINDINGS_RUNTIME_RESULTS_H
#define DPEX_BINDINGS_RUNTIME_RESULTS_H

#include "Arguments.h"
#include "Guards.h"
#include "dpex/runtime/Call.h"

#include <optional>
#include <vector>

namespace dpex::bindings {

/// What compiled code gets for an array argument.
struct ArgumentBuffer : runtime::Buffer {
  explicit ArgumentBuffer(const Leaf &leaf) : Buffer(PyArray_DATA(leaf.array)), leaf(&leaf) {}

  const Leaf *leaf;
};

struct ResultNode {
  enum class Form : uint8_t {
    Constant,
    Argument,
    Scalar,
    Array,
    Tuple,
    List,
    Call,
    Same,
    Object,
    Number,
    Keep,
    Kept
  };

  Form form = Form::Constant;
  py::handle object; ///< The constant, the callable, or the dtype of a scalar or an array.
  size_t number = 0; ///< The leaf, the object, the rank, or the earlier array or value.
  bool isPythonScalar = false;
  bool mayBeArgument = false;
  // For a call on a SYCL queue, where they are not the call's own.
  std::optional<runtime::UsmKind> usmKind;
  py::handle queue;
  std::vector<ResultNode> children;
};

class ResultPlan {
public:
  /// From the tree of tuples that `Specialization` documents.
  ResultPlan(py::handle tree, References &references) { root = parse(tree, references); }

  size_t slotCount() const { return slots; }
  /// The kind of SYCL's memory for the call to allocate: that of the first array in the result.
  runtime::UsmKind usmKind(runtime::UsmKind ofArguments) const {
    return arrays != 0 ? firstArrayKind.value_or(ofArguments) : runtime::UsmKind::Device;
  }
  py::object build(const DpexSlot *results, Arguments &arguments, runtime::Call &call) const;

private:
  ResultNode parse(py::handle tree, References &references);

  ResultNode root;
  size_t slots = 0;
  size_t arrays = 0;
  std::optional<runtime::UsmKind> firstArrayKind;
};

} // namespace dpex::bindings

#endif
