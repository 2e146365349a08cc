#include "sim/io/process/memory_limit.hpp"

#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>

#include <algorithm>
#include <fstream>

#include "sim/io/format.hpp"

namespace millrace {
namespace {

struct MemoryLimit {
  Bytes size;
  const char* source;
};

MemoryLimit memory_limit() {
  MemoryLimit lowest{Bytes::max(), "can be addressed"};
  const auto lower_to = [&lowest](Bytes size, const char* source) {
    if (size < lowest.size) lowest = {size, source};
  };
  if (struct sysinfo computer{}; sysinfo(&computer) == 0) {
    lower_to(Bytes{computer.mem_unit} * (computer.totalram + computer.totalswap),
             "this computer has");
  }
  if (const auto size = control_group_limit()) lower_to(*size, "the control group allows");
  rlimit own{};
  if (getrlimit(RLIMIT_AS, &own) == 0) lower_to(Bytes{own.rlim_cur}, "`ulimit -v` allows");
  if (getrlimit(RLIMIT_DATA, &own) == 0) lower_to(Bytes{own.rlim_cur}, "`ulimit -d` allows");
  return lowest;
}

}  // namespace

std::optional<std::string> memory_shortfall(double bytes) {
  static const MemoryLimit limit = memory_limit();
  if (bytes <= limit.size.real()) return std::nullopt;
  return fmt::format("about {} of memory, more than the {} that {}",
                     rounded(Bytes{static_cast<std::uint64_t>(std::min(bytes, 1e19))}),
                     rounded(limit.size), limit.source);
}

std::optional<Bytes> control_group_limit(const std::filesystem::path& root) {
  std::optional<Bytes> lowest;
  std::ifstream groups(root / "proc/self/cgroup");
  // A line reads ID:CONTROLLERS:PATH, and version 2 names no controllers.
  for (std::string id, controllers, path; std::getline(groups, id, ':') &&
                                          std::getline(groups, controllers, ':') &&
                                          std::getline(groups, path);) {
    if (!controllers.empty() && controllers != "memory") continue;
    const char* const file = controllers.empty() ? "memory.max" : "memory.limit_in_bytes";
    for (auto group = std::filesystem::path(path).relative_path();; group = group.parent_path()) {
      std::ifstream limit(root / "sys/fs/cgroup" / controllers / group / file);
      // A group without a limit says "max".
      if (std::uint64_t bytes = 0; limit >> bytes) {
        lowest = std::min(Bytes{bytes}, lowest.value_or(Bytes::max()));
      }
      if (group.empty()) break;
    }
  }
  return lowest;
}

}  // namespace millrace
