#include "c_api/Calling.h"

#include "c_api/Tensors.h"
#include "dpex/runtime/Call.h"
#include "dpex/runtime/Error.h"
#include "dpex/runtime/Library.h"
#include "dpex/runtime/Settings.h"
#include "dpex/runtime/Transfer.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <deque>
#include <format>
#include <map>
#include <mutex>
#include <optional>

namespace dpex::runtime::c_api {
namespace {

using Layout = ValueType::Layout;

/// What calls keep between them. It is never destroyed, as drivers may have gone by then.
class Kept {
public:
  static Kept &get() {
    static auto &kept = *new Kept;
    return kept;
  }

  Module &moduleFor(const DpexModule &code) {
    std::scoped_lock lock(mutex);
    return modules.try_emplace(&code, code).first->second;
  }

  /// The same bytes, where the device can read them.
  void *place(const View &constant, Device &device) {
    if (device.info().hostAccessible || constant.isEmpty())
      return constant.data;
    std::scoped_lock lock(mutex);
    OwnedBlock &kept = copies[{constant.data, &device}];
    if (!kept) {
      size_t bytes = constant.byteRange().second - constant.data;
      OwnedBlock block = device.pool().allocate(bytes, FirstUse::Host);
      writeMemory(device, block->data, constant.data, bytes);
      kept = std::move(block);
    }
    return kept->data;
  }

private:
  std::mutex mutex;
  std::map<const DpexModule *, Module> modules;
  std::map<std::pair<const void *, Device *>, OwnedBlock> copies;
};

const Overload &findOverload(const DpexLibrary &library, std::string_view function) {
  std::string known;
  for (const Overload &overload : overloadsOf(library))
    if (function.starts_with(overload.name) &&
        function.substr(overload.name.size()) == overload.text)
      return overload;
  for (const Overload &overload : overloadsOf(library))
    known += std::format("\n  {}{}", overload.name, overload.text);
  throw Error(Error::Kind::Module,
              std::format("the module has no function {}. It has:{}", function, known));
}

size_t slotCount(const ValueType &type) {
  return type.isArray() ? 3 + (2 * type.rank) : type.element->kind == 'c' ? 2 : 1;
}

/// The bytes of each slot of a number.
size_t partBytes(const ValueType &number) {
  const ElementType &element = *number.element;
  return element.kind == 'f' ? std::max(element.bytes, 4) : element.bytes / slotCount(number);
}

class Invocation {
public:
  Invocation(const Overload &overload, const void *const *arguments)
      : overload(overload), parameters(overload.prototype.parameters), arguments(arguments) {
    for (size_t k = 0; k < parameters.size(); ++k)
      views.push_back(checkArgument(k));
    place();
  }

  void run(void *const *results) {
    const Variant &variant = overload.choose(gatherFacts(), *device, Caller::C);
    std::vector<DpexSlot> inputs = fillSlots(variant);
    size_t count = 0;
    for (const ValueType &type : overload.prototype.results)
      count += slotCount(type);
    std::vector<DpexSlot> outputs(count);
    Call call(Kept::get().moduleFor(*variant.code), *device);
    call.run(inputs.data(), outputs.data(), Completion::Finished);
    storeResults(variant, call, outputs.data(), results);
  }

private:
  struct Array {
    View view;
    std::shared_ptr<Block> owner;
  };

  std::optional<View> checkArgument(size_t k) const {
    const ValueType &wanted = parameters[k];
    std::string subject = "argument " + std::to_string(k + 1);
    if (wanted.element && (!arguments || !arguments[k]))
      throw BadArgument(subject + " is null");
    if (!wanted.isArray())
      return std::nullopt;
    View view = View::of(static_cast<const DLTensor *>(arguments[k]), subject);
    if (view.element != wanted.element || std::ssize(view.shape) != wanted.rank ||
        (wanted.layout != Layout::Any && !view.isDense(wanted.layout)))
      throw BadArgument(std::format("{} is {}, which does not fit {}{}", subject,
                                    view.type().text(), overload.name, overload.text));
    return view;
  }

  void place() {
    auto first = std::ranges::find_if(views, [](const auto &view) { return view.has_value(); });
    if (first == views.end()) {
      device = &defaultDevice();
      home = device->info().hostAccessible ? nullptr : device;
      return;
    }
    home = (*first)->device;
    device = home ? home : &deviceForHostMemory();
    for (size_t k = 0; k < views.size(); ++k)
      if (views[k] && views[k]->device != home)
        throw BadArgument(std::format("arguments {} and {} are on different devices",
                                      first - views.begin() + 1, k + 1));
  }

