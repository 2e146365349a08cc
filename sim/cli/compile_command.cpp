#include <fmt/format.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <nlohmann/json.hpp>

#include "sim/cli/commands.hpp"
#include "sim/cli/outputs.hpp"
#include "sim/cli/warnings.hpp"
#include "sim/compile/compiler.hpp"
#include "sim/frontend/address_trace/address_trace.hpp"
#include "sim/frontend/open_workload.hpp"
#include "sim/frontend/trace/trace_writer.hpp"
#include "sim/io/errors.hpp"
#include "sim/report/mapping_report.hpp"
#include "sim/runtime/task_graph.hpp"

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

}  // namespace

void compile_command(const Arguments& arguments) {
  const Config config = load_config(arguments.config, arguments.settings);
  const MemoryMap memories(config);
  const std::unique_ptr<Workload> workload = open_workload(arguments.workload, arguments.params);
  if (dynamic_cast<AddressTrace*>(workload.get()) != nullptr) {
    throw InputError(arguments.workload,
                     "an address trace has nothing to compile; `run` takes it as it is");
  }
  print_warnings(*workload);
  if (arguments.trace == "-" && arguments.json == "-")
    throw InputError("--json -", "-o already has standard output");
  prepare_outputs(arguments, FolderKind::none, {{"-o", arguments.trace}});

  MappingReport choices(memories);
  Compiler compiler(config, memories, *workload);
  const auto compile = [&](TraceWriter* writer) {
    // It refuses an order that a run would refuse.
    TaskGraph graph;
    while (std::optional<Task> task = compiler.next()) {
      if (writer != nullptr) writer->add(*task);
      if (task->role == Task::Role::open && task->op.iteration == 0)
        choices.add(task->op, compiler.mapping());
      graph.add(std::move(*task));
      while (const std::optional<TaskGraph::Id> id = graph.take_ready()) graph.finish(*id);
    }
  };
  OutputFiles files;
  if (arguments.trace.empty()) {
    compile(nullptr);
  } else {
    const bool streams = is_streamed(arguments.trace);
    files.add(arguments.trace, [&](std::ostream& out) {
      TraceWriter writer(out, streams, config, memories,
                         fmt::format("{}, compiled for {}", workload->info().name, config.name));
      compile(&writer);
      writer.finish();
    });
  }
  report(
      arguments, arguments.trace == "-" ? "" : choices.text(),
      [&](std::ostream& out) { choices.write_json(out); }, std::move(files));
}

}  // namespace millrace
