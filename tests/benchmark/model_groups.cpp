// Whole workloads, against ONNXim.

#include <fmt/format.h>

#include "sim/io/format.hpp"
#include "tests/benchmark/groups.hpp"
#include "tests/benchmark/peers.hpp"
#include "tests/support/places.hpp"

namespace millrace::test {
namespace {

OnnximMachine four_cores() {
  return {"systolic_ws_128x128_c4_simple_noc_tpuv4.json", 4 * 128 * 128};
}

OnnximMachine small_core() {
  return {"systolic_ws_8x8_c1_simple_noc_transformer.json", 8 * 8};
}

// ONNXim a1e8629 on a shared AMD EPYC, the best of up to three runs.
constexpr OnnximRun recorded_gemm_1024{{2.95, 45}, 10.5e6};
constexpr OnnximRun recorded_gemm_2048{{21.5, 122}, 75.5e6};
constexpr OnnximRun recorded_resnet50{{34.9, 84}, 46.4e6};
constexpr OnnximRun recorded_small_core{{231, 4175}, 473e6};

OnnximRun onnxim(const Setup& setup, const OnnximMachine& machine, const OnnxModel& model,
                 const OnnximRun& recorded) {
  return setup.onnxim.empty() ? recorded : run_onnxim(setup, machine, model);
}

std::string note_on_onnxim(const Setup& setup) {
  return setup.onnxim.empty() ? "ONNXim was not run: its figures were recorded at another time, on "
                                "a shared AMD EPYC."
                              : "ONNXim was run beside Millrace.";
}

Command gemm_2048(const std::string& config, const std::string& dtype) {
  return {config,    source_path("tests/validation/silicon/workloads/gemm.json"),
          "--param", "m=2048",
          "--param", "dtype=" + dtype};
}

BenchmarkRow speed_row(const Setup& setup, const std::string& work, const Cost& own,
                       const OnnximRun& peer) {
  const double ratio = peer.cost.seconds / own.seconds;
  return {work, text_of(own),
          fmt::format("{} ({}; {} MB of DRAM traffic)", text_of(peer.cost),
                      source_of("ONNXim", !setup.onnxim.empty()), rounded(peer.dram_bytes / 1e6)),
          ratio, at_least(ratio, 100)};
}

}  // namespace

BenchmarkTable measure_workloads(const Setup& setup) {
  return {"Whole workloads",
          "On `onnxim-4core`, with compile time. " + note_on_onnxim(setup),
          {speed_row(setup, "GEMM 2048^3, `f16`", setup.cost_of(gemm_2048("onnxim-4core", "f16")),
                     onnxim(setup, four_cores(), onnx_gemm(2048), recorded_gemm_2048)),
           speed_row(setup, "ResNet-50, `f16`",
                     setup.cost_of({"onnxim-4core", "resnet50", "--param", "dtype=f16"}),
                     onnxim(setup, four_cores(), onnx_resnet50(), recorded_resnet50))}};
}

BenchmarkTable measure_decode(const Setup& setup) {
  const Run own = best_of(setup.json_command({"onnxim-4core", setup.decode_model}), setup.repeats);
  const double bytes = dram_traffic(own.output).bytes;
  const double own_rate = bytes / own.cost.seconds;
  const OnnximRun peer = onnxim(setup, four_cores(), onnx_gemm(1024), recorded_gemm_1024);
  const double peer_rate = peer.dram_bytes / peer.cost.seconds;
  const double ratio = own_rate / peer_rate;
  return {"Decode",
          "DRAM bytes for each CPU-second on `onnxim-4core`. ONNXim's are of GEMM 1024^3, its best "
          "recorded rate. " +
              note_on_onnxim(setup),
          {{fmt::format("One token of `{}`, {} GB", setup.decode_model, rounded(bytes / 1e9)),
            fmt::format("{} MB/s ({})", rounded(own_rate / 1e6), text_of(own.cost)),
            fmt::format("{} MB/s ({})", rounded(peer_rate / 1e6),
                        source_of("ONNXim", !setup.onnxim.empty())),
            ratio, at_least(ratio, 300)}}};
}

BenchmarkTable measure_small_core(const Setup& setup) {
  const Cost own = setup.cost_of(gemm_2048(source_path("tests/benchmark/onnxim-8x8.json"), "i8"));
  const OnnximRun peer = onnxim(setup, small_core(), onnx_gemm(2048), recorded_small_core);
  return {"A small core",
          "One 8 x 8 array with 64 KiB, and DDR4. " + note_on_onnxim(setup),
          {speed_row(setup, "GEMM 2048^3, `i8`", own, peer),
           {.work = "Its memory",
            .figure = rounded(own.mib) + " MiB",
            .target = under(own.mib, 100, "MiB")}}};
}

}  // namespace millrace::test
