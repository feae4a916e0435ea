#include "core/free_memory.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <fstream>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

namespace rowmill {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t unlimited = std::numeric_limits<std::size_t>::max();
constexpr std::size_t kibibyte = 1024;

/// The number after the word `key`, or with no key the one that begins the file.
std::optional<std::size_t> read_number(const fs::path& file, std::string_view key = {}) {
  std::ifstream in{file};
  for (std::string word; word != key && in >> word;) {
  }
  std::size_t number = 0;
  return in >> number ? std::optional{number} : std::nullopt;
}

std::size_t left_of(std::size_t limit, std::size_t used) { return limit - std::min(limit, used); }

struct group_files {
  const char* mount;
  const char* limit;
  const char* usage;
  const char* active_cache;
  const char* inactive_cache;
};
constexpr group_files version_1{"sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes",
                                "total_active_file", "total_inactive_file"};
constexpr group_files version_2{"sys/fs/cgroup", "memory.max", "memory.current", "active_file",
                                "inactive_file"};

/// The least room in a control group and those above it. Cached file pages give way, so they count as room.
std::size_t free_in_group(const fs::path& root, const group_files& files, fs::path group) {
  std::size_t least = unlimited;
  for (;; group = group.parent_path()) {
    const fs::path folder = root / files.mount / group;
    if (const auto limit = read_number(folder / files.limit)) {
      const std::size_t cache = read_number(folder / "memory.stat", files.active_cache).value_or(0) +
                                read_number(folder / "memory.stat", files.inactive_cache).value_or(0);
      least = std::min(least, left_of(*limit, left_of(read_number(folder / files.usage).value_or(0), cache)));
    }
    if (group.empty()) return least;
  }
}

}  // namespace

std::size_t free_host_memory(const fs::path& root) {
  std::size_t least = unlimited;
  if (const auto available = read_number(root / "proc/meminfo", "MemAvailable:"))
    least = *available * kibibyte;

  // Each line is "id:controllers:path"; version 2 names no controllers.
  std::ifstream groups{root / "proc/self/cgroup"};
  for (std::string id, controllers, path; std::getline(groups, id, ':') &&
                                          std::getline(groups, controllers, ':') &&
                                          std::getline(groups, path);) {
    if (!controllers.empty() && controllers != "memory") continue;
    const group_files& files = controllers.empty() ? version_2 : version_1;
    least = std::min(least, free_in_group(root, files, fs::path{path}.relative_path()));
  }

  if (rlimit limit{}; getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) {
    const std::size_t mapped = read_number(root / "proc/self/status", "VmSize:").value_or(0) * kibibyte;
    least = std::min(least, left_of(limit.rlim_cur, mapped));
  }
  return least;
}

}  // namespace rowmill
