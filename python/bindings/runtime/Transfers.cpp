#include "Transfers.h"

#include "dpex/runtime/Profile.h"
#include "dpex/runtime/Registry.h"

#include <algorithm>
#include <cstdlib>
#include <utility>
#include <vector>

namespace dpex::bindings {
namespace {

using runtime::Device;

/// Copying this much takes about as long as starting a few more copies would.
constexpr npy_intp cheapBytes = 256 << 10;

void copyBytes(Device &device, void *destination, const void *source, npy_intp bytes) {
  WithoutGil scope;
  device.queue().copy(destination, source, bytes);
}

void noteTransfer(Device *source, Device *destination, PyArrayObject *array) {
  runtime::Profile::noteTransfer(
      {source, destination, static_cast<uint64_t>(PyArray_NBYTES(array))});
}

/// Reads a strided view of a device's own memory. Devices copy only whole ranges, so it takes the
/// gaps too, in pieces small enough that the gaps do not fill the host's memory.
class Gather {
public:
  Gather(PyArrayObject *destination, PyArrayObject *source, Device &device)
      : destination(destination), source(source), device(device),
        extents(extentsOf(source).begin(), extentsOf(source).end()) {}

  void run() { readPiece(PyArray_BYTES(destination), PyArray_BYTES(source)); }

private:
  /// The piece has the present `extents`.
  void readPiece(char *to, char *from) {
    npy_intp below = 0;
    npy_intp span = PyArray_ITEMSIZE(source);
    npy_intp wanted = span;
    size_t widest = 0;
    npy_intp widestStride = 0;
    for (size_t axis = 0; axis < extents.size(); ++axis) {
      npy_intp stride = stridesOf(source)[axis];
      below -= std::min<npy_intp>(stride, 0) * (extents[axis] - 1);
      span += std::abs(stride) * (extents[axis] - 1);
      wanted *= extents[axis];
      if (extents[axis] > 1 && std::abs(stride) > widestStride) {
        widest = axis;
        widestStride = std::abs(stride);
      }
    }
    if (span > cheapBytes && span / 2 > wanted)
      return readHalves(to, from, widest);

    py::object range = checked(PyArray_SimpleNew(1, &span, NPY_UINT8));
    char *onHost = PyArray_BYTES(asArray(range));
    copyBytes(device, onHost, from - below, span);
    py::object piece =
        makeArray({dtypeOf(source), onHost + below, extents, PyArray_STRIDES(source)}, range);
    py::object target = makeArray({dtypeOf(source), to, extents, PyArray_STRIDES(destination)},
                                  reinterpret_cast<PyObject *>(destination));
    checkStatus(PyArray_CopyInto(asArray(target), asArray(piece)));
  }

  void readHalves(char *to, char *from, size_t axis) {
    npy_intp whole = extents[axis];
    npy_intp half = whole / 2;
    extents[axis] = half;
    readPiece(to, from);
    extents[axis] = whole - half;
    readPiece(to + (half * stridesOf(destination)[axis]), from + (half * stridesOf(source)[axis]));
    extents[axis] = whole;
  }

  PyArrayObject *destination;
  PyArrayObject *source;
  Device &device;
  std::vector<npy_intp> extents;
};

/// Fills a contiguous array that the host can reach. It is in Fortran's order if the source is.
void download(PyArrayObject *destination, PyArrayObject *source, Device &device) {
  // An empty array counts as contiguous.
  if (PyArray_ISONESEGMENT(source))
    return copyBytes(device, PyArray_DATA(destination), PyArray_DATA(source),
                     PyArray_NBYTES(source));
  if (!device.info().hostAccessible)
    return Gather(destination, source, device).run();
  {
    WithoutGil scope;
    device.queue().wait();
  }
  checkStatus(PyArray_CopyInto(destination, source));
}

/// Contiguous, and in the machine's byte order.
py::object makeHostArrayLike(PyArrayObject *array) {
  auto make = [&] {
    return PyArray_NewLikeArray(array, NPY_ANYORDER, PyArray_DescrFromType(PyArray_TYPE(array)), 0);
  };
  PyObject *made = make();
  if (!made && PyErr_ExceptionMatches(PyExc_MemoryError) != 0) {
    PyErr_Clear();
    runtime::emptyPools();
    made = make();
  }
  return checked(made);
}

py::object download(PyArrayObject *source, Device &device) {
  py::object copy = makeHostArrayLike(source);
  download(asArray(copy), source, device);
  return copy;
}

/// Fills a contiguous array on the device from a NumPy array, whose order it has.
void upload(PyArrayObject *destination, PyArrayObject *source, Device &device) {
  if (PyArray_ISONESEGMENT(source) && PyArray_ISNOTSWAPPED(source))
    return copyBytes(device, PyArray_DATA(destination), PyArray_DATA(source),
                     PyArray_NBYTES(source));
  if (device.info().hostAccessible)
    return checkStatus(PyArray_CopyInto(destination, source));
  py::object packed = makeHostArrayLike(source);
  checkStatus(PyArray_CopyInto(asArray(packed), source));
  upload(destination, asArray(packed), device);
}

/// An array of NumPy's or of ours.
struct Side {
  explicit Side(py::handle object) {
    const DeviceArray *onDevice = asDeviceArray(object);
    if (!onDevice && !PyArray_Check(object.ptr()))
      throw py::type_error("only arrays can be copied");
    array = asArray(onDevice ? py::handle(onDevice->layout) : object);
    device = onDevice ? onDevice->device : nullptr;
  }

