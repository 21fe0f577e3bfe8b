#include "host/Quota.h"

#include "core/Text.h"

#include <algorithm>
#include <charconv>
#include <fstream>
#include <string_view>
#include <vector>

namespace dpex::runtime::machine {
namespace {

enum class Version : uint8_t { One, Two };

bool listsCpu(std::string_view controllers) {
  return std::ranges::count(split(controllers, ','), "cpu") != 0;
}

/// Each line is "number:controllers:path", and version 2 has no controllers.
std::optional<std::string> findGroup(const std::string &process, Version version) {
  std::ifstream groups(process + "/cgroup");
  for (std::string line; std::getline(groups, line);) {
    std::vector<std::string_view> fields = split(line, ':');
    if (fields.size() >= 3 && (version == Version::One ? listsCpu(fields[1]) : fields[1].empty()))
      return line.substr(fields[0].size() + fields[1].size() + 2);
  }
  return std::nullopt;
}

/// The list of mounts writes a space or a backslash as three octal digits.
std::string unescape(std::string_view path) {
  std::vector<std::string_view> parts = split(path, '\\');
  std::string plain(parts.front());
  for (size_t k = 1; k < parts.size(); ++k) {
    std::string_view digits = parts[k].substr(0, 3);
    char code = '\\';
    std::from_chars(std::to_address(digits.begin()), std::to_address(digits.end()), code, 8);
    plain.append(1, code).append(parts[k].substr(digits.size()));
  }
  return plain;
}

/// A group without a quota has "max" or -1.
int64_t readQuota(const std::string &folder, Version version) {
  int64_t quota = 0;
  int64_t period = 0;
  if (version == Version::Two) {
    std::ifstream(folder + "/cpu.max") >> quota >> period;
  } else {
    std::ifstream(folder + "/cpu.cfs_quota_us") >> quota;
    std::ifstream(folder + "/cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? ((quota - 1) / period) + 1 : INT64_MAX;
}

/// The mount shows the tree from `root` down, which in a container is often the group itself.
int64_t readTightest(const std::string &group, std::string root, std::string folder,
                     Version version) {
  if (root == "/")
    root.clear();
  int64_t tightest = readQuota(folder, version);
  if (!group.starts_with(root + "/"))
    return tightest;
  for (std::string_view name : split(std::string_view(group).substr(root.size() + 1), '/'))
    tightest = std::min(tightest, readQuota(folder.append("/").append(name), version));
  return tightest;
}

} // namespace

std::optional<int64_t> cpuQuota(const std::string &process) {
  int64_t tightest = INT64_MAX;
  std::ifstream mounts(process + "/mountinfo");
  for (std::string line; std::getline(mounts, line);) {
    // "id parent device root folder options ... - type source options"
    std::vector<std::string_view> fields = split(line, ' ');
    if (fields.size() < 10)
      continue;
    std::string_view type = fields[fields.size() - 3];
    if (type != "cgroup2" && (type != "cgroup" || !listsCpu(fields.back())))
      continue;
    Version version = type == "cgroup2" ? Version::Two : Version::One;
    if (std::optional<std::string> group = findGroup(process, version))
      tightest = std::min(tightest,
                          readTightest(*group, unescape(fields[3]), unescape(fields[4]), version));
  }
  return tightest == INT64_MAX ? std::nullopt : std::optional(tightest);
}

} // namespace dpex::runtime::machine
