// Measures the simulator's own speed and memory. scripts/benchmark builds and runs it.

#include <fmt/core.h>
#include <getopt.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "sim/io/errors.hpp"
#include "tests/benchmark/groups.hpp"
#include "tests/sim/support/scratch.hpp"
#include "tests/support/places.hpp"

namespace millrace::test {
namespace {

namespace fs = std::filesystem;

struct Group {
  std::string_view name, description;
  BenchmarkTable (*measure)(const Setup&);
};

constexpr std::array<Group, 12> groups{{
    {"workloads", "A GEMM and ResNet-50, against ONNXim", measure_workloads},
    {"decode", "One token of Llama, against ONNXim's DRAM bytes a second", measure_decode},
    {"traces", "Eight address traces, against DRAM simulators", measure_traces},
    {"network", "Packets on a mesh against BookSim, and a mesh against a crossbar",
     measure_network},
    {"small-core", "A GEMM on an 8 x 8 array; ONNXim needs 4 minutes and 4 GiB",
     measure_small_core},
    {"long-runs", "Whole language models and more, against the first release", measure_long_runs},
    {"cached-cores", "A GEMM on 108 cores with a cache, which takes minutes", measure_cached_cores},
    {"growth", "Ten times the bytes, operations and trace lines", measure_growth},
    {"machines", "Up to 256 cores and 128 channels", measure_machines},
    {"waits", "A wait 100 times longer", measure_waits},
    {"startup", "Trivial traces", measure_startup},
    {"kernel", "What SystemC alone costs", measure_kernel},
}};

constexpr std::string_view usage = R"(Usage: scripts/benchmark [OPTION...] [GROUP...]

  --runs N              Take the best of N runs (default: 5, or fewer once they took 3 CPU-seconds)
  --program FILE        Time this millrace, not the one just built
  --release FILE        Time this millrace of commit b2fee68 too
  --8b                  Decode llama-3.1-8b, not llama-3.2-1b
  --booksim FILE        Run this booksim (2) too
  --dramsim3 FILE       Run this dramsim3main too
  --dramsys FILE        Run this DRAMSys (5.1) too
  --ramulator DIR       Run Ramulator 2.1 too, from this folder python/ of its checkout
  --python FILE         The Python that it was built for (default: python3)
  --onnxim FILE         Run this Simulator of ONNXim too
  --onnxim-configs DIR  ONNXim's configs (default: those of the checkout whose build/bin holds FILE)

A peer that is not given is compared by its recorded figures.
The exit status is 1 if a target is missed, and 2 if something could not be measured.

Groups (default: all):
)";

struct Options {
  Setup setup{.program = program_path()};
  std::vector<Group> groups;
  bool help = false;
};

std::string executable(const std::string& flag, const std::string& path) {
  if (!fs::is_regular_file(path) || access(path.c_str(), X_OK) != 0)
    throw InputError(flag, fmt::format("'{}' is not a program", path));
  return fs::absolute(path);
}

std::string folder(const std::string& flag, const std::string& path) {
  if (!fs::is_directory(path)) throw InputError(flag, fmt::format("'{}' is not a folder", path));
  return fs::absolute(path);
}

int count_of_runs(std::string_view text) {
  int runs = 0;
  if (std::from_chars(text.begin(), text.end(), runs).ptr != text.end() || runs < 1)
    throw InputError("--runs", fmt::format("got '{}'; expected a whole number from 1", text));
  return runs;
}

Group group_named(std::string_view name) {
  std::vector<std::string> allowed;
  for (const Group& group : groups) {
    if (group.name == name) return group;
    allowed.emplace_back(group.name);
  }
  throw InputError("benchmark", unknown_name("group", name, allowed));
}

Options read_options(int argc, char** argv) {
  constexpr std::array<option, 13> flags{{{"runs", required_argument},
                                          {"program", required_argument},
                                          {"release", required_argument},
                                          {"8b", no_argument},
                                          {"booksim", required_argument},
                                          {"dramsim3", required_argument},
                                          {"dramsys", required_argument},
                                          {"ramulator", required_argument},
                                          {"python", required_argument},
                                          {"onnxim", required_argument},
                                          {"onnxim-configs", required_argument},
                                          {"help", no_argument},
                                          {}}};
  Options options;
  Setup& setup = options.setup;
  for (int index = 0, found = 0;
       (found = getopt_long(argc, argv, "", flags.data(), &index)) >= 0;) {
    if (found != 0) throw InputError("benchmark", "--help lists the options");
    const std::string flag = std::string("--") + flags.at(index).name;
    if (flag == "--runs") setup.repeats = count_of_runs(optarg);
    if (flag == "--program") setup.program = executable(flag, optarg);
    if (flag == "--release") setup.release = executable(flag, optarg);
    if (flag == "--8b") setup.decode_model = "llama-3.1-8b";
    if (flag == "--booksim") setup.booksim = executable(flag, optarg);
    if (flag == "--dramsim3") setup.dramsim3 = executable(flag, optarg);
    if (flag == "--dramsys") setup.dramsys = executable(flag, optarg);
    if (flag == "--ramulator") setup.ramulator = folder(flag, optarg);
    if (flag == "--python") setup.python = executable(flag, optarg);
    if (flag == "--onnxim") setup.onnxim = executable(flag, optarg);
    if (flag == "--onnxim-configs") setup.onnxim_configs = folder(flag, optarg);
    if (flag == "--help") options.help = true;
  }
  if (setup.onnxim_configs.empty())
    setup.onnxim_configs = (fs::path(setup.onnxim) / "../../../configs").lexically_normal();
  for (int at = optind; at < argc; ++at) options.groups.push_back(group_named(argv[at]));
  if (options.groups.empty()) options.groups.assign(groups.begin(), groups.end());
  return options;
}

std::string processor() {
  const std::string info = read_whole("/proc/cpuinfo");
  const std::size_t colon = info.find(": ", info.find("model name"));
  if (colon == std::string::npos) return "an unknown processor";
  return info.substr(colon + 2, info.find('\n', colon) - colon - 2);
}

void print_method(const Setup& setup) {
  fmt::print("User plus system time and peak resident memory of the whole process, best of {}.\n",
             setup.repeats ? std::to_string(*setup.repeats) : "up to 5");
  fmt::print("Machine: {}. Build: {}.\n", processor(), MILLRACE_BUILD);
  if (setup.program != program_path())
    fmt::print("The program is {}, which may have been built otherwise.\n", setup.program);
}

// Returns whether every target is met.
bool benchmark(const Options& options) {
  if (options.help) {
    fmt::print("{}", usage);
    for (const Group& group : groups) fmt::print("  {:22}{}\n", group.name, group.description);
    return true;
  }
  print_method(options.setup);
  bool met = true;
  for (const Group& group : options.groups) {
    std::fflush(stdout);
    const BenchmarkTable table = group.measure(options.setup);
    fmt::print("\n{}", table.markdown());
    met = table.met() && met;
  }
  return met;
}

}  // namespace
}  // namespace millrace::test

int main(int argc, char** argv) try {
  using namespace millrace::test;
  return benchmark(read_options(argc, argv)) ? 0 : 1;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 2;
}
