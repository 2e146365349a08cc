// Long runs, against the first release.

#include <fmt/format.h>

#include "sim/io/format.hpp"
#include "tests/benchmark/groups.hpp"
#include "tests/support/places.hpp"

namespace millrace::test {
namespace {

std::optional<Cost> cost_at_release(Setup setup, const Command& arguments) {
  if (setup.release.empty()) return std::nullopt;
  setup.program = setup.release;
  return setup.cost_of(arguments);
}

BenchmarkRow speed_up_row(const Setup& setup, const std::string& work, const Command& arguments,
                          double least) {
  const Cost own = setup.cost_of(arguments);
  const std::optional<Cost> released = cost_at_release(setup, arguments);
  if (!released) return {work, text_of(own)};
  const double ratio = released->seconds / own.seconds;
  return {work, text_of(own), text_of(*released), ratio, at_least(ratio, least)};
}

void add_large_model_rows(BenchmarkTable& table, const Setup& setup) {
  const std::optional<Cost> small_token =
      cost_at_release(setup, {"generic", "llama-3.2-1b", "--param", "dtype=i8"});
  for (const auto& [work, first, second] :
       {std::tuple("A prefill of 8,192", "phase=prefill", "context=8192"),
        std::tuple("A token at batch 4 and context 4,096", "batch=4", "context=4096")}) {
    const Cost own = setup.cost_of({"generic", "llama-3.1-8b", "--set", "dram.channels=16",
                                    "--param", first, "--param", second});
    BenchmarkRow row{fmt::format("{} of `llama-3.1-8b` on `generic` with 16 channels", work),
                     text_of(own)};
    if (small_token) {
      row.reference = text_of(*small_token) + " (a token of `llama-3.2-1b` in `i8`)";
      row.ratio = own.seconds / small_token->seconds;
      row.target = at_most(*row.ratio, 3);
    }
    table.rows.push_back(row);
    table.rows.push_back({.work = "Its memory",
                          .figure = rounded(own.mib) + " MiB",
                          .target = under(own.mib, 300, "MiB")});
  }
}

}  // namespace

BenchmarkTable measure_long_runs(const Setup& setup) {
  const std::string gemm = source_path("tests/validation/silicon/workloads/gemm.json");
  BenchmarkTable table{
      "Long runs",
      setup.release.empty() ? "Give `--release` to compare these with the first release."
                            : "The reference is the program that `--release` named, in this run.",
      {speed_up_row(setup, "A token of `llama-3.2-1b` on `onnxim-4core`",
                    {"onnxim-4core", "llama-3.2-1b"}, 10),
       speed_up_row(setup, "GEMM 2048^3 on the 8 x 8 core",
                    {source_path("tests/benchmark/onnxim-8x8.json"), gemm, "--param", "m=2048",
                     "--param", "dtype=i8"},
                    10),
       speed_up_row(setup, "ResNet-50 on `generic`", {"generic", "resnet50"}, 1.5)}};
  add_large_model_rows(table, setup);
  return table;
}

BenchmarkTable measure_cached_cores(const Setup& setup) {
  return {"A hundred cores with a cache",
          "108 cores share an L2 cache of 40 MiB.",
          {speed_up_row(setup, "GEMM 4096^3, `bf16`",
                        {source_path("tests/benchmark/cached-cores.json"),
                         source_path("tests/validation/silicon/workloads/gemm.json"), "--param",
                         "m=4096", "--param", "dtype=bf16"},
                        30)}};
}

}  // namespace millrace::test
