#include "tests/sim/cli/schema/validator.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include "tests/sim/study/study_files.hpp"
#include "tests/sim/support/scratch.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

// The system's package comes before those of other Pythons.
const std::string path = "PATH=/usr/bin:$PATH; ";

}  // namespace

bool has_validator() {
  if (run_script(path + "command -v jsonschema >/dev/null") == 0) return true;
  WARN("skipped: install python3-jsonschema");
  return false;
}

std::vector<std::string> complaints(const std::string& kind, const std::vector<Json>& documents) {
  std::string instances;
  for (std::size_t i = 0; i < documents.size(); ++i) {
    write_scratch(std::to_string(i), documents[i].dump());
    instances += fmt::format(" -i {}", i);
  }
  REQUIRE(run_script("\"$millrace\" schema " + kind + " >schema") == 0);
  const int status =
      run_script(path + "PYTHONWARNINGS=ignore jsonschema schema 2>complaints" + instances +
                 " -F $'{file_name} {error.path}: {error.message:.300}\\n'");
  const std::string output = read_whole(scratch_folder() / "complaints");
  INFO(output);
  REQUIRE((status == 0) == output.empty());
  std::vector<std::string> found(documents.size());
  std::istringstream lines(output);
  std::size_t index = 0;
  for (std::string message; lines >> index && std::getline(lines, message);)
    found.at(index) += message;
  // Any other line is about the schema itself.
  REQUIRE(lines.eof());
  return found;
}

Json joined_lines(const std::string& file) {
  std::istringstream lines(read_whole(file));
  Json trace;
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with('{')) continue;
    if (trace.is_null()) {
      trace = Json::parse(line);
    } else {
      trace["ops"].push_back(Json::parse(line));
    }
  }
  return trace;
}

}  // namespace millrace::test
