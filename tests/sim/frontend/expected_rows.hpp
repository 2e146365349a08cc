#pragma once

#include "sim/io/files/cells.hpp"
#include "sim/io/files/text_file.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {

// The rows of expected.csv in a folder of samples from outside the project. Without the folder
// there are none, and the test is skipped.
inline std::vector<Cells> expected_rows(const std::filesystem::path& folder) {
  std::vector<Cells> rows;
  if (!std::filesystem::exists(folder)) {
    WARN("skipped: there is no " << folder);
    SUCCEED();
    return rows;
  }
  TextFile file(folder / "expected.csv");
  file.next_line();
  while (const auto line = file.next_line()) rows.push_back(*split_cells(*line, ','));
  return rows;
}

}  // namespace millrace::test
