#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <set>

#include "sim/machine/parameter_text.hpp"
#include "sim/machine/reference.hpp"
#include "sim/study/explain/resources.hpp"
#include "tests/sim/support/program.hpp"
#include "tests/sim/support/scratch.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

struct LiftedKey {
  std::string key, limiting, lifted;
};

// The keys that limit a kind of block, and the values that lift those limits.
struct IdealSection {
  std::string title;
  std::string resource;
  std::vector<std::string> blocks;  // where a machine can have its keys
  std::vector<LiftedKey> lifted;
};

const std::vector<LiftedKey> lifted_sram{{"banks", "2", "4096"},
                                         {"latency", "9cycles", "0"},
                                         {"queue", "1", "65536"},
                                         {"clock", "1GHz", "1000GHz"}};

// An engine's other keys count its cycles, or say what it can run and hold.
IdealSection engine_section(const std::string& kind) {
  return {"cores.engines.NAME of kind " + kind,
          "cores.engines",
          {"cores.engines." + kind},
          {{"clock", "1GHz", "1000GHz"}}};
}

const std::vector<IdealSection> ideal_sections{
    // How many cores there are, and what they reach, make another machine. Each block has its
    // clock.
    {"cores", "cores.engines", {"cores", "cores.overrides.1"}, {{"queue", "1", "65536"}}},
    engine_section("systolic"),
    {"cores.engines.NAME of kind tensor_core",
     "cores.engines",
     {"cores.engines.tensor_core"},
     {{"clock", "1GHz", "1000GHz"}, {"tile_overhead", "9", "0"}}},
    engine_section("vector"),
    engine_section("in_memory"),
    engine_section("pixel_array"),
    {"cores.engines.NAME of any kind",
     "fabric",
     {"cores.engines.systolic"},
     {{"ports.width", "8B", "1MiB"}}},
    // Capacity stays, and a word takes a picosecond. Ports are the fabric's, and as fast as it is.
    {"cores.l1", "cores.l1", {"cores.l1", "cores.overrides.1.l1"}, lifted_sram},
    {"l2 and memories.NAME", "l2", {"l2"}, lifted_sram},
    {"l2 and memories.NAME", "memories.far", {"memories.far"}, lifted_sram},
    // The other keys decide what the cache holds.
    {"l2 as a cache",
     "l2",
     {"l2"},
     {{"miss_registers", "1", "1048576"}, {"write_buffers", "1", "1048576"}}},
    {"fabric",
     "fabric",
     {"fabric"},
     {{"width", "8B", "1MiB"},
      {"latency", "9cycles", "0"},
      {"queue", "1", "65536"},
      {"clock", "1GHz", "1000GHz"}}},
    // The order is a pattern of addresses, and the count says who copies.
    {"dma",
     "dma",
     {"dma", "cores.dma", "dma.system", "pcie.dma", "cores.overrides.1.dma"},
     {{"packet", "64B", "64KiB"},
      {"outstanding", "1", "65536"},
      {"startup", "9cycles", "0"},
      {"width", "8B", "1MiB"},
      {"buffer", "1KiB", "0B"},
      {"aligned", "true", "false"},
      {"l1_duplex", "false", "true"},
      {"clock", "1GHz", "1000GHz"}}},
    // The organisation stays, timings count the period, and the rest only chooses among requests.
    {"dram",
     "dram",
     {"dram"},
     {{"channels", "2", "8"},
      {"tck", "1ns", "10ps"},
      {"controller.scheduler", "fcfs", "fr_fcfs"},
      {"controller.page_policy", "closed", "open"},
      {"controller.refresh", "all_bank", "off"},
      {"controller.partial_writes", "read_modify_write", "masked"},
      {"controller.partial_writes_block", "true", "false"},
      {"controller.read_queue", "1", "4096"},
      {"controller.write_queue", "1", "4096"},
      {"controller.port_queue", "1", "65536"},
      {"controller.min_access", "1KiB", "0B"},
      {"controller.latency", "9ns", "0"}}},
    // With the longest completions, the boundary splits none.
    {"pcie",
     "pcie",
     {"pcie"},
     {{"generation", "1", "7"},
      {"lanes", "1", "16"},
      {"max_payload", "128B", "4KiB"},
      {"max_read_request", "128B", "4KiB"},
      {"tags", "1", "16384"},
      {"channels", "1", "64"},
      {"completion_split", "every_boundary", "max_payload"},
      {"ecrc", "true", "false"},
      {"latency", "9ns", "0"},
      {"read_interval", "9ns", "0"},
      {"write_interval", "9ns", "0"},
      {"credits.posted_headers", "99", "0"},
      {"credits.posted_data", "99", "0"},
      {"credits.non_posted_headers", "99", "0"},
      {"credits.completion_headers", "99", "0"},
      {"credits.completion_data", "99", "0"}}},
    // The clock only counts delays, which are 0.
    {"host",
     "host",
     {"host"},
     {{"latency", "9ns", "0"},
      {"bandwidth", "1GB/s", "1000TB/s"},
      {"queue", "1", "65536"},
      {"launch", "9ns", "0"},
      {"notice", "9ns", "0"},
      {"call", "9ns", "0"},
      {"call_start", "9ns", "0"}}}};

