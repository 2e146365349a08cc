#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>
#include <CLI/CLI.hpp>
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <iostream>

#include "sim/cli/commands.hpp"
#include "sim/cli/completion.hpp"
#include "sim/cli/machine_options.hpp"
#include "sim/cli/measurement_options.hpp"
#include "sim/cli/schema/schema.hpp"
#include "sim/cli/study_options.hpp"
#include "sim/io/errors.hpp"
#include "sim/io/files/file_guard.hpp"
#include "sim/io/files/output_file.hpp"
#include "sim/result/result_files.hpp"

// These are declared here because the SystemC header is slow to compile.
extern "C" int sc_elab_and_sim(int argc, char** argv);
extern "C" int sc_main(int argc, char** argv);

namespace millrace {
namespace {

enum ExitStatus { done = 0, check_failed = 1, bad_input = 2, unfinished = 3 };

void add_schema(CLI::App& app) {
  CLI::App& schema = *app.add_subcommand("schema", "Print a JSON Schema, for editors");
  CLI::Option* kind = schema.add_option("KIND", "Of file")->required();
  kind->type_name("{" + CLI::detail::join(schema_kinds()) + "}");
  schema.footer("Example: millrace schema config > config.schema.json");
  schema.callback([kind] {
    write_file("-", [text = schema_text(kind->as<std::string>())](auto& out) { out << text; });
  });
}

// The parser would only say that a command is missing.
void check_command_name(const CLI::App& app, const std::string& word) {
  std::vector<std::string> names;
  for (const CLI::App* command : app.get_subcommands({})) names.push_back(command->get_name());
  if (!word.starts_with('-') && std::ranges::count(names, word) == 0) {
    throw InputError("COMMAND", unknown_name("command", word, names));
  }
}

// Hidden options are left out.
CommandSyntax syntax_of(const CLI::App& command) {
  CommandSyntax syntax{command.get_name()};
  for (const CLI::Option* option : command.get_options()) {
    if (option->get_group().empty()) continue;
    const std::string type = option->get_type_name();
    const std::size_t choices = type.find('{');
    if (option->get_positional()) {
      syntax.positionals.push_back(choices != std::string::npos ? type.substr(choices)
                                                                : option->get_name());
      continue;
    }
    CommandSyntax::Option& entry = syntax.options.emplace_back();
    for (const std::string& name : option->get_lnames()) entry.names.push_back("--" + name);
    for (const std::string& name : option->get_snames()) entry.names.push_back("-" + name);
    if (option->get_expected_min() > 0)
      entry.value = choices != std::string::npos ? type.substr(choices) : type;
  }
  return syntax;
}

void complete(const CLI::App& app, std::vector<std::string> words) {
  std::vector<CommandSyntax> commands{syntax_of(app)};
  for (const CLI::App* command : app.get_subcommands({})) commands.push_back(syntax_of(*command));
  std::cout << completions(commands, std::move(words));
}

// Help and the version can fail to be written, like any other output.
void parse_and_run(CLI::App& app, int argc, char** argv) {
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    write_file("-", [&](std::ostream& out) { app.exit(request, out); });
  }
}

int print_error(const std::string& message, ExitStatus status) {
  std::cerr << "millrace: ";
  for (const std::string& line : CLI::detail::split(message, '\n'))
    std::cerr << printable(line) << '\n';
  return status;
}

int dispatch(int argc, char** argv) {
  CLI::App app("Simulates the memory traffic and timing of an AI accelerator SoC.", "millrace");
  Arguments arguments;
  StudyArguments study_arguments;
  MeasurementArguments measurement_arguments;
  const FileGuard guard;
  try {
    app.set_version_flag("--version", program_version());
    app.require_subcommand(1);
    add_machine_commands(app, arguments);
    add_study_commands(app, study_arguments);
    add_measurement_commands(app, measurement_arguments);
    add_schema(app);
    app.footer(
        "Example: millrace run generic resnet50\n"
        "`millrace list` names what is shipped, and `millrace COMMAND --help` explains a command.");
    if (argc > 1 && argv[1] == std::string_view("--complete")) {
      complete(app, {argv + 2, argv + argc});
      return done;
    }
    if (argc == 1) {
      std::cerr << app.help();
      return print_error("a subcommand is required", bad_input);
    }
    check_command_name(app, argv[1]);
    parse_and_run(app, argc, argv);
    return done;
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? done : bad_input;
  } catch (const InputError& error) {
    return print_error(error.what(), bad_input);
  } catch (const CheckFailure& error) {
    return print_error(error.what(), check_failed);
  } catch (const std::bad_alloc&) {
    return print_error("out of memory", unfinished);
  } catch (const std::exception& error) {
    return print_error(error.what(), unfinished);
  }
}

// A large machine's state is scattered over more pages than the processor can keep track of, and a
// short run spends much of its time on page faults. Both are hints, which may be ignored.
void keep_heap_in_huge_pages() {
  constexpr int room = 64 << 20;
  constexpr std::uintptr_t page = 1U << 21U;
  char* const begin = static_cast<char*>(sbrk(0));
  mallopt(M_TOP_PAD, room);
  mallopt(M_TRIM_THRESHOLD, 2 * room);
  mallopt(M_MMAP_THRESHOLD, room / 2);
  void* volatile growth = std::malloc(page);
  std::free(growth);
  char* const first = begin + (page - reinterpret_cast<std::uintptr_t>(begin) % page);
  if (char* const end = static_cast<char*>(sbrk(0)); first < end)
    madvise(first, end - first, MADV_HUGEPAGE);
}

}  // namespace
}  // namespace millrace

int sc_main(int argc, char** argv) {
  return millrace::dispatch(argc, argv);
}

int main(int argc, char** argv) {
  millrace::keep_heap_in_huge_pages();
  setenv("SC_COPYRIGHT_MESSAGE", "DISABLE", 1);
  // A closed pipe or a file over its size limit is then a failed write, which is reported.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  return sc_elab_and_sim(argc, argv);
}
