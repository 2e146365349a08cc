#include <nlohmann/json.hpp>

#include "sim/study/explain/resources.hpp"
#include "tests/sim/support/lab.hpp"
#include "tests/sim/support/program.hpp"
#include "tests/sim/support/scratch.hpp"
#include "tests/sim/support/starved.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

using Catch::Contains;
using Words = std::vector<std::string>;

Json json_from(const std::string& command, const std::string& workload, const Words& settings) {
  // Trials of plans would cost far more than the runs.
  Words arguments{command, plain_machine(), workload, "--json", "-", "--set", "compile.trials=0"};
  for (const std::string& setting : settings) arguments.insert(arguments.end(), {"--set", setting});
  const Outcome outcome = run_program(arguments);
  INFO(outcome.err);
  REQUIRE(outcome.status == 0);
  return Json::parse(outcome.out);
}

const Json& entry_for(const Json& list, const std::string& resource) {
  const auto found = std::find_if(
      list.begin(), list.end(), [&](const Json& each) { return each.at("resource") == resource; });
  REQUIRE(found != list.end());
  return *found;
}

Words settings_for(const std::vector<WhatIf>& changes, const std::string& resource) {
  const auto found = std::ranges::find(changes, resource, &WhatIf::resource);
  REQUIRE(found != changes.end());
  CHECK(found->refusal.empty());
  return found->settings;
}

TEST_CASE("explain: an engine's kind may be in any letter case") {
  const Resources resources("generic", {"cores.engines.matrix.kind=Systolic"}, false);
  CHECK(settings_for(resources.halved(), "cores.engines.matrix.rows") ==
        Words{"cores.engines.matrix.rows=64"});
}

void check_cures(std::initializer_list<SocPart> parts) {
  for (const Starved& starved : starved_machines()) {
    const PartInfo& part = info(info(starved.cause).part);
    if (std::ranges::count(parts, part.part) == 0) continue;
    INFO(starved.settings.front());
    const Json found = json_from("explain", scratch_json(starved.workload), starved.settings);
    CHECK(found.at("ideal").at(0).at("part") == part.name);
    CHECK_THAT(found.at("best").at("resource").get<std::string>(), Catch::StartsWith(starved.cure));
    CHECK(found.at("best").at("speedup").get<double>() > 1.5);
    for (const Json& ideal : found.at("ideal")) CHECK(ideal.at("status") == "ok");
  }
}

TEST_CASE("explain: the cure ranks first in a core") {
  check_cures({SocPart::compute, SocPart::l1});
}
TEST_CASE("explain: the cure ranks first in L2 and the fabric") {
  check_cures({SocPart::l2, SocPart::fabric});
}
TEST_CASE("explain: the cure ranks first in DMA and DRAM") {
  check_cures({SocPart::dma, SocPart::dram});
}
TEST_CASE("explain: the cure ranks first in PCIe and the host") {
  check_cures({SocPart::pcie, SocPart::host});
}

TEST_CASE("explain: its settings give its times, and halvings are told apart") {
  const std::string workload = scratch_json(one_copy("dram", "l1:0", "1048576"));
  const Json found = json_from("explain", workload, {"dram.channels=2"});
  for (const Json& trial :
       {found.at("best"), found.at("ideal").at(0), found.at("all_free_halvings")}) {
    Words settings = trial.at("set");
    settings.insert(settings.begin(), "dram.channels=2");
    CHECK(json_from("run", workload, settings).at("time_ns") == trial.at("time_ns"));
  }
  CHECK(entry_for(found.at("halved"), "pcie.lanes").at("free") == true);
  CHECK(entry_for(found.at("halved"), "dram.channels").at("free") == false);
  CHECK(entry_for(found.at("halved"), "cores.l1.size").at("status") ==
        "failed");  // the tensor fills it
  CHECK(entry_for(found.at("doubled"), "pcie.lanes").at("status") == "refused");

  const std::string text =
      run_program({"explain", "generic", workload, "--set", "dram.channels=2"}).out;
  CHECK_THAT(text, Contains("Most to gain: dram") && Contains("--set dram.channels=4") &&
                       Contains("--set pcie.lanes=8"));
}

