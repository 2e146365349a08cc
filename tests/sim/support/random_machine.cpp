#include "tests/sim/support/random_machine.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/split.hpp>

#include "tests/support/seeds.hpp"

namespace millrace::test {
namespace {

// Each is KEY=VALUE|VALUE|..., where a value may go on to set further keys after a space.
using Options = std::vector<std::string>;

const std::string clocks = "clock=333MHz|1.2GHz|1001MHz|2.7GHz|47MHz|1.2GHz|333MHz|70kHz|700GHz";
const std::string delays = "0cycles|1cycles|7cycles|1234ps|40ns";

const Options core{clocks, "queue=1|2|5"};
const Options sram{clocks, "banks=1|3|64", "bank_width=1B|6B|32B|1KiB", "latency=" + delays,
                   "queue=1|2|100"};
const Options cache{"replacement=fifo|random",
                    "write_policy=write_through",
                    "write_allocate=false",
                    "miss_registers=1|3|40",
                    "write_buffers=2|3|40",
                    "sectors=2|16",
                    "hash=true"};
const Options fabric{clocks, "width=3B|16B|100B", "latency=" + delays,
                     "arbitration=interleaved|priority", "queue=1|2"};
const Options grid_keys{"columns=1|2|5",
                        "router_latency=" + delays,
                        "link_latency=" + delays,
                        "buffer=1|2|7|15",
                        "header_flits=0|3",
                        "max_packet=7B|100B",
                        "interleave=8B|100B",
                        "l1_reads=1|2",
                        "loopback=true",
                        "reservation=packet|series",
                        "reservation_latency=" + delays,
                        "turns=0|1",
                        "nodes.l2=[[0,0]]|[[0,0],[0,0],[0,0],[0,0]]",
                        "nodes.dram=[[0,0]]"};
const Options dma{clocks,         "packet=8B|50B|256B|64KiB", "outstanding=1|2|300",
                  "width=3B|40B", "startup=" + delays,        "buffer=1B|100B|1KiB",
                  "aligned=true", "l1_duplex=false",          "order=l1"};
const Options dram{
    "channels=1|2|3",
    "ranks=2|3",
    R"(hash=["auto"]|["bank^row"]|["channel^column","9^13"])",
    "tck=10ps|333ps|2500ps",
    "pseudo_channels=1|2",
    "banks_per_group=1|3",
    R"(mapping=["byte","column:256B","channel","bank_group","column","bank","row"]|["byte","column","channel","bank_group","bank","row"]|["byte","channel","bank","bank_group","column","row"])"};
const Options controller{"scheduler=fcfs",           "page_policy=closed",
                         "partial_writes=masked",    "partial_writes_block=true",
                         "read_queue=1|2|7",         "write_queue=1|2|7",
                         "write_high=1|3|100",       "starvation_limit=1|5",
                         "port_queue=1|2",           "port_turn=1B|100B|1MiB",
                         "min_access=64B|128B|512B", "units=false",
                         "latency=" + delays};
const Options pcie{"generation=1|2|3|5|6|7",
                   "lanes=1|2|4|8",
                   "tags=1|3",
                   "channels=1|3|4",
                   "completion_boundary=128B",
                   "completion_split=every_boundary",
                   "ecrc=true",
                   "latency=1ps|100ns",
                   "read_interval=7ns",
                   "write_interval=11ns",
                   "credits.posted_headers=1|3",
                   "credits.non_posted_headers=1|3"};
// The credits are the fewest that can be accepted.
const Options packets{"max_payload=128B credits.posted_data=8|256B credits.posted_data=16|4KiB",
                      "max_read_request=128B credits.completion_headers=3 "
                      "credits.completion_data=9|4KiB credits.completion_data=256|"
                      "512B credits.completion_data=33"};
const Options host{clocks,           "latency=" + delays,    "bandwidth=300MB/s|7GB/s",
                   "queue=1|2",      "launch=" + delays,     "notice=" + delays,
                   "call=" + delays, "call_start=" + delays, "dispatch=" + delays};
const Options compile{"buffers=1|3",
                      "tile.m=1|9",
                      "tile.height=1|2",
                      "tile.width=3",
                      "tile.batch=1",
                      "loader.tile=4 loader.schedule=single|4 loader.schedule=multi",
                      "window=1|2|9",
                      "power_of_two_tiles=true",
                      "cores=1|2",
                      "order=m_outer|n_outer",
                      "staging=on|off",
                      "split_k=1|2",
                      "keep_sums=false",
                      "fuse=false",
                      "weights_run_ahead=false",
                      "resident_weights=false",
                      "reserved.l1=1KiB",
                      "activations_in=[]",
                      R"(untiled=["add","matmul","conv"])"};

const std::vector<std::pair<std::string, Options>> engines{
    {"systolic",
     {"rows=1|5|16", "columns=1|7|16", "arrays=2|3", "dataflow=os|is", "overlap_folds=false",
      "pack_groups=false", "pack_taps=false", "instruction_length=1|5", "issue_interval=3",
      "weight_width=1B|64B", "partial_sums=l1", "accumulator=600B|4KiB", "mac_rate.i8=0.3|2",
      "mac_rate.i4=4"}},
    {"in_memory",
     {"rows=64|96", "columns=64|128", "cell_bits=1|4", "input_bits=3|8", "results=1|5",
      "row_granule=1|8", "column_granule=1|8", "replicas=1|3", "weight_sets=2|6",
      "reload_width=3B|1KiB", "overlap_reload=true"}},
    {"pixel_array",
     {"rows=1|3", "columns=1|4", "outputs=5|64", "kernel=2", "weight_bits=2|5", "word=3B|64B",
      "prefetch=true", "prefetch_overhead=5", "reshape_pointwise=false", "dense.channels=3",
      "pointwise.channels=5", "depthwise.channels=4"}},
    {"vector", {"lanes=1|7|256", "mac_rate=0.5|4", "mac_bits=8", "passes.add=3"}}};
const Options any_engine{clocks, "accepts.stride=1", "accepts.split_depth=false",
                         "accepts.variable_weights=false", R"(accepts.steps=["add","relu"])"};

std::vector<std::string> split(const std::string& text, char mark) {
  std::vector<std::string> parts;
  boost::split(parts, text, [mark](char c) { return c == mark; });
  return parts;
}

class Builder {
 public:
  Builder(Random& random, RandomMachine& machine)
      : random_(random), machine_(machine), rarity_(between(random, 2, 6)) {}

