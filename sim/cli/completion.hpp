#pragma once

#include <string>
#include <vector>

namespace millrace {

// What completion needs to know of a command. main.cpp takes it from the parser.
struct CommandSyntax {
  // A value is named as in the help: FILE, DIR, CONFIG, {one,other}. A flag has none.
  struct Option {
    std::vector<std::string> names;
    std::string value;
  };

  std::string name;
  std::vector<Option> options;
  std::vector<std::string> positionals;
};

// Answers `millrace --complete WORD...`, whose last word is unfinished. The first line is `files`
// or `folders` if those may follow too, or else `words`. Each other line is a whole word. The first
// of `commands` is the program itself.
std::string completions(const std::vector<CommandSyntax>& commands, std::vector<std::string> words);

}  // namespace millrace
