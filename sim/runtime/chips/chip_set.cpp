#include "sim/runtime/chips/chip_set.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "models/link/link_causes.hpp"
#include "sim/io/errors.hpp"
#include "sim/runtime/chips/join_results.hpp"

namespace millrace {

ChipSet::ChipSet(const Config& config, const Topology& topology, const Parallelism& parallelism,
                 const ChipChoice& choice, const std::vector<TaskSource*>& sources, Checks checks)
    : config_(config), parallelism_(parallelism), choice_(choice), waited_(sources.size()) {
  // Fast-forward moves one chip's clock ahead of the kernel's. The others can follow only while
  // they do nothing but wait.
  const bool take_turns = parallelism.stages_take_turns && sources.size() == parallelism.stages;
  if (sources.size() > 1 && !take_turns) config_.simulation.exact = true;

  if (checks != Checks::none)
    verifier_.emplace(topology.memories(), parallelism, sources, checks == Checks::collectives);
  for (std::size_t i = 0; i < sources.size(); ++i) {
    Simulation& chip = chips_.emplace_back(
        config_, topology, verifier_ ? verifier_->source(i) : *sources[i], verifier_.has_value());
    if (verifier_) verifier_->join(i, *chip.verifier());
  }
  if (config.links) link_chips();
}

void ChipSet::link_chips() {
  const LinkParams& wires = config_.links->wires;
  links_.emplace(sc_core::sc_gen_unique_name("interconnect"), wires, config_.chips,
                 choice_.alike());
  for (std::size_t i = 0; i < chips_.size(); ++i) {
    Soc& soc = chips_[i].soc();
    links_->attach(choice_.chip_at(i), *soc.link_port());
    if (wires.topology == LinkTopology::pcie)
      links_->share_wires(choice_.chip_at(i), soc.pcie()->wire_to_host(),
                          soc.pcie()->wire_to_device());
  }
  if (!config_.simulation.exact) links_->watch_crossings([this] { share_left_out_time(); });
}

// A stage hands over to the next, which has also waited for the time that it left out.
void ChipSet::share_left_out_time() {
  Time all;
  for (std::size_t i = 0; i < chips_.size(); ++i) all += chips_[i].left_out() - waited_[i];
  for (std::size_t i = 0; i < chips_.size(); ++i) {
    const Time missed = all - chips_[i].left_out();
    if (missed == Time{}) continue;
    chips_[i].fast_forward()->idle_for(missed, cause::link_sender);
    waited_[i] += missed;
  }
}

double ChipSet::progress() const {
  double sum = 0;
  for (const Simulation& chip : chips_) sum += chip.progress();
  return sum / static_cast<double>(chips_.size());
}

bool ChipSet::has_failed() const {
  return std::ranges::any_of(chips_, &Simulation::has_failed);
}

void ChipSet::check_messages_matched() const {
  constexpr std::size_t most_shown = 4;
  std::vector<std::string> faults;
  for (const auto& [from, to, is_awaited] : links_->leftovers()) {
    const std::string fault =
        is_awaited ? fmt::format("chip {} waits for bytes that chip {} does not send", to, from)
                   : fmt::format("chip {} sends bytes that chip {} does not receive", from, to);
    if (faults.size() < most_shown && std::ranges::count(faults, fault) == 0)
      faults.push_back(fault);
  }
  if (faults.empty()) return;
  std::string text;
  for (const std::string& fault : faults) text += (text.empty() ? "" : "; ") + fault;
  throw InputError("WORKLOAD", text +
                                   ". Each message needs a send and a receive of the same size, in "
                                   "the same order, and no two chips may wait for each other");
}

Result ChipSet::take_result() {
  // One chip's failure stops the kernel, and would look like a stall of the others.
  for (Simulation& chip : chips_) {
    if (chip.has_failed()) chip.take_result();
  }
  if (links_) check_messages_matched();
  share_left_out_time();
  std::vector<Result> results;
  for (Simulation& chip : chips_) results.push_back(chip.take_result());
  return join_results(std::move(results), config_, parallelism_, choice_);
}

}  // namespace millrace
