#pragma once

#include <iconv.h>

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "sim/io/files/byte_file.hpp"

namespace millrace {

// Streams the lines of a user's text file as UTF-8, whatever its byte-order mark, its line ends, or
// whether it was saved as UTF-16 or packed with gzip or zstd.
class TextFile {
 public:
  explicit TextFile(const std::filesystem::path& path);
  // Reads UTF-8 text that is already in memory.
  TextFile(std::string name, std::string content);

  // The view is valid until the next call.
  std::optional<std::string_view> next_line();
  // Returns all lines that have not been read, each ending with "\n".
  std::string rest();
  // Refuses a file with more text than this. A reader that keeps what it reads should set a limit.
  void limit_to(std::uint64_t bytes);

  const std::string& name() const { return name_; }
  std::uint64_t line_number() const { return line_number_; }
  // Returns "NAME:LINE" for the line that was read last.
  std::string where() const;
  double fraction_read() const;
  // The hash covers the file's stored bytes, and is complete once all have been read.
  std::string sha256() const { return file_ ? file_->sha256() : sha256_of_content_; }

 private:
  bool read_more();
  bool decode_more();
  void check_text(std::size_t from);
  void check_size() const;

  std::string name_;
  std::optional<ByteFile> file_;
  std::string sha256_of_content_;
  std::unique_ptr<void, int (*)(iconv_t)> utf16_decoder_{nullptr, iconv_close};  // null for UTF-8
  std::string undecoded_;
  std::string buffer_;
  std::size_t consumed_ = 0;
  std::uint64_t bytes_of_text_ = 0;
  std::uint64_t most_bytes_ = UINT64_MAX;
  std::uint64_t line_number_ = 0;
};

// A file that is read whole, not streamed, may hold this many bytes of text.
inline constexpr std::uint64_t largest_document = 1U << 30U;

// Returns the length in bytes of a non-breaking, thin or zero-width space that starts `text`, or 0.
std::size_t unusual_space_at(std::string_view text);

// Turns unusual spaces into ordinary ones, and removes the blanks at both ends.
std::string trimmed(std::string_view text);

}  // namespace millrace