TEST_CASE("explain: a change reaches every place that has the key") {
  const Resources resources(
      "generic",
      {"pcie.dma.outstanding=4", "dram.clock=800MHz", R"(memories.weights={"size": "1 MiB"})",
       R"(cores.overrides={"2-3": {"l1": {"banks": 4}, "dma": {"outstanding": 2}, "engines": {"small": {"kind": "systolic", "rows": 8}}}})"},
      false);
  const std::vector<WhatIf> doubled = resources.doubled(SocPart::dma);
  CHECK(settings_for(doubled, "cores.l1.banks") ==
        Words{"cores.l1.banks=32", "cores.overrides.2-3.l1.banks=8"});
  CHECK(settings_for(doubled, "dma.outstanding") == Words{"dma.outstanding=32",
                                                          "pcie.dma.outstanding=8",
                                                          "cores.overrides.2-3.dma.outstanding=4"});
  CHECK(settings_for(doubled, "cores.engines.small.columns") ==
        Words{"cores.overrides.2-3.engines.small.columns=256"});
  CHECK(settings_for(doubled, "memories.weights.size") == Words{"memories.weights.size=2MiB"});

  const Config ideal = resources.load(settings_for(resources.ideal(), "cores.engines"));
  for (const NamedEngine& engine : ideal.cores[3].engines)
    CHECK(engine.model->clock.gigahertz() == 1000);
  for (const WhatIf& change : resources.ideal()) CHECK(change.refusal.empty());
}

TEST_CASE("explain: an in-memory engine that waits for its results is given more of them") {
  // A pass over 512 columns takes 512 cycles with one result a cycle, and 256 with two.
  const std::string product = write_scratch("product.json", R"({
    "tensors": {"a": {"shape": [256, 64], "dtype": "i8", "in": "l2"},
                "b": {"shape": [64, 512], "dtype": "i8", "in": "l2"},
                "c": {"shape": [256, 512], "dtype": "i8", "in": "l2"}},
    "ops": [{"op": "matmul", "a": "a", "b": "b", "to": "c"}]})");
  const Json found =
      json_from("explain", product,
                {"cores.count=1", R"(cores.engines.matrix={"kind": "in_memory", "results": 1})"});
  const Json& trial = entry_for(found.at("doubled"), "cores.engines.matrix.results");
  CHECK(trial.at("speedup").get<double>() == Approx(2).epsilon(0.05));
}

TEST_CASE("explain: each side of an engine that can limit it is doubled") {
  const Resources resources("generic",
                            {R"(cores.engines.cells={"kind": "in_memory"})",
                             R"(cores.engines.pixels={"kind": "pixel_array"})"},
                            false);
  const std::vector<WhatIf> doubled = resources.doubled(SocPart::compute);
  for (const std::string key : {"cells.columns", "cells.input_bits", "cells.results",
                                "pixels.outputs", "pixels.word", "pixels.pointwise.channels"}) {
    INFO(key);
    CHECK(settings_for(doubled, "cores.engines." + key).size() == 1);
  }
}

TEST_CASE("explain: a nested key of an engine that only an override brings is doubled") {
  const Resources resources(
      "generic", {R"(cores.overrides={"1": {"engines": {"pixels": {"kind": "pixel_array"}}}})"},
      false);
  CHECK(settings_for(resources.doubled(SocPart::compute), "cores.engines.pixels.dense.channels") ==
        Words{"cores.overrides.1.engines.pixels.dense.channels=56"});
}

TEST_CASE("explain: an address trace keeps its pace") {
  const Json found =
      json_from("explain", write_scratch("a.trace", "0x0 READ 0\n0x40 READ 100000\n"), {});
  REQUIRE(found.at("ideal").size() == 1);
  CHECK(found.at("ideal").at(0).at("time_ns").get<double>() > 100'000);
  CHECK(found.at("best").is_null());
}

TEST_CASE("explain: bad input is told as run tells it") {
  const Outcome unknown = run_program({"explain", "generic", "resnet5"});
  CHECK(unknown.status == 2);
  CHECK_THAT(unknown.err, Contains("resnet50"));
  const Outcome too_large =
      run_program({"explain", "generic", scratch_json(one_copy("dram", "l1:0", "2000000"))});
  CHECK(too_large.status == 2);
  CHECK_THAT(too_large.err, Contains("l1:0"));
}

}  // namespace
}  // namespace millrace::test