std::string machine_with_every_block() {
  return write_scratch("machine.json", R"({"extends": "generic",
    "fabric": {"kind": "mesh"}, "l2": {"mode": "cache"}, "memories": {"far": {"size": "1 MiB"}},
    "cores": {"engines": {"systolic": {"kind": "systolic", "ports": {"memories": ["far"]}},
                          "in_memory": {"kind": "in_memory"}, "pixel_array": {"kind": "pixel_array"},
                          "tensor_core": {"kind": "tensor_core"}}}})");
}

// Returns the blocks of machine_with_every_block() that have the keys of a section of the
// reference.
std::vector<std::string> blocks_titled(std::string title) {
  std::erase(title, '`');
  std::vector<std::string> blocks;
  for (const IdealSection& section : ideal_sections) {
    if (section.title == title) blocks.push_back(section.blocks.front());
  }
  if (blocks.empty()) blocks.push_back(title.substr(0, title.find(" as a network")));
  return blocks;
}

void visit_hardware_keys(
    const std::function<void(const std::string& key, const Parameter&)>& visit) {
  const std::set<std::string> of_no_part{"`energy`", "`area`", "`pool`", "`compile`"};
  visit_key_sections([&](const KeySection& section) {
    if (of_no_part.contains(section.title)) return;
    for (const std::string& block : blocks_titled(section.title)) {
      for (const Parameter& parameter : section.parameters) {
        const std::string key = block + "." + parameter.key;
        INFO(key);
        visit(key, parameter);
      }
    }
  });
}

TEST_CASE("explain: every key of the hardware states a role that suits it") {
  visit_hardware_keys([](const std::string&, const Parameter& parameter) {
    INFO("give it a KeyRole, or no_role");
    REQUIRE(parameter.role.has_value());
    const KeyRole& role = *parameter.role;
    if (!role.part.empty()) CHECK_NOTHROW(part_named(role.part));
    const auto* choice = std::get_if<param::Choice>(&parameter.field);
    if (const auto* option = std::get_if<ideal::Option>(&role.ideal)) {
      REQUIRE(choice != nullptr);
      CHECK(std::ranges::count(choice->names, option->name) == 1);
    } else if (role.scaling != KeyScaling::none ||
               !std::holds_alternative<ideal::AsGiven>(role.ideal)) {
      CHECK(!range_of(parameter).second.empty());
    }
  });
}

