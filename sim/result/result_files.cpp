#include "sim/result/result_files.hpp"

#include "sim/io/files/csv.hpp"
#include "sim/io/json/json_text.hpp"
#include "sim/result/figures.hpp"

namespace millrace {

std::string program_version() {
  return "millrace " MILLRACE_VERSION;
}

Json head_json(const Result& result) {
  return run_figures().json(result);
}

Json operation_json(const Result& result, std::size_t row) {
  return Json::parse(operation_text(result.ops[row], row + 1));
}

void write_json(std::ostream& out, const Result& result) {
  // The rows are streamed, one a line, since there may be millions.
  const std::string text = json_text(head_json(result), 2);
  out << std::string_view(text).substr(0, text.rfind('\n')) << ",\n  \"ops\": [";
  for (std::size_t i = 0; i < result.ops.size(); ++i) {
    out << (i == 0 ? "\n    " : ",\n    ") << operation_text(result.ops[i], i + 1);
  }
  out << "\n  ]\n}\n";
}

void write_ops_csv(std::ostream& out, const Result& result) {
  write_csv_header(out, operation_columns({}, 0));
  for (std::size_t i = 0; i < result.ops.size(); ++i)
    write_csv_row(out, operation_columns(result.ops[i], i + 1));
}

}  // namespace millrace