  bool isReachable() const { return !device || device->info().hostAccessible; }
  void wait() const {
    if (!device)
      return;
    WithoutGil scope;
    device->queue().wait();
  }

  PyArrayObject *array;
  Device *device;
};

/// Whether a copy of the bytes is a copy of the elements.
bool areAlike(PyArrayObject *first, PyArrayObject *second) {
  int orders = NPY_ARRAY_C_CONTIGUOUS | NPY_ARRAY_F_CONTIGUOUS;
  return (PyArray_FLAGS(first) & PyArray_FLAGS(second) & orders) != 0 &&
         PyArray_EquivTypes(PyArray_DESCR(first), PyArray_DESCR(second));
}

/// Fills an array that the host can reach, and that no kernel is using.
void fillOnHost(PyArrayObject *destination, const Side &source) {
  if (source.isReachable()) {
    source.wait();
    checkStatus(PyArray_CopyInto(destination, source.array));
  } else if (areAlike(destination, source.array)) {
    download(destination, source.array, *source.device);
  } else {
    checkStatus(PyArray_CopyInto(destination, asArray(download(source.array, *source.device))));
  }
}

void copyInto(const Side &destination, const Side &source) {
  if (!PyArray_SAMESHAPE(destination.array, source.array) ||
      !(destination.isReachable() || PyArray_ISONESEGMENT(destination.array)))
    throw py::value_error("the shapes differ, or a destination on a GPU has gaps");
  checkStatus(PyArray_FailUnlessWriteable(destination.array, "assignment destination"));
  if (destination.isReachable()) {
    destination.wait();
    fillOnHost(destination.array, source);
  } else if (source.isReachable() && areAlike(destination.array, source.array)) {
    source.wait();
    upload(destination.array, source.array, *destination.device);
  } else {
    py::object packed = makeHostArrayLike(destination.array);
    fillOnHost(asArray(packed), source);
    upload(destination.array, asArray(packed), *destination.device);
  }
  noteTransfer(source.device, destination.device,
               destination.device ? destination.array : source.array);
}

} // namespace

py::object toHost(const DeviceArray &array) {
  py::object copy = download(asArray(array.layout), *array.device);
  noteTransfer(array.device, nullptr, asArray(copy));
  return copy;
}

py::object fetchForHost(PyArrayObject *view, Device &device) {
  py::object copy = makeHostArrayLike(view);
  if (device.info().hostAccessible) {
    checkStatus(PyArray_CopyInto(asArray(copy), view));
  } else {
    download(asArray(copy), view, device);
    noteTransfer(&device.listed(), nullptr, view);
  }
  return copy;
}

py::object toDevice(py::handle array, Device &device) {
  const DeviceArray *onDevice = asDeviceArray(array);
  if (!onDevice && !PyArray_Check(array.ptr()))
    throw py::type_error("only an array can be copied to a device");
  PyArrayObject *source = onDevice ? asArray(onDevice->layout) : asArray(array);
  if (!isSupportedType(PyArray_TYPE(source)))
    throw py::type_error(
        py::str("a device array holds bool, integers, or floating-point or complex "
                "numbers up to double precision, and not {}")
            .format(dtypeOf(source)));

  py::object copy = allocateArray(device, checked(PyArray_DescrFromType(PyArray_TYPE(source))),
                                  extentsOf(source), PyArray_ISFORTRAN(source));
  if (onDevice && device.info().hostAccessible) {
    download(asArray(copy), source, *onDevice->device);
  } else if (Side from(array); from.isReachable()) {
    from.wait();
    upload(asArray(copy), source, device);
  } else { // Neither device knows the other's memory.
    upload(asArray(copy), asArray(download(source, *from.device)), device);
  }
  noteTransfer(onDevice ? onDevice->device : nullptr, &device, source);
  return makeDeviceArray(std::move(copy), device);
}

void bindTransfers(py::module_ &module) {
  module.def(
      "copy_into",
      [](py::handle destination, py::handle source) { copyInto(Side(destination), Side(source)); },
      py::arg("destination"), py::arg("source"));
}

} // namespace dpex::bindings
