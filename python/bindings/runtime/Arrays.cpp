#include "Arrays.h"

#include "Errors.h"
#include "Transfers.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

namespace dpex::bindings {
namespace {

using runtime::Device;

// Each call makes an owner for each result, so this type does without pybind11's bookkeeping.
struct Owner {
  PyObject header;
  runtime::Block *block;
};

PyTypeObject *ownerType = nullptr;
PyTypeObject *deviceArrayType = nullptr;

void destroyOwner(PyObject *self) {
  runtime::BlockReleaser()(reinterpret_cast<Owner *>(self)->block);
  PyObject_Free(self);
  Py_DECREF(ownerType);
}

/// NumPy lets an array become writable again only if its owner exports a writable buffer.
int exportOwner(PyObject *self, Py_buffer *view, int flags) {
  const runtime::Block &block = *reinterpret_cast<Owner *>(self)->block;
  return PyBuffer_FillInfo(view, self, block.data, static_cast<Py_ssize_t>(block.bytes), 0, flags);
}

PyTypeObject *makeOwnerType() {
  std::array<PyType_Slot, 3> slots{{{Py_tp_dealloc, reinterpret_cast<void *>(destroyOwner)},
                                    {Py_bf_getbuffer, reinterpret_cast<void *>(exportOwner)},
                                    {}}};
  PyType_Spec spec{"dpex._runtime.Memory", sizeof(Owner), 0,
                   Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots.data()};
  return reinterpret_cast<PyTypeObject *>(checked(PyType_FromSpec(&spec)).release().ptr());
}

py::object convertToNumPy(const DeviceArray &self, const py::object &dtype,
                          const py::object &copy) {
  if (!copy.is_none() && !py::bool_(copy))
    throw py::value_error("a dpex.ndarray cannot become a NumPy array without a copy");
  py::object array = toHost(self);
  // The caller may take it for a view, and then a write would be lost.
  if (copy.is_none() && !self.isScalar)
    PyArray_CLEARFLAGS(asArray(array), NPY_ARRAY_WRITEABLE);
  return dtype.is_none() ? array : array.attr("astype")(dtype, py::arg("copy") = false);
}

py::object makeUncheckedView(const DeviceArray &self, py::handle dtype, const py::tuple &shape,
                             const py::tuple &strides, intptr_t address, bool writable) {
  if (!PyArray_DescrCheck(dtype.ptr()) || shape.size() != strides.size())
    throw py::type_error("a view needs a dtype, and a stride for each axis");
  std::vector<npy_intp> extents;
  std::vector<npy_intp> steps;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    extents.push_back(shape[axis].cast<npy_intp>());
    steps.push_back(strides[axis].cast<npy_intp>());
  }
  ArrayLayout layout{dtype, reinterpret_cast<void *>(address), extents, steps.data(),
                     writable ? NPY_ARRAY_WRITEABLE : 0};
  return makeDeviceArray(makeArray(layout, self.layout), *self.device);
}

/// As in NumPy, an empty axis does not excuse the others.
uint64_t countBytes(py::handle dtype, std::span<const npy_intp> extents) {
  npy_intp bytes = PyDataType_ELSIZE(asDtype(dtype));
  for (npy_intp extent : extents) {
    if (extent < 0)
      throw py::value_error("negative dimensions are not allowed");
    if (extent != 0 && __builtin_mul_overflow(bytes, extent, &bytes))
      throw py::value_error("array is too big: its size in bytes does not fit in 63 bits");
  }
  return std::ranges::count(extents, 0) != 0 ? 0 : bytes;
}

py::object allocateDeviceArray(Device &device, py::handle dtype, const py::tuple &shape) {
  if (!PyArray_DescrCheck(dtype.ptr()) || !isSupportedType(asDtype(dtype)->type_num))
    throw py::type_error(py::str("a device array cannot hold {}").format(dtype));
  std::vector<npy_intp> extents;
  for (py::handle extent : shape)
    extents.push_back(extent.cast<npy_intp>());
  return makeDeviceArray(allocateArray(device, dtype, extents), device);
}

} // namespace

