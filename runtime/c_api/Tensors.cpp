#include "c_api/Tensors.h"

#include "dpex/runtime/Cuda.h"
#include "dpex/runtime/Registry.h"
#include "dpex/runtime/Settings.h"
#include "dpex/runtime/Transfer.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <format>
#include <mutex>

namespace dpex::runtime::c_api {
namespace {

using Layout = ValueType::Layout;

constexpr std::array<std::pair<char, uint8_t>, 5> typeCodes{
    {{'i', kDLInt}, {'u', kDLUInt}, {'f', kDLFloat}, {'c', kDLComplex}, {'b', kDLBool}}};

std::mutex devicesMutex;
/// Those that have been given a DLDevice, whose `device_id` is the position here.
std::vector<Device *> &identifiedDevices() {
  static auto &devices = *new std::vector<Device *>;
  return devices;
}

Device *findDevice(DLDevice where, const std::string &subject) {
  if (where.device_type == kDLCPU)
    return nullptr;
  if (where.device_type == kDLCUDA)
    return &cudaDevice(where.device_id);
  std::scoped_lock lock(devicesMutex);
  if (where.device_type != kDLExtDev || where.device_id < 0 ||
      where.device_id >= std::ssize(identifiedDevices()))
    throw BadArgument(subject +
                      " is not on kDLCPU, on kDLCUDA or on a device that dpex_device gave");
  return identifiedDevices()[where.device_id];
}

const ElementType *findElement(DLDataType dtype, const std::string &subject) {
  const auto *code = std::ranges::find(typeCodes, dtype.code, &std::pair<char, uint8_t>::second);
  if (code != typeCodes.end() && dtype.lanes == 1 && dtype.bits % 8 == 0)
    if (const ElementType *element = ElementType::find(code->first, dtype.bits / 8))
      return element;
  throw BadArgument(std::format("{} has a dtype that is not supported: code {}, {} bits, {} lanes",
                                subject, dtype.code, dtype.bits, dtype.lanes));
}

/// All but where its elements are.
View describe(DLDevice where, DLDataType dtype, int32_t rank, const int64_t *shape,
              const std::string &subject) {
  if (rank < 0 || (rank > 0 && !shape))
    throw BadArgument(subject + " has no shape");
  const ElementType *element = findElement(dtype, subject);
  std::vector<int64_t> extents(shape, shape + rank);
  int64_t bytes = element->bytes;
  for (int64_t extent : extents)
    if (extent < 0 || __builtin_mul_overflow(bytes, std::max<int64_t>(extent, 1), &bytes))
      throw BadArgument(std::format("{} has an impossible extent, {}", subject, extent));
  return View::dense(nullptr, element, std::move(extents), Layout::C, findDevice(where, subject));
}

/// No stride is too large for an axis of one element, where it is never used.
void requireAddressable(const View &view, const std::string &subject) {
  int64_t spanned = view.element->bytes;
  for (size_t axis = 0; axis < view.shape.size(); ++axis) {
    int64_t stride = view.strides[axis], step = (view.shape[axis] - 1) * view.element->bytes;
    int64_t reach = 0;
    if (__builtin_mul_overflow(stride, stride < 0 ? -step : step, &reach) ||
        __builtin_add_overflow(spanned, reach, &spanned))
      throw BadArgument(std::format("{} has an impossible stride, {}", subject, stride));
  }
}

size_t spannedBytes(const View &view) {
  auto [low, high] = view.byteRange();
  return high - low;
}

/// A copy in host memory of all the bytes that a view spans.
struct Staged {
  explicit Staged(const View &original) : bytes(spannedBytes(original)), view(original) {
    char *low = original.byteRange().first;
    if (original.device)
      readMemory(*original.device, bytes.data(), low, bytes.size());
    else
      std::memcpy(bytes.data(), low, bytes.size());
    view.data = bytes.data() + (original.data - low);
  }

