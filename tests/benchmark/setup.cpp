#include "tests/benchmark/setup.hpp"

#include <stdexcept>

#include "sim/io/json/node.hpp"

namespace millrace::test {

Cost Setup::cost_of(const Command& arguments) const {
  const Run run = best_of(run_command(arguments), repeats);
  if (run.output.empty()) throw std::runtime_error(program + " printed no summary of its run");
  return run.cost;
}

Command Setup::run_command(const Command& arguments) const {
  Command command{program, "run"};
  command.insert(command.end(), arguments.begin(), arguments.end());
  return command;
}

Command Setup::json_command(const Command& arguments) const {
  Command command = run_command(arguments);
  command.insert(command.end(), {"--json", "-"});
  return command;
}

DramTraffic dram_traffic(const std::string& result_json) {
  const std::string where = "millrace's result";
  const Node dram = Node(parse_json(result_json, where), where).at("memories").at("dram");
  const auto both = [&dram](const std::string& what) {
    return static_cast<double>(dram.at("read_" + what).number() +
                               dram.at("write_" + what).number());
  };
  return {both("bytes"), both("requests")};
}

}  // namespace millrace::test
