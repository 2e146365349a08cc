#include "sim/result/verdict.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sim/io/format.hpp"
#include "sim/result/energy_components.hpp"
#include "sim/result/network/network_result.hpp"

namespace millrace {
namespace {

using Shares = std::vector<std::pair<std::string_view, double>>;

// Lists the shares as in "DRAM 52%, L1 7%": the largest first, and none below 1%.
std::string listed(Shares shares, double whole) {
  std::ranges::stable_sort(shares, std::greater{}, &Shares::value_type::second);
  std::vector<std::string> items;
  for (const auto& [name, share] : shares) {
    if (share > 0 && share >= whole / 100)
      items.push_back(fmt::format("{} {}", name, percent(share, whole)));
  }
  return fmt::format("{}", fmt::join(items, ", "));
}

// A further on-chip memory maps to no part, since its load need not be that of the part `l2`.
std::optional<SocPart> part_of(MemoryKind kind) {
  switch (kind) {
    case MemoryKind::l1:
      return SocPart::l1;
    case MemoryKind::l2:
      return SocPart::l2;
    case MemoryKind::dram:
      return SocPart::dram;
    case MemoryKind::host:
      return SocPart::host;
    case MemoryKind::sram:
    case MemoryKind::link:
      break;
  }
  return std::nullopt;
}

SocPart part_of(LinkKind kind) {
  if (kind == LinkKind::chips) return SocPart::interconnect;
  return kind == LinkKind::host ? SocPart::pcie : SocPart::fabric;
}

// Says how hard the bottleneck worked, if a single bandwidth shows that.
std::string load_sentence(SocPart part, const Result& result) {
  const auto at = [](double gb_s, double peak) {
    return fmt::format(" Over the whole run it moved {} of {} GB/s.", rounded(gb_s), rounded(peak));
  };
  for (const MemoryResult& memory : result.memories) {
    if (part_of(memory.kind) == part && memory.data_path_bytes != Bytes{}) {
      return at(gb_per_s(memory.data_path_bytes, result.time), memory.peak_gb_s);
    }
  }
  if (const auto* link =
          part == SocPart::fabric && result.network ? busiest_link(*result.network) : nullptr) {
    return fmt::format(" Over the whole run the busiest link, {}, was {} loaded.", name_of(*link),
                       percent(load_of(*link, *result.network, result.time), 1));
  }
  const auto bytes = [&](const LinkResult& link) {
    return part_of(link.kind) == part
               ? std::max(link.traffic.reads.bytes, link.traffic.writes.bytes)
               : Bytes{};
  };
  const auto busiest = std::ranges::max_element(result.links, {}, bytes);
  if (busiest == result.links.end() || bytes(*busiest) == Bytes{}) return "";
  return fmt::format(" Over the whole run {} carried {} of {} GB/s.",
                     part == SocPart::fabric ? busiest->name : "it",
                     rounded(gb_per_s(bytes(*busiest), result.time)), rounded(busiest->peak_gb_s));
}

}  // namespace

std::string bottleneck_sentence(const Result& result) {
  const CriticalPath& path = result.critical_path;
  const std::optional<SocPart> worst = path.bottleneck();
  if (!worst) return "";
  const double whole = result.time.real();
  Shares within;
  for (const CauseInfo& each : all_causes) {
    if (each.part == *worst) within.emplace_back(each.phrase, path[each.cause].real());
  }
  Shares others;
  for (const PartInfo& each : all_parts) {
    if (each.part != *worst) others.emplace_back(each.title, path[each.part].real());
  }
  const std::string rest = listed(others, whole);
  return fmt::format("The bottleneck is {}, with {} of the critical path ({} of {}): {}.{}{}",
                     info(*worst).title, percent(path[*worst].real(), whole), rounded(path[*worst]),
                     rounded(result.time), listed(within, whole), load_sentence(*worst, result),
                     rest.empty() ? "" : " The rest: " + rest + ".");
}

std::string energy_sentence(const Result& result) {
  const double total = result.energy.total();
  if (total == 0) return "";
  Shares shares;
  for (const EnergyComponent& each : energy_components)
    shares.emplace_back(each.title, each.picojoules(result.energy));
  return fmt::format("Energy: {}, or {} W on average: {}.", rounded_energy(total),
                     rounded(result.average_power_w()), listed(shares, total));
}

}  // namespace millrace