  std::vector<char> bytes;
  View view;
};

void copyElements(const View &to, const View &from, size_t axis, char *target, const char *origin) {
  int bytes = to.element->bytes;
  if (axis == to.shape.size()) {
    std::memcpy(target, origin, bytes);
    return;
  }
  for (int64_t k = 0; k < to.shape[axis]; ++k)
    copyElements(to, from, axis + 1, target + (k * to.strides[axis] * bytes),
                 origin + (k * from.strides[axis] * bytes));
}

} // namespace

View View::of(const DLTensor *tensor, const std::string &subject) {
  if (!tensor)
    throw BadArgument(subject + " is null");
  View view = describe(tensor->device, tensor->dtype, tensor->ndim, tensor->shape, subject);
  if (tensor->strides && !view.isEmpty()) {
    view.strides.assign(tensor->strides, tensor->strides + tensor->ndim);
    requireAddressable(view, subject);
  }
  if (!tensor->data && !view.isEmpty())
    throw BadArgument(subject + " has no data");
  uintptr_t address = reinterpret_cast<uintptr_t>(tensor->data) + tensor->byte_offset;
  if (address % (view.element->bytes / (view.element->kind == 'c' ? 2 : 1)) != 0)
    throw BadArgument(subject + " is not aligned for its dtype");
  view.data = reinterpret_cast<char *>(address);
  // A kernel that is given any other address would poison the context.
  if (tensor->device.device_type == kDLCUDA && !view.isEmpty() &&
      cudaOrdinalOf(view.data) != tensor->device.device_id)
    throw BadArgument(std::format("{} is not in the memory of CUDA device {}", subject,
                                  tensor->device.device_id));
  return view;
}

View View::dense(void *data, const ElementType *element, std::vector<int64_t> shape, Layout layout,
                 Device *device) {
  std::vector<int64_t> strides(shape.size());
  int64_t stride = 1;
  for (size_t k = 0; k < shape.size(); ++k) {
    size_t axis = layout == Layout::F ? k : shape.size() - 1 - k;
    strides[axis] = stride;
    stride *= shape[axis];
  }
  return {static_cast<char *>(data), element, std::move(shape), std::move(strides), device};
}

bool View::isEmpty() const { return std::ranges::count(shape, 0) != 0; }

bool View::isDense(Layout layout) const {
  int64_t stride = 1;
  for (size_t k = 0; k < shape.size(); ++k) {
    size_t axis = layout == Layout::F ? k : shape.size() - 1 - k;
    if (shape[axis] != 1 && strides[axis] != stride)
      return isEmpty();
    stride *= shape[axis];
  }
  return true;
}

bool View::overlapsItself() const {
  if (isDense(Layout::C))
    return false;
  std::vector<std::pair<int64_t, int64_t>> axes;
  for (size_t axis = 0; axis < shape.size(); ++axis)
    if (shape[axis] > 1)
      axes.emplace_back(std::abs(strides[axis]), shape[axis]);
  std::ranges::sort(axes);
  int64_t covered = 1;
  for (auto [stride, extent] : axes) {
    if (stride < covered)
      return true;
    covered += stride * (extent - 1);
  }
  return false;
}

std::pair<char *, char *> View::byteRange() const {
  if (isEmpty())
    return {data, data};
  char *low = data, *high = data + element->bytes;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    int64_t reach = strides[axis] * (shape[axis] - 1) * element->bytes;
    (reach < 0 ? low : high) += reach;
  }
  return {low, high};
}

bool View::overlaps(const View &other) const {
  auto [low, high] = byteRange();
  auto [otherLow, otherHigh] = other.byteRange();
  return std::max(low, otherLow) < std::min(high, otherHigh);
}

ValueType View::type() const {
  Layout layout = isDense(Layout::C) ? Layout::C : isDense(Layout::F) ? Layout::F : Layout::Any;
  return {element, static_cast<int>(shape.size()), layout};
}

OwnedTensor makeTensor(View view, std::shared_ptr<Block> owner) {
  struct Holder {
    DLManagedTensor tensor;
    View view;
    std::shared_ptr<Block> owner;
  };
  auto holder = std::make_unique<Holder>(DLManagedTensor{}, std::move(view), std::move(owner));
  View &held = holder->view;
  uint8_t code =
      std::ranges::find(typeCodes, held.element->kind, &std::pair<char, uint8_t>::first)->second;
  holder->tensor = {
      .dl_tensor = {.data = held.data,
                    .device = identify(held.device),
                    .ndim = static_cast<int32_t>(held.shape.size()),
                    .dtype = {code, static_cast<uint8_t>(held.element->bytes * 8), 1},
                    .shape = held.shape.data(),
                    .strides = held.strides.data(),
                    .byte_offset = 0},
      .manager_ctx = holder.get(),
      .deleter = [](DLManagedTensor *self) { delete static_cast<Holder *>(self->manager_ctx); }};
  return OwnedTensor(&holder.release()->tensor);
}

OwnedTensor allocateTensor(DLDevice where, DLDataType dtype, int32_t rank, const int64_t *shape) {
  View view = describe(where, dtype, rank, shape, "the tensor");
  uint64_t bytes = view.element->bytes;
  for (int64_t extent : view.shape)
    bytes *= extent;
  Device &device = view.device ? *view.device : selectDevice("host");
  std::shared_ptr<Block> block = device.pool().allocate(bytes, FirstUse::Host);
  view.data = static_cast<char *>(block->data);
  return makeTensor(std::move(view), std::move(block));
}

void copyTensor(const View &destination, const View &source) {
  if (destination.element != source.element || destination.shape != source.shape)
    throw BadArgument("the destination and the source differ in shape or dtype");
  if (source.isEmpty())
    return;
  if (destination.isDense(Layout::C) && source.isDense(Layout::C) &&
      !(destination.device && source.device) && !destination.overlaps(source)) {
    size_t bytes = spannedBytes(source);
    if (destination.device)
      writeMemory(*destination.device, destination.data, source.data, bytes);
    else if (source.device)
      readMemory(*source.device, destination.data, source.data, bytes);
    else
      std::memcpy(destination.data, source.data, bytes);
    return;
  }
  Staged from(source);
  if (!destination.device)
    return copyElements(destination, from.view, 0, destination.data, from.view.data);
  Staged to(destination);
  copyElements(to.view, from.view, 0, to.view.data, from.view.data);
  writeMemory(*destination.device, destination.byteRange().first, to.bytes.data(), to.bytes.size());
}

DLDevice identify(Device *device) {
  if (!device)
    return {kDLCPU, 0};
  if (device->info().ordinal >= 0)
    return {kDLCUDA, device->info().ordinal};
  std::scoped_lock lock(devicesMutex);
  std::vector<Device *> &devices = identifiedDevices();
  auto position = std::ranges::find(devices, device) - devices.begin();
  if (position == std::ssize(devices))
    devices.push_back(device);
  return {kDLExtDev, static_cast<int32_t>(position)};
}

Device &deviceForHostMemory() {
  Device &device = defaultDevice();
  return device.info().hostAccessible ? device : selectDevice("cpu");
}

} // namespace dpex::runtime::c_api
