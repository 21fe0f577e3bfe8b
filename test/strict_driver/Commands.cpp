// Checks copies and launches as they are appended to an immediate list.

#include "Memory.h"
#include "Modules.h"
#include "Schedule.h"

#include <bit>
#include <cstring>

namespace dpex::strict {
namespace {

/// ZE_COMMAND_QUEUE_FLAG_IN_ORDER, which old headers lack.
constexpr ze_command_queue_flags_t inOrderFlag = 2;

/// Opens device memory for the time of a command.
class Opened {
public:
  explicit Opened(std::vector<Allocation *> list) : allocations(std::move(list)) {
    std::erase(allocations, nullptr);
    for (const Allocation *allocation : allocations)
      allocation->setOpen(true);
  }
  Opened(const Opened &) = delete;
  ~Opened() {
    for (const Allocation *allocation : allocations)
      allocation->setOpen(false);
  }

private:
  std::vector<Allocation *> allocations;
};

void createList(ze_context_handle_t context, ze_device_handle_t device,
                const ze_command_queue_desc_t *description, ze_command_list_handle_t *handle) {
  checkStructure(description, ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC);
  require(description->ordinal < GroupCount && description->index == 0, "there is no such queue");
  auto list = std::make_unique<List>();
  list->context = lookUp<Context>(context);
  list->device = &lookUpDevice(device);
  list->computes = description->ordinal == ComputeGroup;
  // An old driver ignores the flag.
  list->inOrder = (description->flags & inOrderFlag) && pose::hasInOrderLists();
  list->synchronous = description->mode == ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS;
  publish(std::move(list), handle);
}

void synchronize(ze_command_list_handle_t handle, uint64_t timeout) {
  auto &list = lookUp<List>(handle);
  if (!list.pending.empty())
    refuseFirstPoll(list.polled, timeout);
  list.runBefore(list.appended);
}

void appendBarrier(ze_command_list_handle_t list, ze_event_handle_t signal, uint32_t waitCount,
                   ze_event_handle_t *waits) {
  lookUp<List>(list).append({.isBarrier = true}, signal, waitCount, waits);
}

void appendSignal(ze_command_list_handle_t list, ze_event_handle_t event) {
  appendBarrier(list, event, 0, nullptr);
}

void appendWait(ze_command_list_handle_t list, uint32_t count, ze_event_handle_t *events) {
  appendBarrier(list, nullptr, count, events);
}

/// Null for the program's own memory.
Allocation *useRange(Command &command, const List &list, const void *start, size_t size) {
  Allocation *allocation = findAllocation(start);
  if (!allocation)
    return nullptr;
  requireAccess(*allocation, list.context, *list.device);
  require(allocation->contains(start) &&
              (size == 0 || allocation->contains(static_cast<const char *>(start) + size - 1)),
          "a range is outside its allocation");
  command.uses.emplace_back(*allocation);
  return allocation;
}

size_t hashBytes(const void *start, size_t size) {
  return std::hash<std::string_view>()({static_cast<const char *>(start), size});
}

void appendCopy(ze_command_list_handle_t handle, void *destination, const void *source, size_t size,
                ze_event_handle_t signal, uint32_t waitCount, ze_event_handle_t *waits) {
  // A source may rightly change, if it is an earlier copy's destination.
  static uint64_t copiesToProgram = 0;

  auto &list = lookUp<List>(handle);
  auto [low, high] = std::minmax<uintptr_t>(
      {reinterpret_cast<uintptr_t>(destination), reinterpret_cast<uintptr_t>(source)});
  require(high - low >= size, "a copy overlaps itself", ZE_RESULT_ERROR_OVERLAPPING_REGIONS);
  Command command;
  Allocation *to = useRange(command, list, destination, size);
  Allocation *from = useRange(command, list, source, size);
  command.work = [=, copies = copiesToProgram, hash = from ? 0 : hashBytes(source, size)] {
    require(from || copies != copiesToProgram || hash == hashBytes(source, size),
            "the source of a copy changed before the copy ran");
    Opened opened({to, from});
    std::memcpy(destination, source, size);
    copiesToProgram += to ? 0 : 1;
  };
  list.append(std::move(command), signal, waitCount, waits);
}

void appendFill(ze_command_list_handle_t handle, void *destination, const void *pattern,
                size_t patternSize, size_t size, ze_event_handle_t signal, uint32_t waitCount,
                ze_event_handle_t *waits) {
  auto &list = lookUp<List>(handle);
  require(std::has_single_bit(patternSize) && patternSize <= 16,
          "a pattern's size is no power of two, or over maxMemoryFillPatternSize");
  Command command;
  Allocation *to = useRange(command, list, destination, size);
  require(to != nullptr, "the driver did not allocate the memory to fill");
  command.work = [=, bytes = std::string(static_cast<const char *>(pattern), patternSize)] {
    Opened opened({to});
    for (size_t k = 0; k < size; ++k)
      static_cast<char *>(destination)[k] = bytes[k & (patternSize - 1)];
  };
  list.append(std::move(command), signal, waitCount, waits);
}

std::vector<cpu::Argument> snapshotArguments(Kernel &kernel) {
  for (auto [index, thread] : std::exchange(kernel.setters, {}))
    require(thread == std::this_thread::get_id(), "another thread set an argument of this launch");
  std::vector<cpu::Argument> arguments;
  size_t localBytes = kernel.localBytes;
  for (const std::optional<cpu::Argument> &argument : kernel.arguments) {
    require(argument.has_value(), "an argument is not set");
    arguments.push_back(*argument);
    if (argument->kind == cpu::Argument::Kind::LocalMemory)
      localBytes += argument->size;
  }
  require(localBytes <= maxLocalBytes, "local memory is over maxSharedLocalMemory",
          ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY);
  return arguments;
}

/// The allocations that the arguments point into. A pointer beside one gives no right to it.
std::vector<Allocation *> findResident(std::span<const cpu::Argument> arguments,
                                       const Kernel &kernel, const List &list) {
  std::vector<Allocation *> resident;
  for (const cpu::Argument &argument : arguments) {
    if (argument.kind != cpu::Argument::Kind::Pointer || argument.bits == 0)
      continue;
    void *pointer = std::bit_cast<void *>(argument.bits);
    Allocation *allocation = findAllocation(pointer);
    require(allocation != nullptr, "an argument's memory was freed");
    if (!allocation->contains(pointer))
      continue;
    requireAccess(*allocation, list.context, *list.device);
    require(allocation->bytes.size() <= fourGigabytes || kernel.module->takesLargeBuffers,
            "the module was not built for allocations over 4 GB");
    resident.push_back(allocation);
  }
  return resident;
}

void appendLaunch(ze_command_list_handle_t handle, ze_kernel_handle_t kernelHandle,
                  const ze_group_count_t *count, ze_event_handle_t signal, uint32_t waitCount,
                  ze_event_handle_t *waits) {
  auto &list = lookUp<List>(handle);
  auto &kernel = lookUp<Kernel>(kernelHandle);
  require(list.computes, "this group of queues only copies",
          ZE_RESULT_ERROR_INVALID_COMMAND_LIST_TYPE);
  requireOneContext(kernel.module->context, list.context, "module");
  require(kernel.module->device == &list.device->root(), "the module belongs to another device");
  require(kernel.groupSize[0] != 0, "the size of a group is not set");
  std::array<size_t, 3> groups{count->groupCountX, count->groupCountY, count->groupCountZ};
  require(std::ranges::min(groups) > 0, "a launch has no groups");

  std::vector<cpu::Argument> arguments = snapshotArguments(kernel);
  std::vector<Allocation *> resident = findResident(arguments, kernel, list);
  Command command;
  command.uses.emplace_back(kernel);
  for (Allocation *allocation : resident)
    command.uses.emplace_back(*allocation);
  bool indirect = kernel.indirectAccess & ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE;
  command.work = [=, &kernel, &list, groupSize = kernel.groupSize] {
    Opened opened(indirect ? listAllocations(list.context, *list.device) : resident);
    cpu::run(kernel.code, arguments, groups, groupSize);
  };
  list.append(std::move(command), signal, waitCount, waits);
}

} // namespace

DPEX_TABLE(CommandList, ze_command_list_dditable_t) {
  DPEX_OFFER(CommandList, CreateImmediate, createList);
  DPEX_OFFER(CommandList, Destroy, destroy<List>);
  DPEX_OFFER(CommandList, AppendBarrier, appendBarrier);
  DPEX_OFFER(CommandList, AppendSignalEvent, appendSignal);
  DPEX_OFFER(CommandList, AppendWaitOnEvents, appendWait);
  DPEX_OFFER(CommandList, AppendMemoryCopy, appendCopy);
  DPEX_OFFER(CommandList, AppendMemoryFill, appendFill);
  DPEX_OFFER(CommandList, AppendLaunchKernel, appendLaunch);

  // The loader's table has this entry next, where that of old headers ends.
  if (version >= ZE_MAKE_VERSION(1, 6) && pose::hasInOrderLists()) {
    ze_result_t (*function)(ze_command_list_handle_t, uint64_t) =
        entry<"zeCommandListHostSynchronize", synchronize>;
    size_t offset = offsetof(ze_command_list_dditable_t, pfnAppendImageCopyFromMemoryExt);
    std::memcpy(reinterpret_cast<char *>(table) + offset + sizeof function, &function,
                sizeof function);
  }
  return ZE_RESULT_SUCCESS;
}

} // namespace dpex::strict
