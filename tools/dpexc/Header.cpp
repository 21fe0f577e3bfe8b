// Writes a module's C header. Users' names reach it only as identifiers and escaped strings.

#include "tools/dpexc/Diagnostics.h"
#include "tools/dpexc/Products.h"

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Regex.h"

#include <algorithm>
#include <cctype>
#include <format>
#include <map>
#include <set>

namespace dpex::dpexc {
namespace {

using runtime::ValueType;

std::string quoted(std::string_view text) {
  std::string result = "\"";
  for (unsigned char byte : text) {
    bool isPlain = byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\' && byte != '?';
    result += isPlain ? std::string(1, static_cast<char>(byte)) : std::format("\\{:03o}", byte);
  }
  return result + '"';
}

std::string numberType(const runtime::ElementType &element) {
  switch (element.kind) {
  case 'b':
    return "bool";
  case 'f':
    return element.bytes == 8 ? "double" : "float";
  case 'c':
    return std::format("DpexComplex{}", 8 * element.bytes);
  default:
    return std::format("{}_t", element.name);
  }
}

std::string join(const std::vector<std::string> &items) {
  std::string text;
  for (const std::string &item : items)
    text += (text.empty() ? "" : ", ") + item;
  return text;
}

/// The underscore sets a parameter apart from keywords, macros and our own names.
std::vector<std::string> nameParameters(const PlannedFunction &function) {
  std::vector<std::string> names;
  for (const std::string &original : function.parameterNames) {
    std::string name = toIdentifier(original) + '_';
    if (name.starts_with('_'))
      name = "argument" + name;
    while (std::ranges::count(names, name) != 0)
      name += "2_";
    names.push_back(name);
  }
  return names;
}

/// Keywords with an underscore, and the names of the headers that ours includes.
bool isReserved(const std::string &name) {
  static const llvm::Regex reserved(
      "^((static|dynamic|const|reinterpret)_cast|static_assert|thread_local|typeof_unqual|"
      "co_(await|return|yield)|(and|not|or|xor)_eq|(DPEX|DLPACK)_[A-Z0-9_]+|"
      "(u?int(_least|_fast)?([0-9]+|max|ptr)|char[0-9]+|wchar|size|ptrdiff|nullptr|max_align)_t|"
      "(U?INT(_LEAST|_FAST)?([0-9]+|MAX|PTR)|SIZE|PTRDIFF|WCHAR|WINT|SIG_ATOMIC)_(MIN|MAX|WIDTH|C)|"
      "dpex_(api_version|call|copy|device|empty|error_class|error_message|open|library_.*))$");
  return reserved.match(name);
}

std::string define(const PlannedFunction &function, const std::string &cName,
                   const std::string &module) {
  std::vector<std::string> names = nameParameters(function);
  std::vector<std::string> parameters, arguments, results;
  std::string comment = "/* " + cName + "\n";
  for (size_t k = 0; k < names.size(); ++k) {
    const ValueType &type = function.prototype.parameters[k];
    arguments.push_back(!type.element ? "NULL" : type.isArray() ? names[k] : "&" + names[k]);
    if (!type.element)
      continue;
    parameters.push_back((type.isArray() ? "const DLTensor *" : numberType(*type.element) + " ") +
                         names[k]);
    bool isWritten = std::ranges::count(function.written, k) != 0;
    comment += std::format(" *   {}: {}{}\n", names[k], type.text(), isWritten ? ", written" : "");
  }
  for (const ValueType &type : function.prototype.results) {
    const std::string &name = results.emplace_back(std::format("result{}", results.size()));
    parameters.push_back(
        (type.isArray() ? "DLManagedTensor **" : numberType(*type.element) + " *") + name);
    comment += std::format(" *   {}: {}\n", name, type.text());
  }
  return std::format(R"(
{} */
static inline int {}({}) {{
  const void *const arguments[] = {{{}}};
  void *const results[] = {{{}}};
  return dpex_call({}(), {}, arguments, results);
}}
)",
                     comment, cName, parameters.empty() ? "void" : join(parameters),
                     arguments.empty() ? "NULL" : join(arguments),
                     results.empty() ? "NULL" : join(results), accessorOf(module),
                     quoted(function.title()));
}

} // namespace

std::string toIdentifier(std::string_view text) {
  std::string result;
  for (unsigned char byte : text) {
    if (byte >= 0x80)
      result += std::format("x{:02x}", byte);
    else
      result += std::isalnum(byte) ? static_cast<char>(byte) : '_';
  }
  return result.empty() || std::isdigit(result.front()) ? "m" + result : result;
}

std::string writeHeader(const Plan &plan, const std::string &name) {
  std::string definitions;
  std::map<std::string, int> signatures;
  std::set<std::string> taken;
  for (const PlannedFunction &function : plan.functions) {
    std::string cName = toIdentifier(name + "_" + function.name);
    if (int count = ++signatures[function.name]; count > 1)
      cName += std::format("_{}", count);
    if (isReserved(cName))
      fail(function.name + " would be named " + cName + " in C, which is taken. Give --name.");
    if (!taken.insert(cName).second)
      fail("two functions would be named " + cName + " in C. Rename " + function.name + ".");
    definitions += define(function, cName, name);
  }
  return std::format(R"({0} Building the module again replaces this file.
 *
 * Link with the module and with libdpex.so. Each function returns DPEX_OK, or another status of
 * dpex.h, whose cause dpex_error_message() gives. It has finished when it returns.
 *
 * Ownership. Arguments stay the caller's, and are not kept. Each DLManagedTensor that a call gives
 * belongs to the caller, who frees it with `tensor->deleter(tensor)`. One that is a view of an
 * argument lasts no longer than that argument's memory, and one of a constant of the module must
 * not be written. A null result pointer discards that result. A call that fails stores none. */
#ifndef DPEX_MODULE_{1}_H
#define DPEX_MODULE_{1}_H

#include <dpex/dpex.h>

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {{
#endif

const DpexLibrary *{2}(void);
{3}
#ifdef __cplusplus
}}
#endif

#endif
)",
                     headerMark, name, accessorOf(name), definitions);
}

} // namespace dpex::dpexc
