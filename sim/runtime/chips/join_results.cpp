#include "sim/runtime/chips/join_results.hpp"

#include <algorithm>

#include "models/link/link_causes.hpp"
#include "sim/ir/model_info.hpp"
#include "sim/result/iterations.hpp"

namespace millrace {
namespace {

// A chip that has ended stands by until the last one has.
Energy energy_until(const Result& chip, Time end) {
  Energy energy = chip.energy;
  if (chip.time == Time{}) return energy;
  for (double* standing : {&energy.leakage, &energy.dram.refresh, &energy.dram.background})
    *standing *= end.real() / chip.time.real();
  return energy;
}

void add_energy(Energy& sum, const Energy& more) {
  for (const auto part : {&Energy::compute, &Energy::l1, &Energy::l2, &Energy::fabric,
                          &Energy::pcie, &Energy::interconnect, &Energy::leakage})
    sum.*part += more.*part;
  for (const auto part : {&Energy::Dram::activate, &Energy::Dram::read, &Energy::Dram::write,
                          &Energy::Dram::refresh, &Energy::Dram::background})
    sum.dram.*part += more.dram.*part;
}

ChipResult chip_result(const Result& chip, std::size_t number, Time end) {
  ChipResult own{
      .simulated_as = number, .macs = chip.macs, .energy_pj = energy_until(chip, end).total()};
  for (const OperationResult& op : chip.ops) own.end = std::max(own.end, op.end);
  for (const MemoryResult& memory : chip.memories) {
    if (memory.kind == MemoryKind::dram) own.dram = memory.traffic.bytes();
  }
  for (const LinkResult& link : chip.links) {
    if (link.kind != LinkKind::chips) continue;
    own.sent = link.traffic.writes.bytes;
    own.received = link.traffic.reads.bytes;
  }
  return own;
}

TimeByCause without_senders(const CriticalPath& path) {
  TimeByCause waits;
  for (const CauseInfo& each : all_causes) {
    if (each.cause != Cause{cause::link_sender}) waits.add(each.cause, path[each.cause].real());
  }
  return waits;
}

// While the last stage of a pipeline waited, the path led through the others.
CriticalPath path_through_stages(const std::vector<Result>& chips, const Result& last) {
  TimeByCause others;
  for (const Result& chip : chips) {
    if (&chip != &last) others.add(without_senders(chip.critical_path));
  }
  TimeByCause waits = without_senders(last.critical_path);
  waits.add_like(others, last.critical_path[cause::link_sender].real());
  return {waits, last.time};
}

// Each stage knows the kinds of only its own rows.
std::shared_ptr<const ModelInfo> joined_model(const std::vector<Result>& chips) {
  if (!chips.front().workload.model) return nullptr;
  auto model = std::make_shared<ModelInfo>(*chips.front().workload.model);
  for (const Result& chip : chips) {
    const auto& kinds = chip.workload.model->kinds_of_rows;
    model->kinds_of_rows.insert(kinds.begin(), kinds.end());
  }
  return model;
}

}  // namespace

Result join_results(std::vector<Result> simulated, const Config& config,
                    const Parallelism& parallelism, const ChipChoice& choice) {
  const Result& last = *std::ranges::max_element(simulated, {}, &Result::time);
  const Time end = last.time;
  const CriticalPath path =
      parallelism.stages > 1 ? path_through_stages(simulated, last) : last.critical_path;
  std::vector<ChipResult> own;
  for (std::size_t i = 0; i < simulated.size(); ++i)
    own.push_back(chip_result(simulated[i], choice.chip_at(i), end));

  std::deque<OperationResult> ops;
  for (std::size_t i = 0; i < simulated.size(); ++i) {
    const std::size_t chip = choice.chip_at(i);
    const bool is_listed = chip < parallelism.pipeline_size() &&
                           (parallelism.ranks_differ || chip % parallelism.group == 0);
    for (OperationResult& op : std::exchange(simulated[i].ops, {})) {
      op.chip = chip;
      if (is_listed) ops.push_back(std::move(op));
    }
  }

  Result result = simulated.front();
  result.workload.model = joined_model(simulated);
  for (RequesterResult& requester : result.requesters) requester.time.idle += end - result.time;
  result.time = end;
  result.cycles = config.clock.edge_from(end);
  result.critical_path = path;
  result.ops = std::move(ops);
  result.macs = 0;
  result.energy = {};
  if (result.verified) result.verified = 0_B;
  for (std::size_t chip = 0; chip < config.chips; ++chip) {
    const Result& each = simulated[choice.index_for(chip)];
    result.chips.push_back(own[choice.index_for(chip)]);
    result.macs += each.macs;
    add_energy(result.energy, energy_until(each, end));
    result.lower_bound.raise_to(each.lower_bound);
    if (result.verified) *result.verified += *each.verified;
  }

  const bool any_sends =
      std::ranges::any_of(own, [](const ChipResult& chip) { return chip.sent != 0_B; });
  result.replicas = parallelism.replicas != 0 ? parallelism.replicas : any_sends ? 1 : config.chips;
  result.iterations = summarise_iterations(result, config.compile.instances);
  result.iterations.per_second *= static_cast<double>(result.replicas);
  return result;
}

}  // namespace millrace
