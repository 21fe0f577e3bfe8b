#include "Generators.h"

#include "Daemons.h"

#include "dpex/runtime/Transfer.h"

#include <array>
#include <bit>
#include <cstddef>
#include <string_view>
#include <utility>

namespace dpex::bindings {
namespace {

/// A view of one axis is an address, a size and a stride.
constexpr int slotsOfView = 3;

bool isAboutKeeping(std::string_view text) {
  return text == "keeper" || text == "made" || text == "keep";
}

} // namespace

int64_t Generators::draw(const char *text, const DpexSlot *operands) {
  if (text[0] == '.')
    return callMethod(text + 1, operands);
  const Distribution *distribution = find(text);
  if (!distribution && isAboutKeeping(text))
    return keep(text, operands);
  if (!distribution)
    distribution = &learn(text);
  Columns parameters{};
  for (int k = 0; k < distribution->parameterCount; ++k)
    parameters[k] = {&operands[1 + k], 0};
  int64_t sample = 0;
  distribution->fill(streamOf(operands[0]), parameters, 1, &sample);
  return sample;
}

void Generators::fill(const char *text, const DpexSlot *operands) {
  const Distribution *found = find(text);
  const Distribution &distribution = found ? *found : learn(text);
  auto *out = std::bit_cast<void *>(operands[2]);
  size_t count = operands[3];
  if (count == 0)
    return;

  bool isRemote = !device.info().hostAccessible;
  std::array<std::vector<DpexSlot>, maxParameters> fetched;
  Columns parameters{};
  const DpexSlot *next = operands + 2 + slotsOfView;
  for (int k = 0; k < distribution.parameterCount; ++k) {
    bool isView = ((operands[1] >> k) & 1) != 0;
    parameters[k] = isView ? Column{std::bit_cast<const DpexSlot *>(*next), 1} : Column{next, 0};
    next += isView ? slotsOfView : 1;
    if (isView && isRemote) {
      fetched[k].resize(count);
      runtime::readMemory(device, fetched[k].data(), parameters[k].data, count * sizeof(DpexSlot));
      parameters[k].data = fetched[k].data();
    }
  }

  std::vector<std::byte> staged(isRemote ? count * distribution.sampleBytes : 0);
  distribution.fill(streamOf(operands[0]), parameters, static_cast<intptr_t>(count),
                    isRemote ? staged.data() : out);
  if (isRemote)
    runtime::writeMemory(device, out, staged.data(), staged.size());
}

Stream &Generators::streamOf(DpexSlot address) {
  auto *generator = std::bit_cast<PyObject *>(address);
  for (Locked &entry : locked)
    if (entry.stream.generator == generator)
      return entry.stream;
  Stream *stream = nullptr;
  scope->withGil([&] { stream = &lock(generator); });
  return *stream;
}

Stream &Generators::lock(PyObject *generator) {
  py::object bitGenerator = py::handle(generator).attr("_bit_generator");
  void *bits = PyCapsule_GetPointer(bitGenerator.attr("capsule").ptr(), "BitGenerator");
  if (!bits)
    throw py::error_already_set();
  py::object mutex = bitGenerator.attr("lock");
  py::object release = mutex.attr("release");
  locked.reserve(locked.size() + 1);
  if (!mutex.attr("acquire")(false).cast<bool>()) {
    // Whoever has it may be waiting for one of ours.
    unlock();
    callAtLength(mutex.attr("acquire"), py::tuple());
  }
  Stream stream{.generator = generator, .bits = static_cast<bitgen_t *>(bits)};
  return locked.emplace_back(stream, std::move(bitGenerator), std::move(release)).stream;
}

void Generators::unlock() noexcept {
  if (locked.empty())
    return;
  py::error_scope pendingError;
  for (const Locked &entry : locked)
    if (!py::reinterpret_steal<py::object>(PyObject_CallNoArgs(entry.release.ptr())))
      PyErr_WriteUnraisable(entry.release.ptr());
  locked.clear();
}

/// Each text is a constant of the compiled code, so its address names it.
const Distribution *Generators::find(const char *text) const {
  for (const Known &entry : known)
    if (entry.text == text)
      return &entry.distribution;
  return nullptr;
}

const Distribution &Generators::learn(const char *text) {
  scope->withGil([&] { known.emplace_back(text, Distribution::named(text)); });
  return known.back().distribution;
}

int64_t Generators::callMethod(std::string_view text, const DpexSlot *operands) {
  size_t space = text.find(' ');
  std::string_view kinds = text.substr(space + 1);
  int64_t bits = 0;
  scope->withGil([&] {
    unlock();
    py::tuple parameters(kinds.size());
    for (size_t k = 0; k < kinds.size(); ++k)
      parameters[k] = kinds[k] == 'd' ? py::cast(std::bit_cast<double>(operands[1 + k]))
                                      : py::cast(static_cast<int64_t>(operands[1 + k]));
    py::handle generator = std::bit_cast<PyObject *>(operands[0]);
    py::object sample = generator.attr(py::str(text.substr(0, space)))(*parameters);
    bits = py::isinstance<py::float_>(sample) ? std::bit_cast<int64_t>(sample.cast<double>())
                                              : sample.cast<int64_t>();
  });
  return bits;
}

int64_t Generators::keep(const char *request, const DpexSlot *operands) {
  PyObject *answer = nullptr;
  scope->withGil([&] {
    if (!kept)
      kept = py::dict();
    if (request == std::string_view("keeper"))
      answer = kept.ptr();
    else if (request == std::string_view("made"))
      answer = kept[py::int_(operands[0])].ptr();
    else // No site's number is as large as an address.
      kept[py::int_(operands[0])] = py::handle(std::bit_cast<PyObject *>(operands[0]));
  });
  return std::bit_cast<int64_t>(answer);
}

} // namespace dpex::bindings
