#include "sim/cli/completion.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <sstream>

#include "sim/io/files/catalog.hpp"
#include "sim/machine/config.hpp"

namespace millrace {
namespace {

using Words = std::vector<std::string>;

struct Candidates {
  Words words;
  std::string paths = "words";
};

Candidates prefixed(const std::string& prefix, Candidates candidates) {
  for (std::string& word : candidates.words) word.insert(0, prefix);
  return candidates;
}

// Lists the config's keys at the level that has been typed so far.
Words keys_of(const std::string& config, const std::string& typed) {
  // Reading a pipe or a terminal would block the shell.
  const bool can_read = std::ranges::count(config_catalog.names(), config) != 0 ||
                        std::filesystem::is_regular_file(config);
  const Json resolved = *load_config(can_read ? config : "generic", {}).resolved;
  const std::string parent = typed.substr(0, typed.rfind('.') + 1);
  const Json* block = &resolved;
  std::istringstream path(parent);
  for (std::string key; std::getline(path, key, '.');) {
    if (!block->contains(key)) return {};
    block = &block->at(key);
  }
  Words keys;
  if (!block->is_object()) return keys;
  for (const auto& [key, value] : block->items()) {
    keys.push_back(parent + key + (value.is_object() ? "." : "="));
  }
  return keys;
}

Candidates values_of(const std::string& value, const std::string& config,
                     const std::string& typed) {
  if (value == "CONFIG") return {config_catalog.names(), "files"};
  if (value == "WORKLOAD") return {workload_catalog.names(), "files"};
  if (value == "STUDY") return {study_catalog.names(), "files"};
  if (value == "FILE" || value == "A" || value == "B") return {{}, "files"};
  if (value == "DIR") return {{}, "folders"};
  if (value == "KEY=LOW:HIGH") return {keys_of(config, typed)};
  if (value == "KEY=VALUE") {
    const std::string device = "dram.device=";
    if (typed.starts_with(device)) return prefixed(device, {device_catalog.names(), "files"});
    return {keys_of(config, typed)};
  }
  Candidates choices;
  if (value.starts_with('{')) {
    std::istringstream list(value.substr(1, value.find('}') - 1));
    for (std::string word; std::getline(list, word, ',');) choices.words.push_back(word);
  }
  return choices;
}

Candidates option_names(const CommandSyntax& command) {
  Candidates candidates;
  for (const CommandSyntax::Option& option : command.options) {
    candidates.words.insert(candidates.words.end(), option.names.begin(), option.names.end());
  }
  return candidates;
}

// Names the value that an option takes. A flag, or a word that is no option, has the empty name.
std::string value_after(const CommandSyntax& command, const std::string& name) {
  for (const CommandSyntax::Option& option : command.options) {
    if (std::ranges::count(option.names, name) != 0) return option.value;
  }
  return "";
}

Candidates candidates_within(const CommandSyntax& command, const Words& before,
                             const std::string& typed) {
  std::string awaited, config;
  std::size_t position = 0;
  for (const std::string& word : before) {
    if (!awaited.empty()) {
      if (awaited == "CONFIG") config = word;
      awaited.clear();
    } else if (word.starts_with('-')) {
      awaited = value_after(command, word);
    } else if (position < command.positionals.size()) {
      if (command.positionals[position] == "CONFIG") config = word;
      ++position;
    }
  }
  if (!awaited.empty()) return values_of(awaited, config, typed);
  if (const std::size_t equals = typed.find('=');
      typed.starts_with("--") && equals != std::string::npos) {
    const std::string value = value_after(command, typed.substr(0, equals));
    return prefixed(typed.substr(0, equals + 1),
                    values_of(value, config, typed.substr(equals + 1)));
  }
  if (typed.starts_with('-') || position == command.positionals.size())
    return option_names(command);
  return values_of(command.positionals[position], config, typed);
}

Candidates candidates_for(const std::vector<CommandSyntax>& commands, const Words& before,
                          const std::string& typed) {
  if (before.empty()) {
    if (typed.starts_with('-')) return option_names(commands.front());
    Candidates names;
    for (std::size_t i = 1; i < commands.size(); ++i) names.words.push_back(commands[i].name);
    return names;
  }
  const auto command = std::ranges::find(commands, before.front(), &CommandSyntax::name);
  if (command == commands.end()) return {};
  return candidates_within(*command, {before.begin() + 1, before.end()}, typed);
}

}  // namespace

std::string completions(const std::vector<CommandSyntax>& commands, Words words) {
  const std::string typed = words.empty() ? "" : words.back();
  if (!words.empty()) words.pop_back();
  const Candidates candidates = candidates_for(commands, words, typed);
  std::string text = candidates.paths + '\n';
  for (const std::string& word : candidates.words) {
    if (word.starts_with(typed)) text += word + '\n';
  }
  return text;
}

}  // namespace millrace
