#include "sim/study/explain/resources.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sim/io/errors.hpp"
#include "sim/io/quantity.hpp"
#include "sim/result/study/setting.hpp"
#include "sim/study/concatenated.hpp"
#include "sim/study/explain/key_places.hpp"

namespace millrace {
namespace {

using Words = std::vector<std::string>;

// Writes `amount` in the units of `example`, and without a space, so that a shell needs no quotes.
std::string written_like(const std::string& example, std::uint64_t amount) {
  const UnitSystem* units = units_of(example);
  std::string text = units != nullptr ? units->format(amount) : std::to_string(amount);
  std::erase(text, ' ');
  return text;
}

// Returns nothing if the product would be zero.
std::optional<std::string> times(const std::string& value, double factor) {
  const auto after = static_cast<std::uint64_t>(amount_of(value).value_or(0) * factor);
  return after == 0 ? std::nullopt : std::optional(written_like(value, after));
}

// Computes the ideal value of a knob that now has the value `given`.
struct IdealValue {
  const Knob& knob;
  const std::string& given;
  bool clock_stays, takes_most, multiplies;

  std::string operator()(ideal::AsGiven /*ideal*/) const { return given; }
  std::string operator()(ideal::Least /*ideal*/) const { return knob.least; }
  std::string operator()(ideal::Most /*ideal*/) const { return knob.most; }
  std::string operator()(ideal::Option option) const { return std::string(option.name); }
  std::string operator()(ideal::AtLeast floor) const {
    const std::string least = takes_most ? knob.most : written_like(knob.most, floor.amount);
    return amount_of(given) < amount_of(least) ? least : given;
  }
  std::string operator()(ideal::Times multiple) const {
    if (!multiplies) return given;
    const std::uint64_t factor = clock_stays ? multiple.factor_if_clock_stays : multiple.factor;
    const std::string product = times(given, static_cast<double>(factor)).value_or(given);
    return amount_of(product) < amount_of(knob.most) ? product : knob.most;
  }
};

// A faster DRAM would otherwise get more controllers, and with them a larger grid.
Words holding_dram_nodes(const Config& config) {
  if (!config.fabric.is_network()) return {};
  const std::uint64_t columns = config.fabric.network.columns;
  Words places;
  for (const noc::NodeId node : config.nodes.dram)
    places.push_back(fmt::format("[{},{}]", node % columns, node / columns));
  return {fmt::format("fabric.columns={}", columns),
          fmt::format("fabric.rows={}", config.fabric.network.rows),
          fmt::format("fabric.nodes.dram=[{}]", fmt::join(places, ","))};
}

}  // namespace

Resources::Resources(std::string config, Words settings, bool keeps_dram_clock)
    : name_(std::move(config)),
      settings_(std::move(settings)),
      keeps_dram_clock_(keeps_dram_clock),
      config_(load({})),
      knobs_(knobs_of(config_)) {}

Config Resources::load(const Words& changes) const {
  return load_config(name_, concatenated(settings_, changes));
}

WhatIf Resources::checked(WhatIf change) const {
  try {
    load(change.settings);
  } catch (const InputError& error) {
    change.refusal = error.what();
  }
  return change;
}

Words Resources::scaled(const Knob& knob, double factor) const {
  const KeyScaling scaling = knob.role.scaling;
  Words settings;
  for (const auto& [key, value] : places_of(config_, knob.key())) {
    const std::optional<std::string> changed =
        scaling == KeyScaling::generation
            ? std::to_string(std::stoi(value) + (factor > 1 ? 1 : -1))
            : times(value, scaling == KeyScaling::delay ? 1 / factor : factor);
    if (changed) settings.push_back(key + "=" + *changed);
  }
  return settings;
}

std::vector<WhatIf> Resources::doubled(SocPart in_depth) const {
  std::vector<WhatIf> changes;
  for (const Knob& knob : knobs_.scalable) {
    if (knob.role.scaling == KeyScaling::detail && knob.part != in_depth) continue;
    const Words settings = scaled(knob, 2);
    if (!settings.empty()) changes.push_back(checked({knob.part, knob.key(), settings}));
  }
  return changes;
}

std::vector<WhatIf> Resources::halved() const {
  std::vector<WhatIf> changes;
  for (const Knob& knob : knobs_.scalable) {
    if (knob.role.scaling != KeyScaling::hardware) continue;
    const Words settings = scaled(knob, 0.5);
    if (!settings.empty()) changes.push_back(checked({knob.part, knob.key(), settings}));
  }
  return changes;
}

// Sets the key to its ideal wherever it stands, unless it has that value there.
Words Resources::idealised(const Knob& knob, IdealForm form) const {
  const IdealIf unmet = form.clock_stays ? IdealIf::clock_may_change : IdealIf::clock_stays;
  if (knob.role.ideal_if == unmet) return {};
  Words settings;
  for (const auto& [key, given] : knob.is_clock ? clock_places_of(config_, knob.block, knob.name)
                                                : places_of(config_, knob.key())) {
    const std::string value =
        std::visit(IdealValue{knob, given, form.clock_stays, form.takes_most, form.multiplies},
                   knob.role.ideal);
    const bool is_same =
        given == value || (amount_of(value) && amount_of(given) == amount_of(value));
    if (!is_same) settings.push_back((key + '=').append(value));
  }
  return settings;
}

WhatIf Resources::idealised(const Resource& resource, IdealForm form) const {
  Words settings;
  for (const Knob& knob : resource.knobs)
    settings = concatenated(std::move(settings), idealised(knob, form));
  if (resource.part == SocPart::dram)
    settings = concatenated(std::move(settings), holding_dram_nodes(config_));
  WhatIf change = checked({resource.part, resource.name, settings});
  if (!change.refusal.empty() && resource.part == SocPart::dram) {
    // A config that gives DRAM's `clock` takes no `tck` beside it, and the resolved one does not
    // tell whether it does.
    WhatIf other =
        checked({resource.part, resource.name, concatenated(settings, {"dram.clock=null"})});
    if (other.refusal.empty()) return other;
  }
  if (change.refusal.empty() || !form.multiplies) return change;
  form.multiplies = false;
  return idealised(resource, form);
}

std::vector<WhatIf> Resources::ideal() const {
  std::vector<WhatIf> changes;
  for (const Resource& resource : knobs_.resources) {
    const bool is_dram = resource.part == SocPart::dram;
    const bool has_two_forms = std::ranges::any_of(resource.knobs, [](const Knob& knob) {
      return std::holds_alternative<ideal::AtLeast>(knob.role.ideal);
    });
    for (const bool takes_most : {false, true}) {
      if (takes_most && !has_two_forms) continue;
      WhatIf change = idealised(resource, {is_dram && keeps_dram_clock_, takes_most, true});
      const bool is_new = std::ranges::count(changes, change.settings, &WhatIf::settings) == 0;
      // DRAM is listed even if it is ideal already, since an address trace may use nothing else.
      if (is_new && (is_dram || !change.settings.empty())) changes.push_back(std::move(change));
    }
  }
  return changes;
}

}  // namespace millrace
