#include "sim/runtime/energy.hpp"

#include <algorithm>

#include "models/dram/dram_params.hpp"

namespace millrace {
namespace {

// A milliwatt is a picojoule in each nanosecond.
Energy::Dram dram_energy(const DramParams& dram, const Counters& counters, Time time) {
  const DramEnergyParams& cost = dram.energy;
  const double burst = dram.burst_size().real();
  const bool per_bank = dram.controller.refresh == DramPolicyParams::Refresh::per_bank;
  return {
      .activate = cost.activate_pj * (counter_value(counters, "row_misses") +
                                      counter_value(counters, "row_conflicts")),
      .read = cost.read_pj_per_byte * burst * counter_value(counters, "read_bursts"),
      .write = cost.write_pj_per_byte * burst * counter_value(counters, "write_bursts"),
      .refresh = cost.refresh_pj * counter_value(counters, "refreshes") /
                 static_cast<double>(per_bank ? dram.banks_per_rank() : 1),
      .background = cost.background_mw *
                    static_cast<double>(dram.channels * dram.ranks_per_channel()) * to_ns(time),
  };
}

double leakage_mw(const Config& config) {
  Bytes sram;
  for (const CoreParams& core : config.cores) sram += core.l1.size;
  for (const SharedMemoryParams& memory : config.shared_memories) sram += memory.sram.size;
  return config.energy.core_leakage_mw * static_cast<double>(config.cores.size()) +
         config.energy.sram_leakage_mw_per_mib * sram.real() / (1_MiB).real();
}

// Each byte crosses at the port of its requester, and again at that of an on-chip memory. Each
// copy of a multicast counts as a crossing.
Bytes fabric_bytes(const Result& result) {
  Bytes bytes;
  for (const LinkResult& link : result.links) {
    if (link.kind == LinkKind::requester_port) bytes += link.traffic.bytes();
  }
  for (const RequesterResult& requester : result.requesters) bytes += requester.multicast_bytes();
  return bytes;
}

double hop_bytes(const NetworkResult& network) {
  double bytes = 0;
  for (const NetworkLinkResult& link : network.links) {
    if (link.joins_routers()) bytes += static_cast<double>(link.bytes);
  }
  return bytes;
}

}  // namespace

Energy energy_of_traffic(const Config& config, const Result& result) {
  const EnergyParams& cost = config.energy;
  Energy energy;
  for (const MemoryResult& memory : result.memories) {
    if (memory.kind == MemoryKind::dram) {
      energy.dram = dram_energy(*config.dram, memory.counters, result.time);
    } else if (memory.kind == MemoryKind::l1) {
      energy.l1 = cost.l1_pj_per_byte * counter_value(memory.counters, "bank_bytes");
      // An address trace that is offered straight to DRAM has no chip around it.
      energy.leakage = leakage_mw(config) * to_ns(result.time);
    } else if (memory.kind != MemoryKind::host) {
      energy.l2 += config.shared_memories[memory.index].pj_per_byte *
                   counter_value(memory.counters, "bank_bytes");
    }
  }
  energy.fabric = cost.fabric_pj_per_byte * fabric_bytes(result).real();
  if (result.network) energy.fabric += cost.hop_pj_per_byte * hop_bytes(*result.network);
  if (!result.pcie.empty()) {
    energy.pcie = cost.pcie_pj_per_byte * (counter_value(result.pcie, "to_device_wire_bytes") +
                                           counter_value(result.pcie, "to_host_wire_bytes"));
  }
  if (!result.interconnect.empty())
    energy.interconnect =
        cost.interconnect_pj_per_byte * counter_value(result.interconnect, "wire_bytes");
  return energy;
}

void EnergyMeter::Usage::add(const Usage& other, double factor) {
  compute_pj += other.compute_pj * factor;
  for (std::size_t place = 0; place < places; ++place) bytes[place] += other.bytes[place] * factor;
}

EnergyMeter::Usage& EnergyMeter::usage_of(std::size_t row) {
  if (row >= usage_.size()) usage_.resize(row + 1);
  return usage_[row];
}

void EnergyMeter::count_tile(Usage& usage, const Work& work, const EngineCost& cost,
                             const PortLoads& ported) const {
  Bytes outside;
  for (const PortLoad& load : ported) outside += load.read + load.written;
  usage.bytes[l1] += (cost.read + cost.written - outside).real();
  usage.bytes[l2] += outside.real();
  if (const auto* matrix = std::get_if<MatrixWork>(&work)) {
    const auto& mac_pj = config_.energy.mac_pj;
    usage.compute_pj += static_cast<double>(matrix->all_macs()) *
                        std::max(mac_pj[static_cast<std::size_t>(matrix->a)],
                                 mac_pj[static_cast<std::size_t>(matrix->b)]);
    return;
  }
  for (const VectorWork::Step& step : std::get<VectorWork>(work).steps) {
    usage.compute_pj += config_.energy.vector_pj *
                        static_cast<double>(step.elements * step.passes(step.function->passes));
  }
}

void EnergyMeter::count_move(Usage& usage, const Task& task) const {
  const Action& move = task.action;
  const Bytes bytes = move.moved_bytes();
  move.for_each_output([&](const View& view) { count_access(usage, task.unit, view, bytes); });
  for (std::size_t i = 0; i < move.inputs.size(); ++i) {
    count_access(usage, task.unit, move.inputs[i], i == 0 ? bytes : move.inputs[i].bytes());
  }
}

void EnergyMeter::count_access(Usage& usage, Unit unit, const View& view, Bytes bytes) const {
  const MemoryInfo& memory = topology_.memories()[MemoryMap::holder_of(view.tensor_address())];
  const auto add = [&](Place place) { usage.bytes[place] += bytes.real(); };
  if (memory.kind == MemoryKind::host) return add(pcie);
  if (memory.kind == MemoryKind::link) return add(interconnect);
  add(memory.kind == MemoryKind::l1 ? l1 : memory.kind == MemoryKind::dram ? dram : l2);
  if (memory.kind != MemoryKind::l1 || unit.core() != memory.index) add(fabric);
  if (memory.kind == MemoryKind::dram && topology_.cache()) add(l2);
}

void EnergyMeter::settle(Result& result) const {
  Energy& energy = result.energy = energy_of_traffic(config_, result);
  std::array<double, places> bytes{};
  for (const Usage& usage : usage_) {
    energy.compute += usage.compute_pj;
    for (std::size_t place = 0; place < places; ++place) bytes[place] += usage.bytes[place];
  }
  double durations = 0;
  for (const OperationResult& op : result.ops) durations += op.duration().real();

  const Energy::Dram& of_dram = energy.dram;
  const std::array<double, places> costs{
      energy.l1,     energy.l2,
      energy.fabric, of_dram.activate + of_dram.read + of_dram.write,
      energy.pcie,   energy.interconnect};
  const double standing = energy.leakage + of_dram.refresh + of_dram.background;
  for (std::size_t row = 0; row < result.ops.size(); ++row) {
    OperationResult& op = result.ops[row];
    op.energy_pj = standing * (durations > 0 ? op.duration().real() / durations
                                             : 1 / static_cast<double>(result.ops.size()));
    if (row >= usage_.size()) continue;
    op.energy_pj += usage_[row].compute_pj;
    for (std::size_t place = 0; place < places; ++place) {
      if (bytes[place] > 0) op.energy_pj += costs[place] * usage_[row].bytes[place] / bytes[place];
    }
  }
}

}  // namespace millrace
