// What every call goes through: one lock, failures on request, and the record of broken rules.
#ifndef DPEX_TEST_STRICT_DRIVER_ENTRY_H
#define DPEX_TEST_STRICT_DRIVER_ENTRY_H

#include <level_zero/ze_ddi.h>

#include <algorithm>
#include <functional>
#include <string>
#include <string_view>

namespace dpex::strict {

/// Thrown to end a call with a result. Without a rule, it is one that a correct program may get.
struct Refusal {
  ze_result_t result;
  std::string brokenRule = {};
};

inline void require(bool holds, const char *brokenRule,
                    ze_result_t result = ZE_RESULT_ERROR_INVALID_ARGUMENT) {
  if (!holds)
    throw Refusal{result, brokenRule};
}

ze_result_t enter(std::string_view function, const std::function<void()> &body) noexcept;

template <size_t Size>
struct Name {
  constexpr Name(const char (&literal)[Size]) { std::copy_n(literal, Size, text); }
  char text[Size];
};

template <Name Function, auto Body, typename... Arguments>
ze_result_t entry(Arguments... arguments) {
  return enter(Function.text, [&] { Body(arguments...); });
}

/// Answers a query for a list: the count if none is given, and else as many items as fit.
template <typename Fill>
void answerList(uint32_t available, uint32_t *count, const void *items, Fill fill) {
  *count = *count == 0 || !items ? available : std::min(*count, available);
  for (uint32_t k = 0; items && k < *count; ++k)
    fill(k);
}

/// Checks the tag of a structure, and finds the one of type `wanted` in its chain, if any.
void *checkStructure(const void *structure, ze_structure_type_t type,
                     ze_structure_type_t wanted = ZE_STRUCTURE_TYPE_FORCE_UINT32);

} // namespace dpex::strict

/// Names the function that fills a table for the loader. Any version will do: the loader's is newer
/// than the headers', and tables only grow.
#define DPEX_TABLE(Group, Table)                                                                   \
  __attribute__((visibility("default"))) ze_result_t fill##Group##Table(ze_api_version_t version,  \
                                                                        Table *table)

#define DPEX_OFFER(Group, Function, body) table->pfn##Function = entry<"ze" #Group #Function, body>

#endif
