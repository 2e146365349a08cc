#include "sim/compile/attention/attention_pace.hpp"

#include <algorithm>

namespace millrace {

void CoreShare::slow_dram(double factor) {
  for (AttentionLoad* load : {&mean_job, &longest_job, &one_step, &merge})
    load->ns[AttentionLoad::dram] *= factor;
}

std::uint64_t deal_rounds(std::uint64_t jobs, std::vector<CoreShare>& shares) {
  const auto job_ns = [](const CoreShare& share) { return share.mean_job.busiest_of_core_ns(); };
  double rate = 0;
  for (const CoreShare& share : shares)
    rate += static_cast<double>(share.cores.count) / job_ns(share);
  std::uint64_t dealt = 0;
  for (CoreShare& share : shares) {
    share.rounds = static_cast<std::uint64_t>(static_cast<double>(jobs) / rate / job_ns(share));
    dealt += share.rounds * share.cores.count;
  }
  while (dealt < jobs) {
    CoreShare& next = *std::ranges::min_element(shares, {}, [&](const CoreShare& share) {
      return static_cast<double>(share.rounds + 1) * job_ns(share);
    });
    ++next.rounds;
    dealt += next.cores.count;
  }
  std::uint64_t busy = 0;
  for (const CoreShare& share : shares) busy += share.rounds > 0 ? share.cores.count : 0;
  return std::min(busy, jobs);
}

double in_series_ns(const AttentionLoad& load, std::uint64_t cores) {
  const double memory_ns =
      std::max(load.ns[AttentionLoad::dram], load.ns[AttentionLoad::shared_sram]);
  return std::max(load.moving_ns, memory_ns * static_cast<double>(cores)) + load.computing_ns;
}

double pipelined_ns(const CoreShare& share, std::uint64_t jobs, std::uint64_t cores) {
  const double one_step_ns = in_series_ns(share.one_step, cores);
  double longest_ns = 0;
  for (std::size_t i = 0; i < AttentionLoad::resources; ++i) {
    const auto busy_ns = [i](const AttentionLoad& load) {
      return load.ns[i] + (i < AttentionCore::roles ? load.stall_ns : 0);
    };
    const double later_ns = i >= AttentionLoad::dram
                                ? busy_ns(share.mean_job) * static_cast<double>(jobs) -
                                      busy_ns(share.one_step) * static_cast<double>(cores)
                                : busy_ns(share.mean_job) * static_cast<double>(share.rounds - 1) +
                                      busy_ns(share.longest_job) - busy_ns(share.one_step);
    longest_ns = std::max(longest_ns, later_ns);
  }
  return one_step_ns + longest_ns;
}

}  // namespace millrace
