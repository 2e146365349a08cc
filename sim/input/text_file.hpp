#pragma once

#include <filesystem>
#include <fstream>
#include <optional>
#include <string>
#include <string_view>

#include "sim/input/decompressor.hpp"
#include "sim/input/sha256.hpp"

namespace millrace {

// Reads a user's text file as UTF-8, whatever its byte-order mark, its line ends, or whether it
// was saved as UTF-16 or packed with gzip or zstd. Lines are streamed, except from UTF-16.
class TextFile {
 public:
  explicit TextFile(const std::filesystem::path& path);
  // UTF-8 that is already in memory.
  TextFile(std::string name, std::string content);

  // Valid until the next call.
  std::optional<std::string_view> next_line();
  // All that has not been read, with "\n" between its lines.
  std::string rest();

  const std::string& name() const { return name_; }
  std::uint64_t line_number() const { return line_number_; }
  double fraction_read() const;
  // Of the file's bytes, once all have been read.
  std::string sha256() const { return hash_.hex(); }

 private:
  bool read_more();
  std::size_t read_stored(std::span<char> out);
  std::size_t read_unpacked(std::span<char> out);
  void decode_utf16(bool big_endian);

  std::string name_;
  std::ifstream stream_;
  std::uint64_t size_ = 0;
  std::uint64_t bytes_read_ = 0;
  std::unique_ptr<Decompressor> decompressor_;
  std::string packed_;
  std::size_t packed_used_ = 0;
  std::string buffer_;
  std::size_t consumed_ = 0;
  std::uint64_t line_number_ = 0;
  Sha256 hash_;
};

// Throws InputError, with the cause, unless `path` can be opened.
std::ifstream open_for_reading(const std::filesystem::path& path);

// Without blanks at either end, and with ordinary spaces for non-breaking ones.
std::string trimmed(std::string_view text);

}  // namespace millrace