TEST_CASE("explain: every key that has a role is among a machine's knobs") {
  const MachineKnobs knobs = knobs_of(
      load_config(machine_with_every_block(), {"chips=2", "interconnect.topology=switch"}));
  std::vector<Knob> with_ideal;
  for (const Resource& resource : knobs.resources)
    std::ranges::copy(resource.knobs, std::back_inserter(with_ideal));
  visit_hardware_keys([&](const std::string& key, const Parameter& parameter) {
    INFO("add its block to knobs_of()");
    const KeyRole role = parameter.role.value_or(no_role);
    const auto is_it = [&](const Knob& knob) { return knob.key() == key; };
    if (role.scaling != KeyScaling::none) CHECK(std::ranges::any_of(knobs.scalable, is_it));
    if (!std::holds_alternative<ideal::AsGiven>(role.ideal))
      CHECK(std::ranges::any_of(with_ideal, is_it));
  });
}

TEST_CASE("explain: an ideal part has none of its limits, wherever the config sets them") {
  const std::string machine = machine_with_every_block();
  const auto settings_with = [](const IdealSection& section, std::string LiftedKey::* value) {
    std::vector<std::string> settings;
    for (const std::string& block : section.blocks) {
      for (const LiftedKey& each : section.lifted)
        settings.push_back(fmt::format("{}.{}={}", block, each.key, each.*value));
    }
    return settings;
  };
  for (const IdealSection& section : ideal_sections) {
    INFO(section.title);
    const Resources resources(machine, settings_with(section, &LiftedKey::limiting), false);
    const std::vector<WhatIf> forms = resources.ideal();
    const auto last =
        std::ranges::find(forms.rbegin(), forms.rend(), section.resource, &WhatIf::resource);
    REQUIRE(last != forms.rend());
    REQUIRE(last->refusal.empty());
    // Setting the lifted values on top must change nothing.
    std::vector<std::string> on_top = last->settings;
    std::ranges::copy(settings_with(section, &LiftedKey::lifted), std::back_inserter(on_top));
    CHECK(Json::diff(*resources.load(last->settings).resolved, *resources.load(on_top).resolved) ==
          Json::array());
  }
}

TEST_CASE("explain: an ideal DRAM leaves a network's grid and controllers as they are") {
  const Resources resources("generic", {"fabric.kind=mesh"}, false);
  const std::vector<WhatIf> forms = resources.ideal();
  const Config plain = resources.load({});
  const Config ideal =
      resources.load(std::ranges::find(forms, SocPart::dram, &WhatIf::part)->settings);
  CHECK(ideal.nodes.dram == plain.nodes.dram);
  CHECK(ideal.fabric.network.columns == plain.fabric.network.columns);
}

double ideal_time_of(const std::string& part, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), {"explain", "--json", "-"});
  const Outcome outcome = run_program(arguments);
  INFO(outcome.err);
  REQUIRE(outcome.status == 0);
  const Json found = Json::parse(outcome.out);
  std::vector<double> times;
  for (const Json& trial : found.at("ideal")) {
    if (trial.at("part") == part) times.push_back(trial.at("time_ns"));
  }
  REQUIRE(times.size() == 1);
  return times[0];
}

TEST_CASE("explain: ideal DMA is as fast with a small buffer as without one") {
  const std::string load = write_scratch("load.json", R"({
    "tensors": {"a": {"shape": [65536], "dtype": "i8", "in": "dram"},
                "b": {"shape": [65536], "dtype": "i8", "in": "l1:0"}},
    "ops": [{"op": "copy", "from": "a", "to": "b"}]})");
  CHECK(ideal_time_of("dma", {"generic", load, "--set=cores.dma.buffer=256B",
                              "--set=dma.packet=64B"}) == ideal_time_of("dma", {"generic", load}));
}

TEST_CASE("explain: ideal DRAM has no timings, though an address trace needs its clock") {
  // The reads go round eight rows of one bank.
  std::string lines;
  for (int i = 0; i < 100; ++i) lines += fmt::format("{:#x} READ 0\n", std::uint64_t(i % 8) << 30U);
  // A read holds the data bus for one cycle of 1 ns, and a change of row takes a few more.
  const double time = ideal_time_of(
      "dram", {"generic", write_scratch("rows.trace", lines), "--set=dram.timing.CL=500"});
  CHECK(time < 150);
}

}  // namespace
}  // namespace millrace::test
