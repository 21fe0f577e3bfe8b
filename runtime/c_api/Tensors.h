// DLPack's tensors, as the C API takes and gives them.
#ifndef DPEX_RUNTIME_C_API_TENSORS_H
#define DPEX_RUNTIME_C_API_TENSORS_H

#include "dpex/dpex.h"
#include "dpex/runtime/Device.h"
#include "dpex/runtime/Prototype.h"

#include <memory>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace dpex::runtime::c_api {

class BadArgument : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// A DLTensor that has been checked.
struct View {
  char *data = nullptr;
  const ElementType *element = nullptr;
  std::vector<int64_t> shape;
  std::vector<int64_t> strides;
  Device *device = nullptr; ///< Null for kDLCPU.

  /// `subject` names it in a BadArgument.
  static View of(const DLTensor *tensor, const std::string &subject);
  static View dense(void *data, const ElementType *element, std::vector<int64_t> shape,
                    ValueType::Layout layout, Device *device);

  bool isEmpty() const;
  bool isDense(ValueType::Layout layout) const;
  bool overlapsItself() const;
  bool overlaps(const View &other) const;
  /// From its lowest byte to just past its highest.
  std::pair<char *, char *> byteRange() const;
  /// With the layout that it has.
  ValueType type() const;
};

struct DeleteTensor {
  void operator()(DLManagedTensor *tensor) const { tensor->deleter(tensor); }
};
using OwnedTensor = std::unique_ptr<DLManagedTensor, DeleteTensor>;

/// The tensor keeps `owner`, which may be null.
OwnedTensor makeTensor(View view, std::shared_ptr<Block> owner);
OwnedTensor allocateTensor(DLDevice where, DLDataType dtype, int32_t rank, const int64_t *shape);
void copyTensor(const View &destination, const View &source);

DLDevice identify(Device *device);
/// The one that works on kDLCPU's memory in place.
Device &deviceForHostMemory();

} // namespace dpex::runtime::c_api

#endif
