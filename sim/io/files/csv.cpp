#include "sim/io/files/csv.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <nlohmann/json.hpp>
#include <utility>

namespace millrace {
namespace {

bool looks_like_a_formula(const std::string& text) {
  return text.find_first_of("=+-@\t\r") == 0;
}

std::string csv_cell(const Json& value) {
  if (!value.is_string()) return value.is_null() ? "" : value.dump();
  const auto& text = value.get_ref<const std::string&>();
  const char* opening = looks_like_a_formula(text) ? "\"'" : "\"";
  return opening + boost::replace_all_copy(text, "\"", "\"\"") + '"';
}

}  // namespace

void write_csv_header(std::ostream& out, const Json& row) {
  const char* separator = "";
  for (const auto& item : row.items()) {
    const bool is_plain = item.key().find_first_of(",;\"\t\r\n") == std::string::npos &&
                          !looks_like_a_formula(item.key());
    out << std::exchange(separator, ",") << (is_plain ? item.key() : csv_cell(item.key()));
  }
  out << '\n';
}

void write_csv_row(std::ostream& out, const Json& row) {
  const char* separator = "";
  for (const Json& value : row) out << std::exchange(separator, ",") << csv_cell(value);
  out << '\n';
}

}  // namespace millrace
