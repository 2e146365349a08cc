#include <nlohmann/json.hpp>
#include <sstream>

#include "sim/report/html/page.hpp"
#include "sim/report/html/pages.hpp"
#include "sim/report/study/bench_report.hpp"
#include "sim/result/result.hpp"

namespace millrace {

void write_bench_page(std::ostream& out, const Config& config,
                      const std::vector<BenchResult>& results, const Overrides& overrides) {
  std::stringstream file;
  write_json(file, config, results);
  Json data = Json::parse(file);
  data["config_name"] = config.name;
  write_page(out, {"bench.js"}, metrics_of(Result{}), data, overrides);
}

}  // namespace millrace
