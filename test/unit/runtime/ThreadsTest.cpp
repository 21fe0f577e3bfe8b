// The limit on threads, the quotas behind its default, and the team.

#include "dpex/runtime/Threads.h"
#include "core/Team.h"
#include "host/Quota.h"

#include <catch2/catch_test_macros.hpp>

#include <unistd.h>

#include <array>
#include <atomic>
#include <barrier>
#include <filesystem>
#include <format>
#include <fstream>
#include <thread>

using namespace dpex::runtime;

namespace {

/// A process's folder in /proc, and the control groups that it names.
struct FakeSystem {
  ~FakeSystem() { std::filesystem::remove_all(root); }

  void write(const std::string &name, const std::string &text) const {
    std::filesystem::create_directories((root / name).parent_path());
    std::ofstream(root / name, std::ios::app) << text << "\n";
  }
  void mount(const std::string &shown, const std::string &folder, const std::string &kind) const {
    write("mountinfo",
          std::format("7 1 0:9 {} {}/{} rw shared:4 - {}", shown, root.string(), folder, kind));
  }
  std::optional<int64_t> quota() const { return machine::cpuQuota(root); }

  std::filesystem::path root =
      std::filesystem::temp_directory_path() / std::format("dpex-groups-{}", getpid());
};

} // namespace

TEST_CASE_METHOD(FakeSystem, "the quota is the tightest above a process, rounded up") {
  CHECK_FALSE(quota());
  write("cgroup", "0::/jobs/mine:1");
  mount("/", "the\\040groups", "cgroup2 cgroup2 rw");
  write("the groups/jobs/mine:1/cpu.max", "max 100000");
  write("the groups/jobs/other/cpu.max", "100000 100000");
  CHECK_FALSE(quota());
  write("the groups/cpu.max", "800000 100000");
  CHECK(quota() == 8);
  write("the groups/jobs/cpu.max", "250000 100000");
  CHECK(quota() == 3);
}

TEST_CASE_METHOD(FakeSystem, "a container's quota of version 1 is found at its mount") {
  write("cgroup", "5:cpuset:/wrong\n4:cpu,cpuacct:/docker/abc/inner\n0::/");
  mount("/docker/abc", "set", "cgroup cgroup rw,cpuset");
  mount("/docker/abc", "cpu", "cgroup cgroup rw,cpu,cpuacct");
  for (const char *group : {"set", "cpu", "cpu/inner"})
    write(group + std::string("/cpu.cfs_period_us"), "50000");
  write("set/cpu.cfs_quota_us", "50000");
  write("cpu/cpu.cfs_quota_us", "-1");
  CHECK_FALSE(quota());
  write("cpu/inner/cpu.cfs_quota_us", "100000");
  CHECK(quota() == 2);
}

TEST_CASE("the limit on threads stays within the CPUs") {
  int64_t before = threadLimit();
  setThreadLimit(1);
  CHECK(threadLimit() == 1);
  setThreadLimit(INT64_MAX);
  CHECK(threadLimit() <= std::thread::hardware_concurrency());
  setThreadLimit(before);
}

TEST_CASE("a team's jobs run together, once each, for callers that take turns") {
  constexpr int size = 4;
  constexpr int rounds = 50;
  REQUIRE(gatherTeam(size) == size);
  std::array<int, size> runs{};
  std::barrier everyone(size);
  auto call = [&] {
    for (int round = 0; round < rounds; ++round)
      runTeam(size, Attendance::All, [&](int64_t member) {
        everyone.arrive_and_wait();
        ++runs[member];
      });
  };
  {
    std::jthread other(call);
    call();
  }
  CHECK(runs == std::array{2 * rounds, 2 * rounds, 2 * rounds, 2 * rounds});
}

TEST_CASE("a job that may be dropped never runs after its team has returned") {
  REQUIRE(gatherTeam(3) == 3);
  std::atomic<int> current = 0;
  std::atomic<int> late = 0;
  for (int round = 0; round < 2000; ++round) {
    runTeam(3, Attendance::Punctual, [&, round](int64_t) {
      std::this_thread::yield();
      late += current != round;
    });
    ++current;
  }
  CHECK(late == 0);
}
