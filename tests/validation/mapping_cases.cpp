#include "tests/validation/mapping_cases.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string.hpp>
#include <nlohmann/json.hpp>
#include <set>

#include "models/kit/base/random.hpp"
#include "models/kit/base/units.hpp"
#include "tests/support/places.hpp"

namespace millrace::test {
namespace {

using Settings = std::vector<std::string>;

// Each of these keys has growing values.
const std::vector<std::pair<std::string, Settings>> growing_keys{
    {"cores.count", {"1", "2", "3", "4", "6", "8", "16"}},
    {"cores.l1.size", {"128KiB", "256KiB", "512KiB", "1MiB", "2MiB", "4MiB"}},
    {"fabric.width", {"64B", "128B", "256B", "512B"}},
    {"dram.channels", {"2", "4", "8", "12", "16"}},
    {"l2.size", {"1MiB", "2MiB", "4MiB", "16MiB", "32MiB"}}};

template <class T>
T one_of(Random& random, const std::vector<T>& options) {
  return options[random.below(options.size())];
}

Arguments command_line_of(const MappingCase& drawn, const Settings& more) {
  Arguments words{drawn.config, source_path("tests/validation/silicon/workloads/gemm.json")};
  for (const Settings* settings : {&drawn.settings, &more}) {
    for (const std::string& setting : *settings) words.insert(words.end(), {"--set", setting});
  }
  words.insert(words.end(),
               {"--param", fmt::format("m={}", drawn.m), "--param", fmt::format("n={}", drawn.n),
                "--param", fmt::format("k={}", drawn.k), "--param", "dtype=" + drawn.dtype});
  return words;
}

double time_ns_of(const MappingCase& drawn, const Settings& more) {
  return nlohmann::json::parse(result_of(command_line_of(drawn, more))).at("time_ns");
}

// A plan whose tiles do not fit takes for ever.
double forced_ns_of(const MappingCase& drawn, const Settings& plan) {
  try {
    return time_ns_of(drawn, plan);
  } catch (const std::runtime_error& error) {
    if (!boost::contains(error.what(), "does not fit")) throw;
    return std::numeric_limits<double>::infinity();
  }
}

double mean_over_latencies(const MappingCase& drawn, Settings more, auto time_ns) {
  double sum = 0;
  more.emplace_back();
  for (int ns = 0; ns < 3 && std::isfinite(sum); ++ns) {
    more.back() = fmt::format("dram.controller.latency={}ns", ns);
    sum += time_ns(drawn, more);
  }
  return sum / 3;
}

// The cost model fills in what a plan leaves open, which makes far better plans than chance would.
Settings random_plan(Random& random, const MappingCase& drawn) {
  Settings plan{"compile.trials=0"};
  const auto force = [&](std::uint64_t percent, const std::string& key, const auto& value) {
    if (random.below(100) < percent) plan.push_back(fmt::format("compile.{}={}", key, value));
  };
  for (const auto& [key, extent] :
       {std::pair("tile.m", drawn.m), {"tile.n", drawn.n}, {"tile.k", drawn.k}}) {
    const std::vector<std::uint64_t> sides{
        64, 128, 256, 512, 1024, extent, ceil_div(extent, 2), ceil_div(extent, 4)};
    force(70, key, std::min(extent, one_of(random, sides)));
  }
  force(60, "order", one_of<std::string>(random, {"m_outer", "n_outer"}));
  force(70, "staging", one_of<std::string>(random, {"on", "off"}));
  force(25, "split_k", 1U << random.below(4));
  force(10, "cores", 1U << random.below(3));
  return plan;
}

nlohmann::json plan_row_of(const MappingCase& drawn, const std::string& setting) {
  return nlohmann::json::parse(result_of(command_line_of(drawn, {setting}), "compile"))
      .at("ops")
      .at(0);
}

// The settings that force the plan which `compile` shows. There are none if keys cannot.
Settings plan_of(const nlohmann::json& row) {
  Settings plan{"compile.staging=off", "compile.split_k=1",
                fmt::format("compile.cores={}", row.at("cores").get<int>())};
  Settings sides;
  for (const std::string& side :
       boost::split(sides, row.at("tile").get<std::string>(), boost::is_space()))
    plan.push_back("compile.tile." + side);
  for (const std::string note : row.at("notes")) {
    if (note.ends_with("_outer")) plan.push_back("compile.order=" + note);
    if (note.starts_with("split_k")) plan.push_back("compile." + note);
    if (note.starts_with("stages a and b")) {
      plan.emplace_back("compile.staging=on");
    } else if (note.starts_with("stages") || note.starts_with("in waves")) {
      return {};
    }
  }
  return plan;
}

GrowthSeries series_of(const MappingCase& drawn, const std::string& key, const Settings& values) {
  GrowthSeries series{key, values};
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::string larger = key + "=" + values[i];
    const double ns = series.times_ns.emplace_back(time_ns_of(drawn, {larger}));
    if (i == 0 || ns <= series.times_ns[i - 1]) continue;
    const nlohmann::json before = plan_row_of(drawn, key + "=" + values[i - 1]);
    if (before == plan_row_of(drawn, larger)) continue;
    Settings plan = plan_of(before);
    const bool can_be_forced = !plan.empty();
    plan.push_back(larger);
    const double same_plan_ns = can_be_forced ? forced_ns_of(drawn, plan) : 0;
    const double before_ns =
        std::max(series.times_ns[i - 1], std::isfinite(same_plan_ns) ? same_plan_ns : 0);
    series.worst_step = std::max(series.worst_step, ns / before_ns - 1);
  }
  return series;
}

// These are as large as a language model's, so that they need many blocks and leave room for few
// trials. Still larger ones would make the forced plans take hours.
void draw_large_shape(Random& random, MappingCase& drawn) {
  const auto side = [&random] {
    return random.below(4) == 0 ? 1000 + random.below(5000)
                                : one_of<std::uint64_t>(random, {1024, 2048, 3072, 4096, 8192});
  };
  do {
    drawn.m = one_of<std::uint64_t>(random, {1, 16, 256, 512, side()});
    drawn.n = side();
    drawn.k = side();
  } while (drawn.n * drawn.k > 40'000'000 || drawn.m * drawn.n * drawn.k > 12'000'000'000);
}

}  // namespace

MappingCase::MappingCase(std::uint64_t number) : seed(number) {
  Random random(seed);
  config = one_of<std::string>(random,
                               {"generic", "generic", "generic", "rngd", "onnxim-4core", "tpuv3"});
  if (config == "generic") {
    for (const auto& [key, values] : growing_keys) {
      if (random.below(5) < 2) settings.push_back(key + "=" + one_of(random, values));
    }
    if (random.below(6) == 0) settings.emplace_back("l2.mode=cache");
  } else if (random.below(2) == 0) {
    settings.push_back("cores.count=" + one_of(random, growing_keys[0].second));
  }
  if (random.below(6) == 0) settings.emplace_back("fabric.multicast=true");

  const auto side = [&random] {
    return random.below(4) == 0
               ? 50 + random.below(1550)
               : one_of<std::uint64_t>(random, {64, 128, 256, 384, 512, 768, 1024, 1536, 2048});
  };
  // Most are small, so that their forced plans take only seconds.
  while (m == 0 || m * n * k > 1'300'000'000) {
    m = random.below(4) == 0 ? one_of<std::uint64_t>(random, {1, 8}) : side();
    n = side();
    k = side();
  }
  dtype = one_of<std::string>(random, {"bf16", "i8"});
  if (random.below(5) == 0) draw_large_shape(random, *this);
}

std::string MappingCase::text() const {
  return fmt::format("{} x {} x {} {} on {} {}", m, k, n, dtype, config, fmt::join(settings, " "));
}

Regret regret_of(const MappingCase& drawn, std::size_t plans) {
  Random random(~drawn.seed);
  std::set<Settings> tried;
  double best_ns = std::numeric_limits<double>::infinity();
  Settings best;
  while (plans > 0) {
    const Settings plan = random_plan(random, drawn);
    if (!tried.insert(plan).second) continue;
    const double ns = mean_over_latencies(drawn, plan, forced_ns_of);
    if (std::isfinite(ns)) --plans;
    if (ns < best_ns) std::tie(best_ns, best) = std::tie(ns, plan);
  }
  return {mean_over_latencies(drawn, {}, time_ns_of) / best_ns - 1,
          fmt::format("{}", fmt::join(best, " "))};
}

GrowthSeries growth_of(const MappingCase& drawn) {
  // Only `generic` has an L2, and a mapping that suits any number of channels.
  const auto& [key, values] = growing_keys[drawn.seed % (drawn.config == "generic" ? 5 : 3)];
  return series_of(drawn, key, values);
}

GrowthSeries flips_of(const MappingCase& drawn) {
  return series_of(drawn, "dram.controller.latency", {"50ns", "51ns", "52ns", "51ns", "50ns"});
}

}  // namespace millrace::test
