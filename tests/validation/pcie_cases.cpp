#include "tests/validation/pcie_cases.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/split.hpp>
#include <filesystem>
#include <fstream>

#include "models/host/host_memory.hpp"
#include "sim/compile/compiler.hpp"
#include "sim/frontend/open_workload.hpp"
#include "sim/runtime/simulation.hpp"
#include "tests/support/places.hpp"

namespace millrace::test {
namespace {

using Row = std::vector<std::string>;

std::filesystem::path beside(const std::string& file) {
  return source_path("tests/validation/" + file);
}

std::vector<Row> read_rows(const std::string& file) {
  std::ifstream lines(beside(file));
  std::vector<Row> rows;
  for (std::string line; std::getline(lines, line);) {
    if (line.empty() || line.starts_with('#')) continue;
    boost::split(rows.emplace_back(), line, [](char c) { return c == ','; });
  }
  if (rows.empty()) throw std::runtime_error("no cases in " + file);
  return rows;
}

// Keeps a link busy with rounds of a read, a write or one of each. Like the model's, its host
// answers at once.
class LinkRig : public sc_core::sc_module {
 public:
  LinkRig(const sc_core::sc_module_name& name, const PcieParams& params, Bytes size,
          std::vector<bool> ways)
      : sc_module(name),
        size_(size),
        ways_(std::move(ways)),
        answers_(size > 4_KiB ? 64 : 512),
        link_("link", params) {
    for (const bool writes : {false, true}) {
      (writes ? writer_ : reader_).socket.bind(link_.device_socket(0, writes));
      link_.host_socket(writes).bind(host_.socket(writes ? 1 : 0));
    }
  }

  // Each way, leaving out the rounds that fill and drain the window.
  double gbit_s() const {
    const std::size_t rounds = ends_.size() - 4 * window;
    return 8 * gb_per_s(size_ * rounds, ends_.at(2 * window + rounds) - ends_.at(2 * window));
  }

 private:
  static constexpr std::size_t window = 8;

  void start_of_simulation() override { wakeup_.fire_by(Time{}); }
  void start_rounds() {
    for (; started_ < std::min(answers_.size(), ends_.size() + window); ++started_) {
      for (const bool writes : ways_) {
        (writes ? writer_ : reader_).send(pool_.make(writes, Address{}, size_, started_));
      }
    }
  }
  bool take_response(const Payload& response) {
    if (++answers_[PacketPool::tag_of(response)] == ways_.size()) ends_.push_back(now());
    wakeup_.fire_by(now());
    return true;
  }

  Bytes size_;
  std::vector<bool> ways_;
  std::vector<std::size_t> answers_;  // by round
  std::size_t started_ = 0;
  std::vector<Time> ends_;
  PacketPool pool_;
  InitiatorPort reader_{"reader", {std::bind_front(&LinkRig::take_response, this)}};
  InitiatorPort writer_{"writer", {std::bind_front(&LinkRig::take_response, this)}};
  PcieLink link_;
  HostMemory host_{"host", {.latency = 0_ns, .bandwidth = 1000_GBps}, 2};
  TimedEvent wakeup_{[this] { start_rounds(); }};
};

// The whole machine, as a user would run it.
struct CardRig {
  CardRig(const std::string& read_request, const std::vector<std::string>& params)
      : config(load_config("nfp6000", {"pcie.max_read_request=" + read_request + "B"})),
        workload(open_workload(beside("pcie_transfers.json"), params)),
        simulation(config, topology, compiler, false) {}

  Config config;
  std::unique_ptr<Workload> workload;
  Topology topology{config};
  Compiler compiler{config, topology, *workload};
  Simulation simulation;
};

enum Group : std::size_t {
  model_reads,
  model_writes,
  model_both,
  card_fit_rows,
  card_latency,
  card_other_reads,
  card_other_writes
};

// A case, and how to read its figure once the kernel has run.
struct Pending {
  Group group;
  std::string name;
  double reference;
  std::function<double()> measure;
};

void add_model_cases(const Row& row, std::vector<Pending>& cases) {
  const auto number = [&](std::size_t column) { return std::stoull(row.at(column)); };
  const PcieParams params{.generation = number(0),
                          .lanes = number(1),
                          .max_payload = Bytes{number(2)},
                          .max_read_request = Bytes{number(3)},
                          .channels = 1,
                          .completion_split = row[4] == "mps" ? CompletionSplit::max_payload
                                                              : CompletionSplit::every_boundary};
  const std::vector<std::vector<bool>> ways{{false}, {true}, {false, true}};
  for (const Group group : {model_reads, model_writes, model_both}) {
    const auto rig = std::make_shared<LinkRig>(sc_core::sc_gen_unique_name("rig"), params,
                                               Bytes{number(5)}, ways[group]);
    cases.push_back({group, fmt::to_string(fmt::join(row.begin(), row.begin() + 6, " ")),
                     std::stod(row.at(6 + group)), [rig] { return rig->gbit_s(); }});
  }
}

void add_card_cases(const Row& row, std::vector<Pending>& cases) {
  const int size = std::stoi(row.at(2));
  const auto add = [&](Group group, std::size_t column, std::vector<std::string> params) {
    const std::string name = fmt::format("{}, {} B {}", row[0], size, fmt::join(params, " "));
    params.push_back("size=" + row[2]);
    const auto rig = std::make_shared<CardRig>(row[1], params);
    cases.push_back({group, name, std::stod(row.at(column)), [rig, group] {
                       const Result result = rig->simulation.take_result();
                       return group == card_latency
                                  ? to_ns(result.time)
                                  : 8 * gb_per_s(result.ops.at(0).bytes, result.time);
                     }});
  };
  // At these sizes the link is the limit, on every host.
  const bool read_fits = size == 512 || size == 2048;
  add(read_fits ? card_fit_rows : card_other_reads, 3, {});
  add(read_fits || size == 1024 ? card_fit_rows : card_other_writes, 4, {"from=l2", "to=host"});
  add(card_latency, 5, {"count=1"});
}

}  // namespace

Errors PcieGroup::errors() const {
  Errors errors;
  for (const Case& each : cases) errors.add(each.simulated, each.reference);
  return errors;
}

bool PcieGroup::meets_target() const {
  return (mean_target == 0 || errors().mean() <= mean_target) &&
         (worst_target == 0 || errors().worst() <= worst_target);
}

std::vector<PcieGroup> compare_pcie() {
  std::vector<Pending> cases;
  for (const Row& row : read_rows("pcie_model.csv")) add_model_cases(row, cases);
  for (const Row& row : read_rows("pcie_measured.csv")) add_card_cases(row, cases);
  sc_core::sc_start();

  std::vector<PcieGroup> groups{{"Model: reads", 3},
                                {"Model: writes", 3},
                                {"Model: both ways", 3},
                                {"Card: bandwidth where the link is the limit", 0, 5},
                                {"Card: idle read latency, 64 B to 2 KiB", 0, 10},
                                // These two limits are the known errors, rounded up.
                                {"Card: other reads", 0, 16},
                                {"Card: other writes", 0, 14}};
  for (const Pending& each : cases) {
    groups[each.group].cases.push_back({each.name, each.measure(), each.reference});
  }
  return groups;
}

}  // namespace millrace::test
