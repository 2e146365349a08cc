#include "sim/result/metrics.hpp"

#include <map>
#include <nlohmann/json.hpp>
#include <set>
#include <sstream>

#include "sim/result/figures.hpp"
#include "sim/result/result_files.hpp"
#include "tests/sim/support/lab.hpp"
#include "tests/sim/support/program.hpp"
#include "tests/sim/support/scratch.hpp"
#include "tests/support/places.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

using Names = std::set<std::string>;

// Finds the keys that the groups of metrics do not define.
class Proofreader {
 public:
  explicit Proofreader(const std::vector<MetricGroup>& groups) {
    for (const MetricGroup& group : groups) {
      for (const Metric& metric : group.metrics) keys_[group.id].insert(metric.key);
    }
  }

  void read(const Json& object, const Names& groups, const std::string& prefix = "") {
    for (const auto& [name, value] : object.items()) {
      const std::string key = prefix + name;
      if (defines(groups, key + ".*")) continue;
      if (value.is_structured() && read_parts(key, value)) {
        if (!defines(groups, key)) undefined.insert(key);
      } else if (value.is_object()) {
        read(value, groups, key + ".");
      } else if (!defines(groups, key)) {
        undefined.insert(key);
      }
    }
  }

  Names undefined;

 private:
  bool defines(const Names& groups, const std::string& key) {
    return std::ranges::any_of(groups, [&](const auto& id) { return keys_[id].contains(key); });
  }

  // False unless the value, or each of its entries, has groups of its own.
  bool read_parts(const std::string& key, const Json& value) {
    static const std::map<std::string, Names> lists{{"memories", {"memory", "on_chip", "dram"}},
                                                    {"channels", {"dram"}},
                                                    {"links", {"link"}},
                                                    {"requesters", {"requester", "dma", "engine"}},
                                                    {"ops", {"op"}}};
    if (key == "network" && value.is_object()) {
      Json plain = value;
      plain.erase("links");
      read(plain, {key});
      for (const Json& link : value.at("links")) read(link, {"network_link"});
    } else if (lists.contains(key)) {
      for (const Json& entry : value) read(entry, lists.at(key));
    } else if (key == "pcie" || key == "residency") {
      read(value, {key});
    } else if (key == "read_latency_ns" || key == "write_latency_ns" ||
               key == "packet_latency_ns") {
      read(value, {"latency"});
    } else {
      return false;
    }
    return true;
  }

  std::map<std::string, Names> keys_;
};

TEST_CASE("metrics: the page is what the declarations say") {
  INFO("rewrite it with: build/millrace list --metrics > docs/reference/metrics.md");
  const bool is_current = read_whole(source_path("docs/reference/metrics.md")) ==
                          run_program({"list", "--metrics"}).out;
  CHECK(is_current);
}

TEST_CASE("metrics: every key of a result is defined") {
  const std::string own_reads =
      trace(tensor("a", "4096", "host", "i8", R"("mirror": "dram")") + tensor("b", "4096", "dram"),
            R"({"op": "prefetch", "tensor": "a", "to": "device"}, {"op": "read", "tensor": "b"})");
  const std::string page = read_whole(source_path("docs/reference/metrics.md"));
  for (const Result& result :
       run_all({{"dlrm", {}, {"batch=8"}}, {own_reads, {"l2.mode=cache", "fabric.kind=mesh"}}})) {
    std::ostringstream text;
    write_json(text, result);
    Json document = Json::parse(text.str());
    document["memories"]["dram"]["channels"][0]["stray"] = 1;
    Proofreader reader(metrics_of(result));
    reader.read(document, {"run"});
    INFO("declare it in a table of sim/result/figures.hpp, or among its model's counters");
    CHECK(reader.undefined == Names{"stray"});

    for (const MetricGroup& group : metrics_of(result)) {
      for (const Metric& metric : group.metrics) {
        INFO(metric.key);
        const bool is_on_the_page = page.find("| `" + metric.key + "` | " + metric.unit + " | " +
                                              metric.definition) != std::string::npos;
        CHECK((is_on_the_page && !metric.definition.empty()));
      }
    }
  }
}

TEST_CASE("metrics: one declaration gives a figure's definition, its value and its column") {
  const FigureTable<int> table({
      {"twice", "", "", [](int number) { return 2 * number; }},
      {"powers.square", "", "", [](int number) { return number * number; }},
      {"absent", "", "", [](int) { return Json(); }, {KeyKind::object}},
      {"unknown", "", "", [](int) { return Json(); }, {KeyKind::text}},
      {"itself", "", "", [](int number) { return number; }, {}, FigurePlace::first},
  });
  CHECK(table.metrics().back().key == "itself");
  CHECK(table.json(3).dump() == R"({"itself":3,"twice":6,"powers":{"square":9},"unknown":null})");
  Json row;
  table.add_columns(row, 3);
  CHECK(row.dump() == R"({"itself":3,"twice":6,"powers.square":9,"unknown":null})");
}

TEST_CASE("metrics: a result has the definitions of its own counters, and of no others") {
  const auto groups_with = [](const std::vector<MetricGroup>& groups, const std::string& key) {
    Names ids;
    for (const MetricGroup& group : groups) {
      if (std::ranges::count(group.metrics, key, &Metric::key) != 0) ids.insert(group.id);
    }
    return ids;
  };
  CHECK(groups_with(every_metric(), "evictions") == Names{"on_chip", "residency"});
  Result result;
  CHECK(groups_with(metrics_of(result), "evictions").empty());
  result.memories.push_back({.counters = CacheStats{}.counters()});
  CHECK(groups_with(metrics_of(result), "evictions") == Names{"on_chip"});
}

TEST_CASE("metrics: every key of a benchmark point is defined") {
  const Json document =
      Json::parse(run_program({"bench", "generic", "idle-latency/l1", "--json", "-"}).out);
  Proofreader reader(every_metric());
  reader.read(document.at("benchmarks").at(0), {"benchmark"});
  CAPTURE(reader.undefined);
  CHECK(reader.undefined.empty());
}

TEST_CASE("metrics: an operation's JSON has exactly the keys that are declared for it") {
  Names declared;
  for (const Metric& metric : operation_metrics())
    declared.insert(metric.key.substr(0, metric.key.find('.')));
  Result result;
  result.ops.push_back({.op = "read", .start = Time{}, .accesses = std::make_shared<Traffic>()});
  const Json row = operation_json(result, 0);
  Names written;
  for (const auto& member : row.items()) written.insert(member.key());
  INFO("verdict_members() must write each of verdict_figures()");
  CHECK(written == declared);
}

TEST_CASE("metrics: a counter is found by its name, or is refused by it") {
  const Counters counters{{"hits", std::uint64_t{3}}, {"mean", 0.5}};
  CHECK(counter_value(counters, "hits") == 3);
  CHECK(counter_value(counters, "mean") == 0.5);
  CHECK_THROWS_WITH(counter_value(counters, "misses"), "no counter misses");
}

}  // namespace
}  // namespace millrace::test
