// How the cost grows, and what it cannot fall below.

#include <fmt/format.h>

#include <stdexcept>

#include "sim/io/format.hpp"
#include "tests/benchmark/address_trace.hpp"
#include "tests/benchmark/groups.hpp"
#include "tests/sim/support/scratch.hpp"
#include "tests/support/places.hpp"

namespace millrace::test {
namespace {

// What counts as no more, since no two runs cost quite the same.
constexpr double same = 1.1;

Command on_generic(const std::string& workload, const std::string& param) {
  return {"generic", source_path("tests/benchmark/workloads/" + workload), "--param", param};
}

Command jsonl_copies(int count) {
  std::string text = R"({"tensors": {"a": {"shape": [1024, 256], "dtype": "i8", "in": "dram"}, )"
                     R"("b": {"shape": [1024, 256], "dtype": "i8", "in": "l2"}}})";
  for (int i = 0; i < count; ++i)
    text +=
        fmt::format("\n{{\"op\": \"copy\", \"from\": \"a[{0}]\", \"to\": \"b[{0}]\"}}", i % 1024);
  return {"generic", write_scratch("copies.jsonl", text)};
}

Command random_reads(std::uint64_t count, double load = 0) {
  return TraceWork{"ddr4-3200", 1, "random-read", load, count}.arguments();
}

BenchmarkRow time_row(const std::string& work, const Cost& base, const Cost& cost, double limit) {
  const double ratio = cost.seconds / base.seconds;
  return {work, text_of(cost), text_of(base), ratio, at_most(ratio, limit)};
}

BenchmarkRow memory_row(const Cost& base, const Cost& cost) {
  const double ratio = cost.mib / base.mib;
  return {"Its memory", rounded(cost.mib) + " MiB", rounded(base.mib) + " MiB", ratio,
          at_most(ratio, same)};
}

double ns_for_each(double count, const Cost& cost, const Cost& start_up) {
  if (count <= 0 || cost.seconds <= start_up.seconds)
    throw std::runtime_error("a run took no longer than its start-up, so it did not do its work");
  return (cost.seconds - start_up.seconds) * 1e9 / count;
}

struct PacketCost {
  double ns;
  std::string text;
};

PacketCost packet_cost(const Setup& setup, int cores, int channels) {
  const auto loads = [&](int count) {
    Command arguments = on_generic("loads.json", fmt::format("loads={}", count));
    arguments.insert(arguments.end(), {"--param", fmt::format("cores={}", cores), "--set",
                                       fmt::format("cores.count={}", cores), "--set",
                                       fmt::format("dram.channels={}", channels)});
    return best_of(setup.json_command(arguments), setup.repeats);
  };
  const Run start_up = loads(1), whole = loads(1024);
  const double packets = dram_traffic(whole.output).packets - dram_traffic(start_up.output).packets;
  const double ns = ns_for_each(packets, whole.cost, start_up.cost);
  return {ns, fmt::format("{:.0f} ns ({})", ns, text_of(whole.cost))};
}

BenchmarkRow kernel_row(const Setup& setup, const std::string& work, const std::string& step) {
  const auto steps = [&](int count) {
    return best_of({sibling_program("kernel_floor"), step, std::to_string(count)}, setup.repeats);
  };
  const Run start_up = steps(0), whole = steps(1'000'000);
  const double ns = ns_for_each(sum_after(whole.output, "steps done"), whole.cost, start_up.cost);
  return {work, fmt::format("{:.0f} ns", ns)};
}

}  // namespace

BenchmarkTable measure_growth(const Setup& setup) {
  const Cost bytes = setup.cost_of(on_generic("copy.json", "kib=32768"));
  const Cost more_bytes = setup.cost_of(on_generic("copy.json", "kib=327680"));
  const Cost ops = setup.cost_of(jsonl_copies(10'000));
  const Cost more_ops = setup.cost_of(jsonl_copies(100'000));
  const Cost lines = setup.cost_of(random_reads(200'000));
  const Cost more_lines = setup.cost_of(random_reads(2'000'000));
  return {"Ten times the work",
          "On `generic`. The reference is a tenth of the work.",
          {time_row("A copy of 320 MiB within DRAM", bytes, more_bytes, 12),
           memory_row(bytes, more_bytes),
           time_row("100,000 copies of 256 B, from a `.jsonl` file", ops, more_ops, 12),
           {"Its memory for each further row of `ops`",
            fmt::format("{:.0f} B", (more_ops.mib - ops.mib) * (1 << 20) / 90'000)},
           time_row("2,000,000 lines of a random trace, on `ddr4-3200`", lines, more_lines, 12),
           memory_row(lines, more_lines)}};
}

BenchmarkTable measure_machines(const Setup& setup) {
  BenchmarkTable table{"Larger machines",
                       "Time for each packet of 4 KiB, net of start-up, while the cores of "
                       "`generic` load 256 MiB from "
                       "DRAM between them. The reference is 4 cores and 8 channels."};
  const PacketCost base = packet_cost(setup, 4, 8);
  for (const auto& [cores, channels] :
       {std::pair{32, 8}, {256, 8}, {4, 32}, {4, 128}, {256, 128}}) {
    const PacketCost cost = packet_cost(setup, cores, channels);
    const double ratio = cost.ns / base.ns;
    table.rows.push_back({fmt::format("{} cores, {} channels", cores, channels), cost.text,
                          base.text, ratio, at_most(ratio, 2)});
  }
  return table;
}

BenchmarkTable measure_waits(const Setup& setup) {
  const Cost pauses = setup.cost_of(on_generic("pauses.json", "us=10"));
  const Cost long_pauses = setup.cost_of(on_generic("pauses.json", "us=1000"));
  const Cost gaps = setup.cost_of(random_reads(200'000, 2e-4));
  const Cost long_gaps = setup.cost_of(random_reads(200'000, 2e-6));
  return {"A wait 100 times longer",
          "On `generic`, whose DRAM refreshes meanwhile. The reference is a hundredth of the wait.",
          {time_row("5,000 copies, with pauses of 1 ms", pauses, long_pauses, same),
           time_row("200,000 reads of a trace, 1.25 ms apart", gaps, long_gaps, same)}};
}

BenchmarkTable measure_startup(const Setup& setup) {
  const auto row = [&setup](const std::string& work, const Command& arguments) {
    const Cost cost = setup.cost_of(arguments);
    return BenchmarkRow{
        .work = work, .figure = text_of(cost), .target = under(cost.seconds * 1e3, 20, "ms")};
  };
  return {"Start-up",
          "On `generic`.",
          {row("One copy of 1 KiB", on_generic("copy.json", "kib=1")),
           row("An address trace of one line", random_reads(1))}};
}

BenchmarkTable measure_kernel(const Setup& setup) {
  return {
      "The kernel's floor",
      "SystemC alone, over a million steps, net of start-up.",
      {kernel_row(setup, "One wake-up of a method process", "wake"),
       kernel_row(setup, "One hop of four phases, with the stock payload event queues", "hop")}};
}

}  // namespace millrace::test
