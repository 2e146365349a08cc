#include <fmt/format.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <nlohmann/json.hpp>

#include "sim/cli/commands.hpp"
#include "sim/cli/outputs.hpp"
#include "sim/cli/warnings.hpp"
#include "sim/compile/compiler.hpp"
#include "sim/compile/stages.hpp"
#include "sim/frontend/address_trace/address_trace.hpp"
#include "sim/frontend/open_workload.hpp"
#include "sim/frontend/trace/trace_writer.hpp"
#include "sim/io/errors.hpp"
#include "sim/report/mapping_report.hpp"
#include "sim/runtime/task_graph.hpp"
#include "sim/runtime/trial_timer.hpp"

namespace millrace {
namespace {

bool is_streamed(const std::string& file) {
  const std::string extension =
      boost::to_lower_copy(std::filesystem::path(file).extension().string());
  if (file != "-" && extension != ".json" && extension != ".jsonl") {
    throw InputError("-o " + file, "expected a .jsonl or .json file, or - for standard output");
  }
  return extension != ".json";
}

// The stage that `--after` names, unless that is the last.
std::optional<std::size_t> early_stage_of(const Arguments& arguments) {
  if (arguments.after.empty()) return std::nullopt;
  const std::vector<std::string_view> names = stage_names();
  const std::size_t stage =
      Node(std::make_shared<Json>(arguments.after), "--after").choice("stage", names);
  if (stage + 1 == names.size()) return std::nullopt;
  if (arguments.trace.empty())
    throw InputError("--after", "give -o FILE for the program, or -o - for standard output");
  if (!arguments.json.empty())
    throw InputError("--json",
                     fmt::format("the choices are made in the stage '{}', which --after leaves out",
                                 names.back()));
  return stage;
}

void lower_all(Compiler& compiler, MappingReport& choices, TraceWriter* writer) {
  if (writer != nullptr) writer->begin(stage_names().back());
  // The graph refuses an order that a run would refuse.
  TaskGraph graph(compiler.labels());
  while (std::optional<Task> task = compiler.next()) {
    if (writer != nullptr) writer->add(*task);
    if (task->role == Task::Role::open && task->origin.iteration == 0)
      choices.add(*task, compiler.mapping());
    graph.add(std::move(*task));
    while (const std::optional<TaskGraph::Id> id = graph.take_ready()) graph.finish(*id);
  }
}

}  // namespace

void compile_command(const Arguments& arguments) {
  const std::optional<std::size_t> early_stage = early_stage_of(arguments);
  const Config config = load_config(arguments.config, arguments.settings);
  const Topology topology(config);
  const std::unique_ptr<Workload> workload =
      open_workload(arguments.workload, arguments.params, {0, config.chips});
  if (dynamic_cast<AddressTrace*>(workload.get()) != nullptr) {
    throw InputError(arguments.workload,
                     "an address trace has nothing to compile; `run` takes it as it is");
  }
  const Parallelism& spread = workload->parallelism;
  const bool are_alike = !spread.ranks_differ && spread.stages == 1 &&
                         (spread.group == 1 || spread.group == config.chips);
  if (!are_alike && !arguments.trace.empty()) {
    throw InputError("-o " + arguments.trace,
                     "one trace cannot stand for chips that do different work, or that talk in "
                     "smaller groups; without -o, the choices of chip 0 are shown");
  }
  print_warnings(*workload);
  if (arguments.trace == "-" && arguments.json == "-")
    throw InputError("--json -", "-o already has standard output");
  prepare_outputs(arguments, FolderKind::none, {{"-o", arguments.trace}});

  MappingReport choices(topology.memories());
  const auto compile = [&](TraceWriter* writer) {
    if (early_stage) return write_after_stage(*early_stage, config, topology, *workload, *writer);
    Compiler compiler(config, topology, *workload);
    compiler.time_plans(trial_timer(config, topology));
    lower_all(compiler, choices, writer);
  };
  OutputFiles files;
  if (arguments.trace.empty()) {
    compile(nullptr);
  } else {
    const bool streams = is_streamed(arguments.trace);
    const std::string description =
        fmt::format("{}, compiled for {}", workload->info().name, config.name);
    files.add(arguments.trace, [&](std::ostream& out) {
      TraceWriter writer(out, streams, config, topology.memories(), workload->labels, description);
      compile(&writer);
      writer.finish();
    });
  }
  report(
      arguments, arguments.trace == "-" || early_stage ? "" : choices.text(),
      [&](std::ostream& out) { choices.write_json(out); }, std::move(files));
}

}  // namespace millrace
