// The products that are for people and for other tools.

#include "tools/dpexc/Diagnostics.h"
#include "tools/dpexc/Products.h"

#include "spirv-tools/libspirv.hpp"
#include "spirv-tools/linker.hpp"

#include <cstring>
#include <format>

namespace dpex::dpexc {
namespace {

constexpr spv_target_env spirvVersion = SPV_ENV_UNIVERSAL_1_2;

std::vector<uint32_t> wordsOf(const std::string &image) {
  std::vector<uint32_t> words(image.size() / sizeof(uint32_t));
  std::memcpy(words.data(), image.data(), image.size());
  return words;
}

/// Shows the first variant of each function for each target that the user named, under a heading.
template <typename Show>
std::string list(const Plan &plan, std::span<const BuildTarget> targets, std::string_view comment,
                 Show show) {
  std::string text;
  for (const PlannedFunction &function : plan.functions) {
    std::vector<bool> isShown(targets.size());
    for (const PlannedVariant &variant : function.variants) {
      const BuildTarget &target = targets[variant.target];
      if (isShown[variant.target] || !target.isPrimary)
        continue;
      isShown[variant.target] = true;
      text += std::format("{}{}{}, for {} on {}\n{}", text.empty() ? "" : "\n", comment,
                          function.title(), target.name, target.cpu, show(variant.artifact));
      if (!text.ends_with('\n'))
        text += '\n';
    }
  }
  return text;
}

std::string escapeForMake(std::string_view path) {
  std::string result;
  size_t backslashes = 0;
  for (char c : path) {
    if (c == '\n')
      fail("a depfile cannot name a file that has a newline in its path");
    if (c == ' ' || c == '\t' || c == '#')
      result.append(backslashes + 1, '\\');
    else if (c == ':')
      result += '\\';
    else if (c == '$')
      result += '$';
    backslashes = c == '\\' ? backslashes + 1 : 0;
    result += c;
  }
  return result;
}

} // namespace

std::string writeMlir(const Plan &plan) {
  constexpr std::string_view opening = "module {";
  std::string text;
  for (const PlannedFunction &function : plan.functions) {
    const PlannedVariant &variant = function.variants.front();
    std::string mlir = variant.artifact.mlir;
    if (size_t start = mlir.find(opening); variant.standsAlone && start != mlir.npos)
      mlir.replace(start, opening.size(),
                   std::format("module attributes {{dpex.signature = \"{}\"}} {{",
                               function.prototype.text()));
    text += mlir + (mlir.ends_with('\n') ? "" : "\n");
  }
  return text;
}

std::string writeLlvm(const Plan &plan, std::span<const BuildTarget> targets) {
  return list(plan, targets, "; ", [](const Artifact &artifact) { return artifact.llvm; });
}

std::string writeSpirv(const Plan &plan) {
  std::vector<std::vector<uint32_t>> images;
  for (const PlannedFunction &function : plan.functions)
    for (const PlannedVariant &variant : function.variants)
      if (!variant.artifact.spirv.empty())
        images.push_back(wordsOf(variant.artifact.spirv));
  if (images.empty())
    fail("there is no SPIR-V to write, as no kernel is ever launched");
  std::vector<uint32_t> linked = images.front();
  spvtools::Context context(spirvVersion);
  context.SetMessageConsumer([](auto...) {});
  if (images.size() > 1 && (spvtools::Link(context, images, &linked) != SPV_SUCCESS ||
                            !spvtools::SpirvTools(spirvVersion).Validate(linked)))
    fail("these kernels cannot share one SPIR-V module. Choose one --target, --function and "
         "--signature.");
  return {reinterpret_cast<const char *>(linked.data()), linked.size() * sizeof(uint32_t)};
}

std::string writeSpirvText(const Plan &plan, std::span<const BuildTarget> targets) {
  return list(plan, targets, "; ", [](const Artifact &artifact) {
    std::string text = "; It launches no kernel.";
    if (!artifact.spirv.empty())
      spvtools::SpirvTools(spirvVersion)
          .Disassemble(wordsOf(artifact.spirv), &text,
                       SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES | SPV_BINARY_TO_TEXT_OPTION_INDENT);
    return text;
  });
}

std::string writeExplanation(const Plan &plan, std::span<const BuildTarget> targets) {
  return list(plan, targets, "", [](const Artifact &artifact) { return artifact.explanation; });
}

std::string writeDepfile(const std::string &output, std::span<const std::string> inputs) {
  std::string text = escapeForMake(output) + ":";
  for (const std::string &input : inputs)
    text += " \\\n  " + escapeForMake(input);
  return text + "\n";
}

} // namespace dpex::dpexc