  void build() {
    add_memories();
    add_cores();
    vary("fabric", fabric);
    vary("dma", dma);
    vary(one_of(random_, {"cores.dma", "dma.system", "pcie.dma"}), dma);
    set("dma.system", "count=0|1|3");
    add_host();
    set("pool", "slots=1|2");
    set("pool", "slot_size=4KiB replacement=fifo|4KiB replacement=lru");
    vary("compile", compile);
    if (machine_.networks != 0) add_network();
  }

 private:
  void set(const std::string& block, const std::string& option) {
    const std::size_t values = option.find('=') + 1;
    const std::string chosen = one_of(random_, split(option.substr(values), '|'));
    for (const std::string& setting : split(option.substr(0, values) + chosen, ' ')) {
      machine_.settings.push_back(fmt::format("{}.{}", block, setting));
    }
  }
  void vary(const std::string& block, const Options& options) {
    for (const std::string& option : options) {
      if (one_in(random_, rarity_)) set(block, option);
    }
  }

  void add_dram() {
    const std::string device = one_of(random_, {"ddr4-3200", "ddr5-4800", "lpddr4x-4266",
                                                "lpddr5-6400", "hbm2-2000", "hbm3-6400"});
    const bool has_per_bank = device.starts_with("hbm") || device.starts_with("lpddr5");
    set("dram", "device=" + device);
    set("dram.controller", has_per_bank ? "refresh=all_bank|per_bank|off" : "refresh=all_bank|off");
    vary("dram", dram);
    vary("dram.controller", controller);
    machine_.shared.emplace_back("dram");
  }

  void add_cache() {
    const std::uint64_t line = 16U << random_.below(7);
    const std::uint64_t ways = between(random_, 1, 5);
    const std::uint64_t sets =
        between(random_, 16, 40) / (one_in(random_, 2) && line >= 256 ? 16 : 1);
    const std::uint64_t scratchpad = random_.below(2) << 20U;
    set("l2", fmt::format("mode=cache line={}B ways={} scratchpad={}B size={}B", line, ways,
                          scratchpad, scratchpad + line * ways * sets));
    vary("l2", cache);
    if (sets % 2 == 0) vary("l2", {"partitions=2", "partition_latency=" + delays});
    vary("dma", {"packet_rows=2|50"});
    vary("cores", {"load_cache=512B|4KiB"});
    if (scratchpad != 0) machine_.shared.emplace_back("l2");
  }