bool isSupportedType(int typeNumber) {
  return PyTypeNum_ISNUMBER(typeNumber) && typeNumber != NPY_LONGDOUBLE &&
         typeNumber != NPY_CLONGDOUBLE;
}

const DeviceArray *asDeviceArray(py::handle object) {
  if (!Py_IS_TYPE(object.ptr(), deviceArrayType))
    return nullptr;
  return &object.cast<const DeviceArray &>();
}

py::object makeDeviceArray(py::object layout, Device &device) {
  return py::cast(DeviceArray{std::move(layout), &device});
}

py::object makeDeviceScalar(py::object layout, Device &device) {
  return py::cast(DeviceArray{.layout = std::move(layout), .device = &device, .isScalar = true});
}

py::object makeDeviceView(py::object layout, py::handle viewed) {
  const auto &array = viewed.cast<const DeviceArray &>();
  return py::cast(DeviceArray{.layout = std::move(layout),
                              .device = array.device,
                              .base = array.base ? array.base : share(viewed)});
}

py::object makeOwner(runtime::OwnedBlock block) {
  py::object owner = checked(PyObject_New(Owner, ownerType));
  reinterpret_cast<Owner *>(owner.ptr())->block = block.release();
  return owner;
}

py::object makeArray(const ArrayLayout &layout, py::handle owner) {
  // NumPy steals both references, even when it fails.
  py::object array = checked(PyArray_NewFromDescr(
      &PyArray_Type, asDtype(layout.dtype.inc_ref()), static_cast<int>(layout.extents.size()),
      layout.extents.data(), layout.strides, layout.data, layout.flags, nullptr));
  checkStatus(PyArray_SetBaseObject(asArray(array), owner.inc_ref().ptr()));
  return array;
}

py::object allocateArray(Device &device, py::handle dtype, std::span<const npy_intp> extents,
                         bool fortranOrder) {
  runtime::OwnedBlock block =
      device.pool().allocate(countBytes(dtype, extents), runtime::FirstUse::Host);
  ArrayLayout layout{.dtype = dtype, .data = block->data, .extents = extents};
  if (fortranOrder)
    layout.flags |= NPY_ARRAY_F_CONTIGUOUS;
  return makeArray(layout, makeOwner(std::move(block)));
}

void bindArrays(py::module_ &module) {
  ownerType = makeOwnerType();

  py::class_<DeviceArray> type(module, "ndarray", py::is_final(), R"(An array in a device's memory.

`dpex.asarray`, `dpex.numpy` and compiled functions make these. They have NumPy's
operators, methods and indexing, which run on the device. Anything that reads one
from the host waits for the device, and counts as a transfer.)");
  deviceArrayType = reinterpret_cast<PyTypeObject *>(type.ptr());

  for (const char *name :
       {"shape", "strides", "dtype", "ndim", "size", "itemsize", "nbytes", "flags"})
    type.def_property_readonly(
        name, [name](const DeviceArray &self) -> py::object { return self.layout.attr(name); },
        "As for a NumPy array.");
  for (const char *name : {"__bool__", "__int__", "__index__", "__float__", "__complex__", "item"})
    type.def(name, [name](const DeviceArray &self, const py::args &arguments) {
      return toHost(self).attr(name)(*arguments);
    });
  type.def_readonly("device", &DeviceArray::device, "The device that holds the elements.")
      .def_property_readonly(
          "base", [](const DeviceArray &self) { return self.base ? self.base : py::none(); },
          "The array that this is a view of, or None.")
      .def_readwrite("_is_scalar", &DeviceArray::isScalar)
      .def("__len__", [](const DeviceArray &self) { return py::len(self.layout); })
      .def("__array__", convertToNumPy, py::arg("dtype") = py::none(),
           py::arg("copy") = py::none());
  type.def("_view", makeUncheckedView).def("_locate", [](const DeviceArray &self) -> py::object {
    return self.layout.attr("__array_interface__")["data"];
  });
  type.attr("__module__") = "dpex";

  module.def("allocate", allocateDeviceArray);
  module.def("to_device", toDevice, py::arg("array"), py::arg("device"));
  module.def("to_host", toHost, py::arg("array"));
}

} // namespace dpex::bindings
