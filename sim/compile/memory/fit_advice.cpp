#include "sim/compile/memory/fit_advice.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sim/compile/compiler.hpp"
#include "sim/machine/allotment.hpp"
#include "sim/machine/capacity.hpp"

namespace millrace {
namespace {

// A machine on which a workload found room.
struct Fit {
  CapacitySettings settings;
  std::vector<Footprint> footprints;  // There is one for each memory.
  bool is_whole = false;              // The workload was read to its end.
};

CapacitySettings settings_to_mend(const NoRoom& failure, const Config& config) {
  if (!failure.memory) {
    return {{"pool.slot_size", as_setting(config.pool.slot_size + failure.missing)}};
  }
  const MemoryInfo memory = MemoryMap(config)[*failure.memory];
  return settings_to_hold(config, memory, memory.size + std::max(failure.missing, 1_B));
}

// Throws NoRoom if this machine is too small as well.
Fit fit_on(const Config& config, const Workload& original) {
  const Topology topology(config);
  const std::unique_ptr<Workload> workload = original.reopen();
  // Later iterations use the buffers of the first two again.
  Compiler compiler(config, topology, *workload,
                    std::min(workload->info().iterations, 2 * config.compile.instances));
  Fit fit;
  try {
    fit.is_whole = compiler.plan_only();
  } catch (const NoRoom&) {
    throw;
  } catch (const InputError&) {
    // A fault of another kind is reported once the workload gets that far.
    fit.is_whole = false;
  }
  for (MemoryId id = 0; id < topology.memories().size(); ++id) {
    fit.footprints.push_back(compiler.placement().footprint(id));
  }
  return fit;
}

// Returns nothing if no allowed machine is large enough.
std::optional<Fit> find_fit(NoRoom failure, const Config& config, const Workload& workload) {
  constexpr int most_trials = 64;
  CapacitySettings settings;
  Config trial = config;
  for (int count = 0; count < most_trials; ++count) {
    const CapacitySettings more = settings_to_mend(failure, trial);
    if (more.empty()) break;
    for (const auto& [key, value] : more) settings[key] = value;
    try {
      trial = with_settings(config, settings);
      Fit fit = fit_on(trial, workload);
      fit.settings = std::move(settings);
      return fit;
    } catch (const NoRoom& next) {
      failure = next;
    } catch (const InputError&) {
      break;
    }
  }
  return std::nullopt;
}

std::string in_decimal_units(Bytes size, int digits = 3) {
  double amount = size.real();
  for (const char* unit : {"B", "kB", "MB", "GB"}) {
    if (amount < 999.5) return fmt::format("{:.{}g} {}", amount, digits, unit);
    amount /= 1000;
  }
  return fmt::format("{:.{}g} TB", amount, digits);
}

// "16.2 GB of the 8.59 GB of dram (weights 16.1 GB, state 134 MB; the largest are ...)"
std::string described(const Footprint& footprint, const MemoryInfo& memory) {
  const Bytes total = footprint.total();
  int digits = 3;
  while (total != memory.size &&
         in_decimal_units(total, digits) == in_decimal_units(memory.size, digits)) {
    ++digits;
  }
  std::vector<Footprint::Part> roles;
  for (std::size_t role = 0; role < role_names.size(); ++role) {
    const Bytes size = footprint.by_role()[role];
    if (size != 0_B) roles.push_back({std::string(role_names[role]), size});
  }
  std::ranges::stable_sort(roles, std::greater{}, &Footprint::Part::size);
  const auto listed = [](const std::vector<Footprint::Part>& parts, std::string_view quote) {
    std::string text;
    for (const auto& [name, size] : parts) {
      text += fmt::format("{0}{1}{2}{1} {3}", text.empty() ? "" : ", ", quote, name,
                          in_decimal_units(size));
    }
    return text;
  };
  // In a trace that gives no roles, all tensors count as temporary.
  const bool has_roles = footprint.by_role()[static_cast<std::size_t>(Role::temporary)] != total;
  return fmt::format("{} of the {} of {} ({}largest: {})", in_decimal_units(total, digits),
                     in_decimal_units(memory.size, digits), memory.name,
                     has_roles ? listed(roles, "") + "; " : "",
                     listed(footprint.largest_tensors(), "'"));
}

// Describes the memory that failed and any other that is too small. If none of those holds tensors,
// it describes the fullest.
std::string footprint_text(const Fit& fit, const MemoryMap& memories,
                           std::optional<MemoryId> failed) {
  constexpr std::size_t most_listed = 4;
  std::vector<std::string> parts;
  for (MemoryId id = 0; id < memories.size(); ++id) {
    const Bytes total = fit.footprints[id].total();
    if (total == 0_B) continue;
    if (id == failed) {
      parts.insert(parts.begin(), described(fit.footprints[id], memories[id]));
    } else if (total > memories[id].size && parts.size() < most_listed) {
      parts.push_back(described(fit.footprints[id], memories[id]));
    }
  }
  if (parts.empty()) {
    const auto fullest = std::ranges::max_element(fit.footprints, {}, &Footprint::total);
    parts.push_back(described(*fullest, memories[fullest - fit.footprints.begin()]));
  }
  return fmt::format("{} {}",
                     fit.is_whole ? "The workload's tensors take"
                                  : "As far as it could be read, the workload's tensors take",
                     fmt::join(parts, " and "));
}

// A footprint is that of one chip, and only a language model shrinks with more of them.
std::string note_on_chips(const NoRoom& failure, const Config& config, const Workload& workload) {
  std::string note = config.chips > 1 ? fmt::format(" on chip {}", workload.parallelism.chip) : "";
  if (failure.memory && failure.memory == MemoryMap(config).dram() &&
      workload.info().model != nullptr)
    note += ". More 'chips' would share the model";
  return note;
}

std::string refusal_of_tenant(const NoRoom& failure, const Config& config) {
  const std::string& tenant = config.allotment->tenant;
  if (!failure.memory)
    return fmt::format("{}. {}", failure.problem, offer_of(settings_to_mend(failure, config)));
  const MemoryInfo memory = MemoryMap(config)[*failure.memory];
  if (memory.kind == MemoryKind::l1)
    return fmt::format("{}. That is an L1 of the tenant '{}'", failure.problem, tenant);
  const bool is_l2 = memory.kind == MemoryKind::l2;
  if (is_l2 && config.l2()->scratchpad_size() == 0_B)
    return failure.problem + ". l2.scratchpad keeps a part of it for tensors";
  const bool has_own_key = memory.kind == MemoryKind::dram || (is_l2 && !config.has_cache());
  return fmt::format("{}. That is the share of the tenant '{}', which its '{}{}' sets",
                     memory.size == 0_B ? "it has no room in " + memory.name : failure.problem,
                     tenant, has_own_key ? "" : "memories.", memory.name);
}

}  // namespace

void fail_with_advice(const NoRoom& failure, const Config& config, const Workload& workload) {
  if (config.allotment) throw InputError(failure.where, refusal_of_tenant(failure, config));
  std::string advice = "The workload is no file that can be read again to find its footprint";
  if (workload.open_for) {
    const std::optional<Fit> fit = find_fit(failure, config, workload);
    advice = fit ? fmt::format("{}{}. {}", footprint_text(*fit, MemoryMap(config), failure.memory),
                               note_on_chips(failure, config, workload), offer_of(fit->settings))
                 : "No size that a config allows holds the workload";
  }
  throw InputError(failure.where, fmt::format("{}. {}", failure.problem, advice));
}

}  // namespace millrace