  void add_memories() {
    machine_.has_dram ? add_dram() : remove("dram");
    const std::uint64_t l2 = machine_.has_dram ? random_.below(6) : 0;
    if (l2 == 5) {
      remove("l2");
    } else {
      if (l2 >= 3) add_cache();
      if (l2 == 2) set("l2", "size=1000B|4KiB|16KiB");
      if (l2 <= 1) machine_.shared.emplace_back("l2");
      if (l2 <= 2) vary("compile", {"home=l2", "reserved.l2=512B", "weights_spare=2KiB"});
      add_sram("l2");
    }
    for (std::uint64_t count = random_.below(3); count > 0; --count) {
      machine_.shared.push_back(fmt::format("extra{}", count));
      set("memories." + machine_.shared.back(), "size=1MiB|1000001B");
      add_sram("memories." + machine_.shared.back());
    }
  }

  void add_sram(const std::string& block) {
    vary(block, sram);
    set(block, "ports=1|2|3");
  }

  void add_engine(const std::string& block) {
    const auto& [kind, options] = engines[random_.below(engines.size())];
    set(block, "kind=" + kind);
    vary(block, options);
    vary(block, any_engine);
    if (const std::string memory = one_of(random_, machine_.shared); memory != "dram") {
      vary(block, {fmt::format(R"(ports.memories=["{}"])", memory), "ports.width=2B|48B"});
      vary("compile", {fmt::format(R"(weights_in=["{}"])", memory)});
    }
  }

  void add_cores() {
    set("cores", fmt::format("count={} reaches_other_l1={}", machine_.cores, machine_.is_open));
    vary("cores", core);
    set("cores.l1", "size=24KiB|33333B|1MiB");
    vary("cores.l1", sram);
    add_engine("cores.engines.matrix");
    add_engine("cores.engines.vector");
    // It takes whatever the others refuse.
    set("cores.engines.spare", "kind=vector mac_rate=1 lanes=32");
    if (one_in(random_, 3)) {
      const std::string unlike = fmt::format("cores.overrides.{}", random_.below(machine_.cores));
      vary(unlike, core);
      vary(unlike + ".l1", sram);
      vary(unlike + ".dma", dma);
      vary(unlike + ".engines", {"matrix=null"});
    }
  }

  void add_host() {
    if (!machine_.has_host) return remove("host");
    std::vector<std::string> reached = machine_.shared;
    reached.emplace_back("l1");
    if (!machine_.is_open) reached.resize(1);
    set("host", fmt::format(R"(reaches=["{}"])", fmt::join(reached, R"(",")")));
    vary("host", host);
    vary("pcie", pcie);
    vary("pcie", packets);
  }

  void add_network() {
    const std::string kind = one_of(random_, {"mesh", "torus", "ring"});
    std::vector<std::string> routings;
    while (routings.size() < machine_.networks)
      routings.emplace_back(kind == "mesh" ? one_of(random_, {"xy", "yx"})
                                           : one_of(random_, {"xy", "+x+y", "-y-x"}));
    set("fabric", fmt::format(R"(kind={} multicast=true networks=["{}"])", kind,
                              fmt::join(routings, R"(",")")));
    set("fabric", kind == "mesh" ? "virtual_channels=1|2" : "virtual_channels=2|3");
    if (kind != "ring") vary("fabric", {"rows=1|2|4"});
    vary("fabric", grid_keys);
  }

  void remove(const std::string& block) { machine_.settings.push_back(block + "=null"); }

  Random& random_;
  RandomMachine& machine_;
  std::uint64_t rarity_;  // of a key that differs from its default
};

}  // namespace

RandomMachine::RandomMachine(Random& random, bool is_grid)
    : cores(between(random, 1, is_grid ? 9 : 4)),
      networks(is_grid ? between(random, 1, 2) : 0),
      has_dram(!one_in(random, 10)),
      has_host(!one_in(random, 6)),
      is_open(one_in(random, 2)) {
  Builder(random, *this).build();
}

}  // namespace millrace::test
