#include "tests/validation/network/wormhole_cases.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <nlohmann/json.hpp>

#include "tests/sim/support/scratch.hpp"
#include "tests/validation/network/reference_table.hpp"
#include "tests/validation/program_run.hpp"

namespace millrace::test {
namespace {

using Document = nlohmann::ordered_json;

// These belong to the software of the tests, not to the chip, and are fitted. The first is its
// timer and its last wait. The others are what a turn of its loop takes; the usual one is the
// preset's.
constexpr double timer_cycles = 50;
constexpr std::uint64_t usual_turn = 22;
constexpr std::uint64_t turn_reading_one_core = 25;
constexpr std::uint64_t turn_to_another_target = 34;

// Each size of a test has so many cycles to itself.
constexpr std::uint64_t cycles_of_a_size = 50'000'000;

Document bytes_in(const std::string& memory, const std::vector<std::uint64_t>& shape) {
  return {{"shape", shape}, {"dtype", "i8"}, {"in", memory}};
}

// The tests use the same addresses again and again. Here each transfer has its own, so that none
// waits for another, and so the L1s must be larger.
Document run_on_wormhole(const Document& trace, Arguments settings) {
  settings.insert(settings.begin(), {"wormhole", write_scratch("wormhole.json", trace.dump()),
                                     "--exact", "--set=cores.l1.size=4GiB"});
  return Document::parse(result_of(settings));
}

// The tests of one line of the table: the same transfers at each of several sizes.
class TransferTest {
 public:
  explicit TransferTest(const ReferenceRow& row)
      : row_(row),
        count_(std::stoul(row.at("count"))),
        is_read_(row.at("op") == "read"),
        is_multicast_(row.at("cast") != "unicast"),
        is_dram_(row.at("targets").starts_with("bank")) {
    const std::vector<double> place = numbers_in(row.at("core"));
    core_ = static_cast<std::size_t>(8 * place[1] + place[0]);
    const std::vector<double> corners = numbers_in(row.at("targets"));
    if (is_dram_) return;
    const auto corner = [&](std::size_t i) {
      return static_cast<std::size_t>(corners[i % corners.size()]);
    };
    for (std::size_t x = corner(0); x <= corner(2); ++x) {
      for (std::size_t y = corner(1); y <= corner(3); ++y) {
        if (8 * y + x != core_ || row.at("self") == "yes") targets_.push_back(8 * y + x);
      }
    }
  }

  void compare(std::vector<WormholeCase>& cases) {
    const std::vector<double> measured = numbers_in(row_.at("measured"));
    for (std::size_t i = 0; i < measured.size(); i += 2)
      add_size(static_cast<std::uint64_t>(measured[i]));
    const Document result = run_on_wormhole(trace_, settings());
    for (std::size_t i = 0; i < measured.size(); i += 2) {
      const Document& op = result.at("ops").at(i / 2);
      cases.push_back(
          {group(),
           fmt::format("{} {} on network {}, {} x {} B", row_.at("core"), row_.at("targets"),
                       row_.at("network"), count_, measured[i]),
           op.at("end_ns").get<double>() - op.at("start_ns").get<double>() + timer_cycles,
           measured[i + 1]});
    }
  }

 private:
  std::string group() const {
    if (is_multicast_)
      return row_.at("cast") == "linked" ? "Linked multicasts" : "Multicasts, each reserved";
    return fmt::format("{} {}", is_read_ ? "Reads from" : "Writes to", is_dram_ ? "DRAM" : "L1");
  }

  std::uint64_t turn() const {
    if (row_.at("targets") == "banks") return turn_to_another_target;
    return is_read_ && targets_.size() == 1 ? turn_reading_one_core : usual_turn;
  }

  Arguments settings() const {
    // A channel of DRAM holds a whole transfer.
    Arguments all{
        R"(--set=dram.mapping=["byte","bank_group","column","bank","rank","row","channel"])"};
    // A transfer is linked to the next one, so a lone one is not linked.
    if (row_.at("cast") != "linked" || count_ == 1)
      all.emplace_back("--set=fabric.reservation=packet");
    all.push_back(fmt::format("--set=dma.startup={}cycles", turn() - 1));
    return all;
  }

  std::string declare(const std::string& memory, std::uint64_t bytes) {
    const std::string name = fmt::format("t{}", trace_["tensors"].size());
    trace_["tensors"][name] = bytes_in(memory, {count_, bytes});
    return name;
  }
  std::string declare_in_l1(std::size_t core, std::uint64_t bytes) {
    return declare(fmt::format("l1:{}", core), bytes);
  }

