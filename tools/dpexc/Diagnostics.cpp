#include "tools/dpexc/Diagnostics.h"

#include <algorithm>
#include <format>
#include <fstream>
#include <iostream>
#include <set>

namespace dpex::dpexc {
namespace {

std::string readLine(const std::string &path, int64_t number) {
  std::ifstream file(path);
  std::string line;
  for (int64_t k = 0; k < number; ++k)
    if (!std::getline(file, line))
      return "";
  if (line.starts_with("\xEF\xBB\xBF"))
    line.erase(0, 3);
  if (line.ends_with('\r'))
    line.pop_back();
  return line;
}

/// Columns count bytes of UTF-8. Tabs are kept, so that the caret lines up at any width of them.
std::string caretUnder(std::string_view line, int64_t column) {
  std::string spaces;
  for (char byte : line.substr(0, std::max<int64_t>(column - 1, 0)))
    if ((byte & 0xC0) != 0x80)
      spaces += byte == '\t' ? '\t' : ' ';
  return spaces + '^';
}

} // namespace

void report(const SourceMessage &message, std::string_view severity, std::string sourceLine) {
  std::string place = message.file.empty() ? "dpexc" : message.file;
  if (message.line > 0)
    place += std::format(":{}:{}", message.line, std::max<int64_t>(message.column, 1));
  std::string_view text = message.text;
  size_t headline = std::min(text.find('\n'), text.size());
  std::string shown = std::format("{}: {}: {}", place, severity, text.substr(0, headline));
  if (sourceLine.empty())
    sourceLine = readLine(message.file, message.line);
  if (!sourceLine.empty())
    shown += std::format("\n{}\n{}", sourceLine, caretUnder(sourceLine, message.column));
  shown += text.substr(headline);

  static std::set<std::string> printed;
  if (printed.insert(shown).second)
    std::cerr << shown << '\n';
}

void fail(const std::string &text) {
  report({"", 0, 0, text});
  throw Reported();
}

} // namespace dpex::dpexc
