#include "sim/machine/read_compile.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "sim/machine/read_cores.hpp"

namespace millrace {
namespace {

void check_choices(const Node& block, const Config& config, Choices& choices) {
  check(block, choices);
  match_names(block, "engines", "engine", choices.engines, config.engine_names());
  match_names(block, "untiled", "operation", choices.untiled, operation_names());
  std::vector<std::string> memories{"dram"};
  for (const SharedMemoryParams& memory : config.shared_memories) memories.push_back(memory.name);
  match_names(block, "weights_in", "memory", choices.weights_in, memories);
  // The default of `activations_in` names l1 and l2, whatever the machine has.
  memories.emplace_back("l1");
  if (std::ranges::count(memories, "l2") == 0) memories.emplace_back("l2");
  match_names(block, "activations_in", "memory", choices.activations_in, memories);
}

// `--set` cuts a name such as layer1.0.conv2 at its dots, so the name goes on through any object
// that is not itself a choice.
void read_overrides(const Node& block, const std::string& name, const Config& config,
                    CompileParams& compile) {
  auto own = std::make_shared<Json>(Json::object());
  std::vector<Node> further;
  for (const Node& member : block.members()) {
    if (member.is_object() && member.key() != "tile" && member.key() != "loader") {
      further.push_back(member);
    } else if (!member.is_null()) {
      (*own)[member.key()] = member.json();
    }
  }
  if (!own->empty()) {
    compile.ops.push_back({name, block.replaced_by(own)});
    Choices choices = compile;
    apply_choices(compile.ops.back().choices, config, choices);
  }
  for (const Node& member : further) {
    read_overrides(member, name + "." + member.key(), config, compile);
  }
}

}  // namespace

CompileParams read_compile(const Node& block, const Config& config, BlockReader& reader) {
  CompileParams compile;
  millrace::apply(block, compile.parameters(), {"ops"});
  if (compile.cores_per_instance != 0) {
    // This is only a default: reading the block restores an `instances` that it gives.
    compile.instances =
        std::max<std::uint64_t>(1, config.cores.size() / compile.cores_per_instance);
  }
  reader.read(block, compile.parameters(), {"ops"});
  check_choices(block, config, compile);
  if (compile.home == Home::l2 && config.l2() == nullptr) {
    block.fail_at("home", "got 'l2', which this machine lacks; use 'dram'");
  }
  if (compile.instances > config.cores.size()) {
    block.fail_at("instances", fmt::format("{} instances need a core each, and there are {}",
                                           compile.instances, config.cores.size()));
  }
  if (const std::optional<Node> ops = block.find("ops")) {
    for (const Node& op : ops->members()) {
      if (!op.is_null()) read_overrides(op, op.key(), config, compile);
    }
    reader.keep(*ops);
  }
  return compile;
}

void apply_choices(const Node& block, const Config& config, Choices& choices) {
  millrace::apply(block, choices.parameters());
  check_choices(block, config, choices);
}

}  // namespace millrace
