#include "tests/sim/support/bounds.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "models/dram/dram_params.hpp"
#include "sim/result/result_files.hpp"

namespace millrace::test {
namespace {

double number(const Json& object, const char* key) {
  return object.at(key).get<double>();
}

double sum_of(const Json& numbers) {
  double sum = 0;
  for (const Json& each : numbers) sum += each.is_number() ? each.get<double>() : sum_of(each);
  return sum;
}

class Bounds {
 public:
  Bounds(const Config& config, const Result& result)
      : config_(config), json_(head_json(result)), time_(number(json_, "time_ns")) {
    json_.erase("config");
    for (std::size_t row = 0; row < result.ops.size(); ++row) {
      json_["ops"].push_back(operation_json(result, row));
    }
    check_numbers("", json_);
    check_totals();
    for (const auto& [name, memory] : json_["memories"].items()) check_memory(name, memory);
    for (const auto& [name, link] : json_["links"].items()) check_link(name, link);
    for (std::size_t core = 0; core < config.cores.size(); ++core) check_core(core);
    for (const auto& [name, requester] : json_["requesters"].items()) {
      if (name.starts_with("system")) check_dma(name, config.system_dma.dma);
      if (name.starts_with("pcie")) check_dma(name, config.host_side->dma);
    }
    for (const Json& op : json_["ops"]) check_operation(op);
  }

  const std::string& broken() const { return broken_; }

 private:
  // Times are whole picoseconds, so `slack` allows for those that were rounded.
  void at_most(const std::string& what, double value, double limit, double slack = 0) {
    if (value <= limit * (1 + 1e-9) + slack) return;
    broken_ += fmt::format("{}: {} is above {}\n", what, value, limit);
  }
  void at_most(const std::string& name, const Json& object, const char* key, double limit) {
    at_most(fmt::format("{}.{}", name, key), number(object, key), limit);
  }
  void equal(const std::string& what, double a, double b, double slack) {
    at_most(what, std::max(a, b), std::min(a, b), slack);
  }

  // A negative count would have wrapped around.
  void check_numbers(const std::string& path, const Json& value) {
    if (value.is_number()) {
      at_most(path + ", negated", -value.get<double>(), 0);
      at_most(path, value.get<double>(), 1e15);
    }
    if (value.contains("p99")) {
      at_most(path, value, "max", time_);
      at_most(path, value, "mean", number(value, "max"));
      at_most(path, value, "p99", number(value, "max"));
      at_most(path, value, "p50", number(value, "p99"));
    }
    if (!value.is_structured()) return;
    for (const auto& [key, member] : value.items()) {
      check_numbers(fmt::format("{}/{}", path, key), member);
    }
  }

  void check_totals() {
    equal("critical path and time", sum_of(json_["critical_path_ns"]), time_, 0.02);
    equal("causes and time", sum_of(json_["critical_path_causes_ns"]), time_, 0.05);
    const double energy = number(json_, "energy_pj");
    equal("components and energy", sum_of(json_["energy_by_component_pj"]), energy, 0.02);
    at_most("the run", json_, "lower_bound_ns", time_);
    at_most("iteration_latency_ns", json_["iteration_latency_ns"], "max", time_);
    double macs = 0;
    for (const Json& requester : json_["requesters"]) macs += requester.value("macs", 0.0);
    equal("MACs of the engines and of the run", macs, number(json_, "macs"), 0);
  }

  void check_memory(const std::string& name, const Json& memory) {
    const double peak = number(memory, "peak_gb_s");
    at_most(name, memory, "bandwidth_gb_s", peak);
    if (memory.contains("bank_bytes")) at_most(name, memory, "bank_bytes", peak * time_);
    if (memory.contains("hits")) {
      at_most(name, memory, "blocked_ns", time_);
      at_most(name, memory, "read_hits", number(memory, "hits"));
      at_most(name, memory, "read_misses", number(memory, "fills"));
      at_most(name, memory, "fills", number(memory, "misses"));
      // A line that is copied from another partition takes a place too.
      at_most(name, memory, "evictions",
              number(memory, "misses") + number(memory, "partition_crossings"));
      at_most(name, memory, "write_backs", number(memory, "evictions"));
    }
    if (!memory.contains("channels")) return;
    check_channel(name, memory, peak);
    for (const Json& channel : memory["channels"]) {
      check_channel("a channel", channel, peak / static_cast<double>(config_.dram->channels));
    }
  }

