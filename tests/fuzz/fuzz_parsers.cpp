// A libFuzzer program for the parsers; scripts/fuzz runs it. An input's first line names a reader,
// and the rest is its file. Anything but success or an InputError is a finding.
#include <map>
#include <nlohmann/json.hpp>

#include "sim/frontend/address_trace/address_trace.hpp"
#include "sim/frontend/open_workload.hpp"
#include "sim/frontend/trace/expression.hpp"
#include "sim/frontend/trace/values_file.hpp"
#include "sim/io/errors.hpp"
#include "sim/io/files/opened_files.hpp"
#include "sim/io/files/text_file.hpp"
#include "sim/io/quantity.hpp"
#include "sim/machine/config.hpp"
#include "sim/machine/memory_map.hpp"
#include "sim/report/machine_summary.hpp"
#include "sim/result/study/compare.hpp"
#include "sim/study/check/baseline.hpp"
#include "sim/study/fit/measurements.hpp"
#include "sim/study/sweep/points.hpp"
#include "tests/fuzz/onnx_script.hpp"
#include "tests/sim/support/scratch.hpp"
#include "tests/support/places.hpp"

namespace millrace::test {
namespace {

namespace fs = std::filesystem;
using Lines = std::vector<std::string>;

void require(bool holds, const std::string& what) {
  if (!holds) throw std::logic_error(what);
}

Lines lines_of(const std::string& path) {
  TextFile file(path);
  Lines lines;
  while (const auto line = file.next_line()) lines.push_back(trimmed(*line));
  return lines;
}

void read_quantities(const std::string& path) {
  for (const std::string& line : lines_of(path)) {
    const UnitSystem* units = units_of(line);
    if (units == nullptr) continue;
    const std::uint64_t amount = *units->parse(line);
    require(units->parse(units->format(amount)) == amount, "a quantity does not parse back");
  }
}

void read_expressions(const std::string& path) {
  const ParamValues params{{"n", 7.0L}, {"most", 0x1p63L}, {"half", 0.5L}, {"type", "i8"}};
  for (const std::string& line : lines_of(path)) {
    try {
      require(std::isfinite(evaluate(substitute(line, params), params)), "a value is not finite");
    } catch (const ExpressionError&) {
      continue;
    }
  }
}

void use_config(const Config& config) {
  const MemoryMap memories(config);
  summary_of(config);
  const std::string resolved = resolved_text(config);
  try {
    require(resolved_text(load_config(write_scratch("resolved.json", resolved))) == resolved,
            "a resolved config resolves to another");
  } catch (const InputError& error) {
    throw std::logic_error(std::string("a resolved config is refused: ") + error.what());
  }
}

void read_workload(const std::string& path, const Lines& params = {}) {
  // A repeat may go on for hours, and its later rounds are like the first.
  constexpr int most_statements = 200;
  const std::unique_ptr<Workload> workload = open_workload(path, params);
  if (auto* trace = dynamic_cast<AddressTrace*>(workload.get())) {
    while (trace->next_request()) continue;
  } else {
    for (int i = 0; i < most_statements && workload->next(); ++i) continue;
  }
  require(workload->progress() >= 0 && workload->progress() < 1.001, "progress is not a share");
}

void read_onnx_script(const std::string& path) {
  if (const std::optional<OnnxScript> script = run_onnx_script(lines_of(path))) {
    read_workload(write_scratch("model.onnx", script->bytes), script->params);
  }
}

// By the name that the file is given.
const std::map<std::string, void (*)(const std::string&)> readers{
    {"quantities", read_quantities},
    {"expressions", read_expressions},
    {"config", [](const std::string& path) { use_config(load_config(path)); }},
    {"settings",
     [](const std::string& path) { use_config(load_config("generic", lines_of(path))); }},
    {"device",
     [](const std::string& path) { use_config(load_config("generic", {"dram.device=" + path})); }},
    {"workload.json", [](const std::string& path) { read_workload(path); }},
    {"workload.jsonl", [](const std::string& path) { read_workload(path); }},
    {"workload.csv", [](const std::string& path) { read_workload(path); }},
    {"workload.trace", [](const std::string& path) { read_workload(path); }},
    {"values.txt", [](const std::string& path) { read_values_file(path); }},
    {"values.npy", [](const std::string& path) { read_values_file(path); }},
    {"onnx", read_onnx_script},
    {"study", [](const std::string& path) { points_of(load_study(path)); }},
    {"baseline", [](const std::string& path) { read_baseline(path); }},
    {"measurements.json", [](const std::string& path) { read_measurements(path); }},
    {"measurements.csv",
     [](const std::string& path) { read_measurements(path, {.config = "generic"}); }},
    {"result", [](const std::string& path) { compare_results(path, path); }},
};

// An input may name any path, but only its own files and the shipped ones are opened.
void refuse_other_files(const fs::path& path) {
  const std::string name = path.lexically_normal();
  for (const std::string& folder :
       {scratch_folder().string(), source_path("configs"), source_path("workloads")}) {
    if (name.starts_with(folder + "/")) return;
  }
  throw InputError(name, "this is not one of the fuzzer's files");
}

}  // namespace
}  // namespace millrace::test

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace millrace;
  constexpr int not_worth_keeping = -1;
  const std::string input(data, data + size);
  const std::size_t first_line = input.find('\n');
  const auto reader = test::readers.find(input.substr(0, first_line));
  if (first_line == std::string::npos || reader == test::readers.end()) return not_worth_keeping;
  try {
    const OpenedFiles guard(test::refuse_other_files);
    reader->second(test::write_scratch(reader->first, input.substr(first_line + 1)));
  } catch (const InputError& refusal) {
    test::require(!printable(refusal.what()).starts_with(':'), "a refusal names no place");
  }
  return 0;
}

// The SystemC library needs it, though no kernel starts here.
extern "C" int sc_main(int /*argc*/, char** /*argv*/) {
  return 1;
}
