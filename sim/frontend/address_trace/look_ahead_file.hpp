#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "sim/io/files/text_file.hpp"

namespace millrace {

// A streamed text file whose coming lines can be seen before they are read, even from a pipe.
class LookAheadFile {
 public:
  explicit LookAheadFile(const std::filesystem::path& path) : file_(path) {}

  // A line from next_line() or look_ahead() is valid until the next call of either or put_back().
  std::optional<std::string_view> next_line() {
    if (lines_ahead_ == 0) return file_.next_line();
    --lines_ahead_;
    const std::string_view rest = std::string_view(ahead_).substr(taken_);
    const std::string_view line = rest.substr(0, rest.find('\n'));
    taken_ += line.size() + 1;
    return line;
  }
  // Makes the line that was just read the next one again. No look-ahead may be pending.
  void put_back(std::string_view line) {
    ahead_.append(line).push_back('\n');
    ++lines_ahead_;
  }
  // Returns the line after the last one seen, without consuming it.
  std::optional<std::string_view> look_ahead() {
    const std::optional<std::string_view> line = file_.next_line();
    if (line) put_back(*line);
    return line;
  }
  std::size_t bytes_ahead() const { return ahead_.size() - taken_; }

  // Returns "NAME:LINE" for the last line that was read.
  std::string where() const {
    return file_.name() + ":" + std::to_string(file_.line_number() - lines_ahead_);
  }
  const TextFile& file() const { return file_; }

 private:
  TextFile file_;
  std::string ahead_;
  std::size_t taken_ = 0;
  std::uint64_t lines_ahead_ = 0;
};

}  // namespace millrace