  Document copy(const std::string& own, const Document& other, std::uint64_t bytes) const {
    return {{"op", "copy"},
            {"part_of", std::to_string(bytes)},
            {"from", is_read_ ? other : Document(own)},
            {"to", is_read_ ? Document(own) : other},
            {"core", core_},
            {"not_before", fmt::format("{} cycles", start_)},
            {"network", std::stoi(row_.at("network"))}};
  }

  void add_loop(const Document& others, std::uint64_t bytes) {
    const Document op = copy(declare_in_l1(core_, bytes) + "[$i]", others, bytes);
    trace_["ops"].push_back(
        {{"op", "repeat"}, {"count", count_}, {"index", "i"}, {"ops", Document::array({op})}});
  }

  void add_dram_transfers(std::uint64_t bytes) {
    constexpr std::uint64_t channel_size = 1U << 30U;
    const std::uint64_t channels = row_.at("targets") == "banks" ? 12 : 1;
    std::vector<std::string> places;
    for (std::uint64_t channel = 0; channel < channels; ++channel) {
      places.push_back(declare("dram", bytes));
      trace_["tensors"][places.back()]["address"] = channel * channel_size + 256 * bytes;
    }
    const std::string own = declare_in_l1(core_, bytes);
    for (std::uint64_t i = 0; i < count_; ++i) {
      trace_["ops"].push_back(copy(fmt::format("{}[{}]", own, i),
                                   fmt::format("{}[{}]", places[i % channels], i / channels),
                                   bytes));
    }
  }

  void add_size(std::uint64_t bytes) {
    Document destinations;
    if (is_dram_) add_dram_transfers(bytes);
    for (const std::size_t target : targets_) {
      destinations.push_back(declare_in_l1(target, bytes) + "[$i]");
      if (is_multicast_) continue;
      add_loop(destinations.back(), bytes);
      start_ += (count_ - 1) * turn() + turn_to_another_target;
    }
    if (is_multicast_) add_loop(destinations, bytes);
    start_ = (start_ / cycles_of_a_size + 1) * cycles_of_a_size;
    trace_["ops"].push_back({{"op", "barrier"}});
  }

  const ReferenceRow& row_;
  std::uint64_t count_;
  bool is_read_, is_multicast_, is_dram_;
  std::size_t core_;
  std::uint64_t start_ = 0;           // The software comes to the next target in this cycle.
  std::vector<std::size_t> targets_;  // They go column by column.
  Document trace_{{"tensors", Document::object()}};
};

// The chip of the recordings has other rows disabled than the preset, so its cores are placed anew.
double replay(const std::vector<ReferenceRow>& readers) {
  std::vector<std::vector<int>> nodes;
  Document trace{{"tensors", Document::object()}};
  const auto declare_at = [&](double x, double y) {
    const std::vector node{static_cast<int>(x), static_cast<int>(y)};
    auto core = std::ranges::find(nodes, node);
    if (core == nodes.end()) core = nodes.insert(core, node);
    const std::string name = fmt::format("t{}", trace["tensors"].size());
    trace["tensors"][name] = bytes_in(fmt::format("l1:{}", core - nodes.begin()), {4096});
    return name;
  };
  for (const ReferenceRow& reader : readers) {
    const std::vector<double> place = numbers_in(reader.at("reader"));
    const std::vector<double> reads = numbers_in(reader.at("reads"));
    for (std::size_t i = 0; i < reads.size(); i += 3) {
      const std::string from = declare_at(reads[i], reads[i + 1]);
      // A copy between two L1s is made by the engine at its destination.
      trace["ops"].push_back({{"op", "copy"},
                              {"from", from},
                              {"to", declare_at(place[0], place[1])},
                              {"network", std::stoi(reader.at("network"))},
                              {"not_before", fmt::format("{} cycles", reads[i + 2])}});
    }
  }
  const Document result =
      run_on_wormhole(trace, {fmt::format("--set=cores.count={}", nodes.size()),
                              "--set=fabric.nodes.cores=" + Document(nodes).dump()});
  return result.at("cycles").get<double>() + timer_cycles;
}

}  // namespace

std::vector<WormholeCase> compare_wormhole_transfers(bool is_quick) {
  std::vector<WormholeCase> cases;
  for (const ReferenceRow& row : read_reference("wormhole_transfers.csv")) {
    if (!is_quick || row.at("count") == "1") TransferTest(row).compare(cases);
  }
  return cases;
}

std::vector<WormholeCase> compare_wormhole_traces() {
  std::map<std::string, std::vector<ReferenceRow>> traces;
  for (const ReferenceRow& row : read_reference("wormhole_traces.csv"))
    traces[row.at("trace")].push_back(row);
  std::vector<WormholeCase> cases;
  for (const auto& [name, readers] : traces)
    cases.push_back(
        {"Recorded traces between L1s", name, replay(readers), std::stod(readers[0].at("cycles"))});
  return cases;
}

}  // namespace millrace::test