  void check_channel(const std::string& name, const Json& channel, double peak) {
    const DramPolicyParams& policy = config_.dram->controller;
    at_most(name, channel, "moved_gb_s", peak);
    at_most(name, channel, "wanted_bytes", number(channel, "moved_bytes"));
    at_most(name, channel, "row_hit_rate", 1);
    at_most(name, channel, "refresh_ns", time_);
    at_most(name, channel, "read_queue_mean", static_cast<double>(policy.read_queue));
    at_most(name, channel, "write_queue_mean", static_cast<double>(policy.write_queue));
    equal(name + ": bursts and how they found their rows",
          number(channel, "read_bursts") + number(channel, "write_bursts"),
          number(channel, "row_hits") + number(channel, "row_misses") +
              number(channel, "row_conflicts"),
          0);
  }

  void check_link(const std::string& name, const Json& link) {
    const double peak = number(link, "peak_gb_s");
    at_most(name, link, "read_bandwidth_gb_s", peak);
    at_most(name, link, "write_bandwidth_gb_s", peak);
    if (name != "pcie") return;
    const Json& pcie = json_["pcie"];
    at_most(name, pcie, "to_device_wire_bytes", peak * time_);
    at_most(name, pcie, "to_host_wire_bytes", peak * time_);
    at_most(name, pcie, "to_device_bytes", number(pcie, "to_device_wire_bytes"));
    at_most(name, pcie, "to_host_bytes", number(pcie, "to_host_wire_bytes"));
  }

  static double ghz(Clock clock) { return 1000 / clock.period_ps(); }

  void check_dma(const std::string& name, const DmaParams& dma) {
    at_most(name, json_["requesters"][name], "bandwidth_gb_s", dma.width.real() * ghz(dma.clock));
  }

  void check_core(std::size_t index) {
    const CoreParams& core = config_.cores[index];
    check_dma(fmt::format("core{}.dma", index), core.dma);
    for (const NamedEngine& each : core.engines) {
      const std::string name = fmt::format("core{}.{}", index, each.name);
      const Json& engine = json_["requesters"][name];
      const double cycles = number(engine, "compute_cycles");
      at_most(name, engine, "macs", cycles * most_macs_per_cycle(*each.model));
      const double busy_ns = cycles / ghz(each.model->clock);
      at_most(name + " computed for", busy_ns, time_, 0.001);
    }
  }

  // An in-memory engine states its peak for 8-bit operands, and narrower ones pass it.
  static double most_macs_per_cycle(const EngineModel& model) {
    const MatrixWork narrow{1, 1, 1, 1, DataType::i4, DataType::i4, DataType::i4};
    return std::max(static_cast<double>(model.peak_macs_per_cycle()), model.full_rate(narrow));
  }

  void check_operation(const Json& op) {
    const std::string name = fmt::format("operation {}", number(op, "id"));
    at_most(name, op, "end_ns", time_);
    at_most(name, op, "start_ns", number(op, "end_ns"));
    at_most(name + ".lower_bound_ns", number(op, "lower_bound_ns"),
            number(op, "end_ns") - number(op, "start_ns"), 0.001);
    equal(name + ": critical path and duration", sum_of(op["critical_path_ns"]),
          number(op, "end_ns") - number(op, "start_ns"), 0.02);
  }

  const Config& config_;
  Json json_;
  double time_;
  std::string broken_;
};

}  // namespace

std::string broken_bounds(const Config& config, const Result& result) {
  return Bounds(config, result).broken();
}

}  // namespace millrace::test
