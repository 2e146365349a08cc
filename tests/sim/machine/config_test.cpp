#include "sim/machine/config.hpp"

#include <nlohmann/json.hpp>

#include "models/dram/address_map.hpp"
#include "sim/io/errors.hpp"
#include "sim/io/files/catalog.hpp"
#include "sim/io/quantity.hpp"
#include "sim/machine/reference.hpp"
#include "tests/sim/support/scratch.hpp"
#include "tests/support/places.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

using Catch::Contains;

std::string error_of(const std::string& config, const std::vector<std::string>& settings = {}) {
  try {
    load_config(config, settings);
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

TEST_CASE("config: quantities carry units") {
  CHECK(size_units.parse("8MiB") == 8U << 20U);
  CHECK(size_units.parse(" 1.5\u00A0KiB ") == 1536);
  CHECK(size_units.parse("2 KB") == 2000);
  CHECK(size_units.parse("2 kb") == 2000);
  CHECK(frequency_units.parse("1.2 GHz") == 1'200'000'000);
  CHECK(time_units.parse("0.625 ns") == 625);
  for (const char* wrong : {"8", "MiB", "8 Mb", "0.5 B", "-1 B", "8 ns", "1,024 B", "1e30 B"}) {
    INFO(wrong);
    CHECK_FALSE(size_units.parse(wrong));
  }
  CHECK_FALSE(time_units.parse("0.4 ps"));
}

TEST_CASE("config: generic is the machine that the manual describes") {
  const Config config = load_config("generic");
  CHECK(config.cores.size() == 4);
  CHECK(config.cores[3].l1.size == 1_MiB);
  CHECK(config.cores[3].engines.at(0).model->peak_macs_per_cycle() == 128UL * 128);
  CHECK(config.shared_memories.at(0).sram.size == 16_MiB);
  CHECK(config.dram->peak_gb_s() == 256);
  CHECK(config.host_side->pcie.peak_gb_s() == Approx(31.51).epsilon(0.001));
}

TEST_CASE("config: files extend each other and null removes") {
  write_scratch("base/machine.json",
                R"({"extends": "generic", "l2": null, "cores": {"count": 2}})");
  const std::string file = write_scratch(
      "mine.json",
      "\xEF\xBB\xBF// mine\r\n"
      R"({"extends": "base/machine.json", "cores": {"l1": {"banks": 8}, "engines": {"vector": null}}})");
  const Config config = load_config(file, {"cores.count=3", "dram.timing.CL=20", "host=null"});
  CHECK(config.shared_memories.empty());
  CHECK(config.cores.size() == 3);
  CHECK(config.cores[0].l1.banks == 8);
  CHECK(config.cores[0].l1.size == 1_MiB);
  CHECK(config.cores[0].engines.size() == 1);
  CHECK(config.dram->timing.cl == 20_cycles);
  CHECK_FALSE(config.host_side);
}

TEST_CASE("config: DMA engines and clocks inherit unless they are set") {
  const Config config =
      load_config("generic", {"dma.packet=1KiB", "cores.dma.outstanding=4", "pcie.dma.packet=512 B",
                              "cores.clock=2GHz", "fabric.clock=500MHz"});
  CHECK(config.cores[0].dma.packet == 1_KiB);
  CHECK(config.cores[0].dma.outstanding == 4);
  CHECK(config.system_dma.dma.outstanding == 16);
  CHECK(config.host_side->dma.packet == 512_B);
  CHECK(config.shared_memories[0].sram.clock.gigahertz() == 2);
  CHECK(config.system_dma.dma.clock.gigahertz() == 2);
  CHECK(config.fabric.clock.gigahertz() == 0.5);
}

const std::string unlike_cores = R"(cores.overrides={
  "0-1": {"clock": "2 GHz", "engines": {"vector": null}},
  "1,3": {"l1": {"size": "2 MiB"}, "engines": {"matrix": {"kind": "vector", "lanes": 8}}}})";

TEST_CASE("config: overrides make cores differ") {
  const std::vector<CoreParams> cores = load_config("generic", {unlike_cores}).cores;
  CHECK(cores[0].l1.clock.gigahertz() == 2);
  CHECK(cores[0].engines.size() == 1);
  CHECK(cores[1].dma.clock.gigahertz() == 2);
  CHECK(cores[1].l1.size == 2_MiB);
  CHECK(cores[2].l1.size == 1_MiB);
  CHECK(cores[2].engines.size() == 2);
  CHECK(cores[3].engines.at(0).model->summary() == "vector, 8 lanes");
}

TEST_CASE("config: DRAM takes a clock and a mapping without its optional fields") {
  const Config config = load_config(
      "generic", {"dram.clock=800MHz", "dram.ranks=2",
                  R"(dram.mapping=["byte", "bank_group", "channel", "column", "bank", "row"])"});
  CHECK(config.dram->tck == 1250_ps);
  const AddressMap shortened(*config.dram);
  const AddressMap full(
      *load_config("generic", {"dram.ranks=2", "dram.mapping=null", "dram.hash=null"}).dram);
  for (std::uint64_t burst = 1; burst < 1U << 28U; burst *= 2) {
    CHECK(shortened.locate(burst).bank == full.locate(burst).bank);
  }
}

TEST_CASE("config: a mapping of one's own gets no hash unasked") {
  using Names = std::vector<std::string>;
  const Names own{"byte", "column", "channel", "bank_group", "bank", "row"};
  const std::string list = R"(["byte", "column", "channel", "bank_group", "bank", "row"])";
  const std::string file =
      scratch_json(R"({"extends": "generic", "dram": {"mapping": )" + list + "}}");
  const std::string resolved = scratch_json(load_config("generic").resolved->dump());
  for (const Config& config : {load_config(file), load_config("generic", {"dram.mapping=" + list}),
                               load_config(resolved, {"dram.mapping=" + list})}) {
    CHECK(config.dram->mapping == own);
    CHECK(config.dram->hash.empty());
  }
  CHECK(load_config("generic", {R"(dram.hash=["auto"])", "dram.mapping=" + list}).dram->hash ==
        Names{"auto"});
  CHECK(load_config("generic", {"dram.device=ddr5-6400", "dram.channels=7"}).dram->hash ==
        Names{"auto"});

  const std::string device = scratch_json(read_whole(device_catalog.resolve("ddr4-3200", "")));
  const Config of_file = load_config("generic", {"dram.device=" + device});
  CHECK(of_file.dram->mapping.at(1) == "bank_group");
  CHECK(of_file.dram->hash.empty());
}

TEST_CASE("config: a resolved config is a config and resolves to itself") {
  for (const std::string& device : device_catalog.names()) {
    const Config config =
        load_config("generic", {unlike_cores, "dram.device=" + device, "pcie.dma.width=8B",
                                R"(memories.weights={"size": "3 MB", "clock": "1.2 GHz"})"});
    const std::string saved = scratch_json(config.resolved->dump());
    CHECK(*load_config(saved).resolved == *config.resolved);
    CHECK(load_config(saved, {"dma.packet=64B"}).cores[1].dma.packet == 64_B);
  }
}

TEST_CASE("config: a bad setting is refused with the flag and key and value and what is allowed") {
  const auto [setting, message] = GENERATE(table<std::string, std::string>({
      {"l2.sise=8MiB", "--set l2.sise=8MiB: l2.sise: unknown key 'sise'; did you mean 'size'?"},
      {"L2=null", "unknown key 'L2'; did you mean 'l2'?"},
      {"l2.size=8", "l2.size: got 8; expected a size from 256 B to 1 TiB, with its unit"},
      {"l2.size=8ns", "got \"8ns\"; expected a size"},
      {"l2.size=null", "l2.size: this key is missing"},
      {R"(memories.w={"size": "1 MiB", "mode": "cache"})", "only l2 can be a 'cache'"},
      {"l2=3", "l2: got 3; expected an object"},
      {"cores.count=0", "got 0; expected a whole number from 1 to 1024"},
      {"cores.count=2.5", "got 2.5; expected a whole number"},
      {"cores.engines.matrix.dataflow=rs", "Allowed: ws, os, is"},
      {"cores.engines.vectr=null", "nothing to remove: unknown name 'vectr'"},
      {"cores.engines.matrix.accumulator=4B", "cannot hold a sum for each of 128 columns"},
      {"cores.overrides.2-4.queue=1", "expected cores from 0 to 3"},
      {"cores.overrides.1.l1.banks=0", "cores.overrides.1.l1.banks: got 0"},
      {"dram.device=hbm2", "unknown DRAM device 'hbm2'"},
      {"dram.timing.RASS=3", "did you mean 'RAS'?"},
      {"pcie.lanes=3", "expected a power of two from 1 to 16"},
      {"pcie.generation=8", "got 8; expected a whole number from 1 to 7"},
      {"pcie.credits.posted_data=15", "got 15, but one packet of max_payload can need 16"},
      {"pcie.credits.completion_headers=2", "one read of max_read_request can need 3"},
      {R"(host.reaches=["l3"])", "unknown memory 'l3'"},
      {"version=2", "this file needs a newer millrace"},
      {"chips=0", "1 to 64"},
      {"l2.size", "expected KEY=VALUE"},
  }));
  CHECK_THAT(error_of("generic", {setting}), Contains(message));
}

TEST_CASE("config: a bad file is refused by its name") {
  const std::string base =
      write_scratch("base.json", R"({"extends": "generic", "fabric": {"width": "0 B"}})");
  CHECK_THAT(error_of(scratch_json(R"({"extends": "base.json", "fabric": {"queue": 2}})")),
             Contains(base + ": fabric.width: got \"0 B\""));
  CHECK_THAT(error_of(write_scratch("loop.json", R"({"extends": "./loop.json"})")),
             Contains("in a loop"));
  CHECK_THAT(error_of(scratch_json(R"({"l2": {"size": 1, "size": 2}})")),
             Contains("l2.size: this key comes twice"));
  CHECK_THAT(error_of(scratch_json("{\n\n\"l2\": }")), Contains("line 3"));
  CHECK_THAT(error_of(scratch_json(std::string(100'000, '['))), Contains("nested deeper"));
  CHECK_THAT(error_of("generc"), Contains("did you mean 'generic'?"));
}

TEST_CASE("config: the page of keys is what the declarations say") {
  INFO("rewrite it with: build/millrace list --keys > docs/reference/config-keys.md");
  const bool is_current =
      read_whole(source_path("docs/reference/config-keys.md")) == key_reference();
  CHECK(is_current);
}

}  // namespace
}  // namespace millrace::test