  std::vector<ArgumentFacts> gatherFacts() const {
    std::vector<ArgumentFacts> facts(views.size());
    for (size_t k = 0; k < views.size(); ++k) {
      if (!views[k])
        continue;
      const View &view = *views[k];
      auto overlaps = [&](const auto &other) {
        return other && &*other != &view && view.overlaps(*other);
      };
      facts[k] = {.isDense = view.isDense(Layout::C),
                  .hasUnitExtent = std::ranges::count(view.shape, 1) != 0,
                  .overlapsItself = view.overlapsItself(),
                  .overlapsAnother = std::ranges::any_of(views, overlaps)};
    }
    return facts;
  }

  /// Adds the hidden arguments to `views` too.
  std::vector<DpexSlot> fillSlots(const Variant &variant) {
    std::vector<DpexSlot> slots;
    auto addArray = [&](const View &view) {
      slots.push_back(std::bit_cast<DpexSlot>(&buffers.emplace_back(view.data)));
      slots.insert(slots.end(), view.shape.begin(), view.shape.end());
      slots.insert(slots.end(), view.strides.begin(), view.strides.end());
    };
    for (size_t k = 0; k < parameters.size(); ++k) {
      if (views[k])
        addArray(*views[k]);
      if (!parameters[k].isNumber())
        continue;
      size_t bytes = partBytes(parameters[k]);
      for (size_t part = 0; part < slotCount(parameters[k]); ++part)
        std::memcpy(&slots.emplace_back(), static_cast<const char *>(arguments[k]) + (part * bytes),
                    bytes);
    }
    // A DLTensor cannot say that it is read-only.
    size_t flags = buffers.size();
    slots.insert(slots.end(), flags, 1);
    views.resize(views.size() + flags);
    for (const Constant &constant : variant.constants) {
      View view = View::dense(const_cast<void *>(constant.data), constant.type.element,
                              constant.shape, constant.type.layout, home);
      view.data = static_cast<char *>(Kept::get().place(view, *device));
      addArray(*views.emplace_back(std::move(view)));
    }
    return slots;
  }

  Array takeArray(const ValueType &type, const DpexSlot *slots, Call &call) {
    auto *buffer = static_cast<Buffer *>(std::bit_cast<DpexBuffer *>(slots[0]));
    const DpexSlot *shape = slots + 2, *strides = shape + type.rank;
    View view{static_cast<char *>(buffer->data) + static_cast<int64_t>(slots[1]),
              type.element,
              {shape, strides},
              {strides, strides + type.rank},
              home};
    std::shared_ptr<Block> &owner = owners[buffer];
    if (buffer->pool && !owner)
      owner = call.take(static_cast<Block *>(buffer));
    return {std::move(view), owner};
  }

  void storeResults(const Variant &variant, Call &call, const DpexSlot *slots,
                    void *const *results) {
    using Kind = ResultSource::Kind;
    const std::vector<ValueType> &types = overload.prototype.results;
    std::vector<Array> arrays;
    std::vector<OwnedTensor> tensors(types.size());
    std::vector<const DpexSlot *> numbers(types.size());
    for (size_t k = 0; k < types.size(); ++k) {
      auto [kind, operands] = variant.results.at(k);
      if (!types[k].isArray()) {
        numbers[k] = kind == Kind::Slots ? slots : variant.results[k].operands.data();
      } else {
        Array array = kind == Kind::Slots  ? arrays.emplace_back(takeArray(types[k], slots, call))
                      : kind == Kind::Same ? arrays.at(operands[0])
                                           : Array{views.at(operands[0]).value(), nullptr};
        tensors[k] = makeTensor(std::move(array.view), std::move(array.owner));
      }
      slots += kind == Kind::Slots ? slotCount(types[k]) : 0;
    }
    // Nothing can fail from here on.
    for (size_t k = 0; results && k < types.size(); ++k) {
      if (results[k] && tensors[k])
        *static_cast<DLManagedTensor **>(results[k]) = tensors[k].release();
      for (size_t part = 0; results[k] && numbers[k] && part < slotCount(types[k]); ++part)
        std::memcpy(static_cast<char *>(results[k]) + (part * partBytes(types[k])),
                    numbers[k] + part, partBytes(types[k]));
    }
  }

  const Overload &overload;
  const std::vector<ValueType> &parameters;
  const void *const *arguments;
  std::vector<std::optional<View>> views;
  Device *device = nullptr;
  Device *home = nullptr; ///< Where tensors are said to be. Null for kDLCPU.
  std::deque<Buffer> buffers;
  std::map<Buffer *, std::shared_ptr<Block>> owners;
};

} // namespace

void callFunction(const DpexLibrary &library, std::string_view function,
                  const void *const *arguments, void *const *results) {
  Invocation(findOverload(library, function), arguments).run(results);
}

} // namespace dpex::runtime::c_api
