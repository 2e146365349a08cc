#include "tests/sim/study/study_files.hpp"

#include <unistd.h>

#include <boost/tokenizer.hpp>
#include <sstream>

#include "tests/sim/support/program.hpp"
#include "tests/sim/support/scratch.hpp"
#include "tests/support/places.hpp"

namespace millrace::test {

std::string write_study(const std::string& members) {
  write_scratch("chase.json", R"({"params": {"count": 10},
    "tensors": {"t": {"shape": [4096], "dtype": "i8", "in": "l2"}},
    "ops": [{"op": "read", "name": "chase", "tensor": "t", "pattern": "dependent", "count": "$count"}]})");
  write_scratch("load.json", R"({"params": {"bytes": 4096},
    "tensors": {"a": {"shape": ["$bytes"], "dtype": "i8", "in": "dram"},
                "b": {"shape": ["$bytes"], "dtype": "i8", "in": "l2"}},
    "ops": [{"op": "copy", "name": "load", "from": "a", "to": "b"}]})");
  return write_scratch("study.json", R"({"config": "generic", )" + members + "}");
}

std::string table_in(const std::string& folder) {
  return read_whole(scratch_folder() / folder / "results.csv");
}

std::vector<CsvRow> rows_in(const std::string& folder) {
  std::istringstream table(table_in(folder));
  std::vector<std::string> header;
  std::vector<CsvRow> rows;
  for (std::string line; std::getline(table, line);) {
    const boost::tokenizer<boost::escaped_list_separator<char>> tokens(line);
    const std::vector<std::string> cells(tokens.begin(), tokens.end());
    if (header.empty()) {
      header = cells;
      continue;
    }
    if (cells.size() != header.size()) throw std::runtime_error("a ragged row: " + line);
    CsvRow& row = rows.emplace_back();
    for (std::size_t i = 0; i < cells.size(); ++i) row[header[i]] = cells[i];
  }
  return rows;
}

int run_script(const std::string& script) {
  const std::string variable = std::string("millrace=") + program_path();
  return wait_for_program(
      start_in_scratch({variable, "bash", "-c", script}, STDOUT_FILENO, STDERR_FILENO));
}

}  // namespace millrace::test
