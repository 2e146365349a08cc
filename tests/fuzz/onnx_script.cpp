#include "tests/fuzz/onnx_script.hpp"

#include <iterator>
#include <sstream>

#include "sim/io/files/cells.hpp"
#include "tests/sim/support/onnx_file.hpp"

namespace millrace::test {
namespace {

template <class Number>
std::vector<Number> numbers_in(const std::string& text) {
  std::istringstream stream(text);
  return {std::istream_iterator<Number>(stream), {}};
}

OnnxFile::Type type_named(const std::string& name) {
  using enum OnnxFile::Type;
  return name == "i64" ? i64 : name == "i32" ? i32 : name == "i8" ? i8 : name == "u8" ? u8 : f32;
}

// "body" begins the nodes that the next "function" or "if" takes.
void run_line(Cells cells, std::vector<OnnxFile>& open, OnnxScript& script) {
  cells.resize(5);
  const std::string& verb = cells[0];
  OnnxFile& file = open.back();
  if (verb == "opset") file = OnnxFile(std::stoi(cells[1]));
  if (verb == "param") script.params.push_back(cells[1]);
  if (verb == "input") file.input(cells[1], cells[2], type_named(cells[3]));
  if (verb == "weights") file.weights(cells[1], cells[2], type_named(cells[3]));
  if (verb == "integers") file.integers(cells[1], numbers_in<std::int64_t>(cells[2]));
  if (verb == "floats") file.floats(cells[1], numbers_in<float>(cells[2]));
  if (verb == "scalar") file.scalar(cells[1], std::stoi(cells[2]), type_named(cells[3]));
  if (verb == "node" && !cells[1].empty()) file.node(cells[1], cells[2], cells[3], cells[4]);
  if (verb == "body") open.emplace_back();
  if ((verb != "function" && verb != "if") || open.size() == 1) return;
  const OnnxFile body = open.back();
  open.pop_back();
  if (verb == "function") {
    open.back().function(cells[1], cells[2], body);
  } else {
    open.back()
        .node("If", cells[1], cells[2])
        .branch("then_branch", body)
        .branch("else_branch", body);
  }
}

}  // namespace

std::optional<OnnxScript> run_onnx_script(const std::vector<std::string>& lines) {
  constexpr std::size_t deepest = 4;  // each `if` doubles its body
  OnnxScript script;
  std::vector<OnnxFile> open(1);
  try {
    for (const std::string& line : lines) {
      run_line(split_cells(line, ';').value_or(Cells{}), open, script);
      if (open.size() > deepest) return std::nullopt;
    }
  } catch (const std::logic_error&) {
    return std::nullopt;  // a word where a number belongs
  }
  script.bytes = open.front().bytes();
  return script;
}

}  // namespace millrace::test
