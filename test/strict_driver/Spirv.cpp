#include "Spirv.h"

#include <level_zero/ze_api.h>
#include <spirv-tools/libspirv.hpp>

namespace dpex::strict {
namespace {

// The numbers are those of the SPIR-V specification.
enum Opcode : uint32_t {
  EntryPoint = 15,
  ExecutionMode = 16,
  Capability = 17,
  TypeInt = 21,
  TypeFloat = 22,
  TypePointer = 32,
  Function = 54,
  FunctionParameter = 55,
};
constexpr uint32_t float64Capability = 10;
constexpr uint32_t localSizeMode = 17;
constexpr uint32_t workgroupStorage = 4;
constexpr size_t headerWords = 5;

bool validate(std::span<const uint32_t> words, std::string &log) {
  spvtools::SpirvTools tools(SPV_ENV_UNIVERSAL_1_6);
  tools.SetMessageConsumer([&](spv_message_level_t, const char *, const spv_position_t &,
                               const char *message) { log += message; });
  return tools.Validate(words.data(), words.size());
}

} // namespace

std::optional<Interface> readInterface(std::span<const uint32_t> words, std::string &log) {
  if (!validate(words, log))
    return std::nullopt;
  using Kind = cpu::Argument::Kind;
  Interface interface;
  interface.version = ZE_MAKE_VERSION((words[1] >> 16), ((words[1] >> 8) & 0xff));
  std::map<uint32_t, Signature *> entryPoints;
  std::map<uint32_t, cpu::Argument> types;
  Signature *current = nullptr;
  for (size_t at = headerWords; at < words.size(); at += words[at] >> 16) {
    std::span operands = words.subspan(at + 1);
    switch (words[at] & 0xffff) {
    case Capability:
      interface.usesFloat64 |= operands[0] == float64Capability;
      break;
    case EntryPoint:
      entryPoints[operands[1]] = &interface.kernels[reinterpret_cast<const char *>(&operands[2])];
      break;
    case ExecutionMode:
      if (operands[1] == localSizeMode)
        entryPoints[operands[0]]->requiredGroupSize = {operands[2], operands[3], operands[4]};
      break;
    case TypeInt:
    case TypeFloat:
      types[operands[0]] = {Kind::Value, operands[1] / 8};
      break;
    case TypePointer:
      types[operands[0]] = {operands[1] == workgroupStorage ? Kind::LocalMemory : Kind::Pointer,
                            sizeof(void *)};
      break;
    case Function:
      current = entryPoints[operands[1]];
      break;
    case FunctionParameter:
      if (current)
        current->parameters.push_back(types[operands[0]]);
      break;
    }
  }
  return interface;
}

} // namespace dpex::strict
