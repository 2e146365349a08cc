#include "sim/io/files/text_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "sim/io/errors.hpp"
#include "sim/io/quantity.hpp"

namespace millrace {
namespace {

constexpr Bytes longest_line = 256_MiB;

// Explains why a file that begins with `start` has a zero byte.
std::string_view why_not_text(std::string_view start) {
  if (start.starts_with("PK\x03\x04") || start.starts_with("\xD0\xCF\x11\xE0")) {
    return "this is a workbook or a zip archive, not text; save it as CSV, or unpack it";
  }
  if (start.starts_with("\3757zXZ") || start.starts_with("BZh")) {
    return "this is packed with xz or bzip2; only gzip and zstd are unpacked";
  }
  return "a zero byte, so this is binary, UTF-32, or UTF-16 without a byte-order mark; save it as "
         "UTF-8";
}

}  // namespace

std::size_t unusual_space_at(std::string_view text) {
  if (text.empty() || static_cast<unsigned char>(text[0]) < 0x80) return 0;
  // The last is the byte-order mark of a file that was appended to another.
  for (const std::string_view space :
       {"\u00A0", "\u2007", "\u2009", "\u202F", "\u3000", "\u200B", "\uFEFF"}) {
    if (text.starts_with(space)) return space.size();
  }
  return 0;
}

std::string trimmed(std::string_view text) {
  std::string clean(text);
  std::size_t kept = 0;
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t space = unusual_space_at(text.substr(at));
    clean[kept++] = space != 0 ? ' ' : text[at];
    at += std::max<std::size_t>(space, 1);
  }
  clean.resize(kept);
  clean.erase(clean.find_last_not_of(" \t") + 1);
  return clean.erase(0, clean.find_first_not_of(" \t"));
}

TextFile::TextFile(const std::filesystem::path& path) : name_(path.string()), file_(path) {
  while (buffer_.size() < 4 && file_->append_to(buffer_)) continue;
  if (buffer_.starts_with("\xFF\xFE") || buffer_.starts_with("\xFE\xFF")) {
    iconv_t decoder = iconv_open("UTF-8", "UTF-16");
    if (reinterpret_cast<std::intptr_t>(decoder) == -1)
      throw std::system_error(errno, std::generic_category(), "cannot decode UTF-16");
    utf16_decoder_.reset(decoder);
    undecoded_.swap(buffer_);
    decode_more();
  }
  if (buffer_.starts_with("\xEF\xBB\xBF")) consumed_ = 3;
  check_text(0);
}

TextFile::TextFile(std::string name, std::string content)
    : name_(std::move(name)), buffer_(std::move(content)) {
  Sha256 hash;
  hash.add(buffer_);
  sha256_of_content_ = hash.hex();
}

bool TextFile::read_more() {
  if (!file_) return false;
  buffer_.erase(0, consumed_);
  consumed_ = 0;
  const std::size_t kept = buffer_.size();
  if (kept > longest_line.count()) {
    throw InputError(fmt::format("{}:{}", name_, line_number_ + 1),
                     "this line is longer than the limit of " + to_text(longest_line));
  }
  const bool has_more = utf16_decoder_ ? decode_more() : file_->append_to(buffer_);
  check_text(kept);
  return has_more;
}

bool TextFile::decode_more() {
  const bool has_more = file_->append_to(undecoded_);
  // UTF-8 takes at most three bytes for two of UTF-16.
  std::string decoded(2 * undecoded_.size(), '\0');
  char* from = undecoded_.data();
  char* to = decoded.data();
  std::size_t left = undecoded_.size();
  std::size_t room = decoded.size();
  const bool has_stopped = iconv(utf16_decoder_.get(), &from, &left, &to, &room) == SIZE_MAX;
  // EINVAL is a character that is cut off, which the next piece of the file may complete.
  if (has_stopped && (errno != EINVAL || !has_more))
    throw InputError(name_, "starts as UTF-16 but is not valid UTF-16");
  buffer_.append(decoded.data(), to);
  undecoded_.erase(0, undecoded_.size() - left);
  return has_more;
}

// Checks the text that has just come into the buffer. A zero byte is refused, since the JSON parser
// would take it for the end.
void TextFile::check_text(std::size_t from) {
  bytes_of_text_ += buffer_.size() - from;
  check_size();
  const std::size_t zero = buffer_.find('\0', from);
  if (zero == std::string::npos) return;
  const auto lines_before = std::ranges::count(std::string_view(buffer_).substr(0, zero), '\n');
  throw InputError(fmt::format("{}:{}", name_, line_number_ + lines_before + 1),
                   std::string(why_not_text(line_number_ == 0 ? buffer_ : "")));
}

void TextFile::limit_to(std::uint64_t bytes) {
  most_bytes_ = bytes;
  check_size();
}

void TextFile::check_size() const {
  if (std::max(bytes_of_text_, file_ ? file_->size() : 0) <= most_bytes_) return;
  throw InputError(name_, fmt::format("it is larger than the limit of {} for a file of its kind",
                                      to_text(Bytes{most_bytes_})));
}

std::optional<std::string_view> TextFile::next_line() {
  std::size_t length = 0;
  while (true) {
    const auto start = buffer_.begin() + static_cast<std::ptrdiff_t>(consumed_);
    length = std::find_if(start + static_cast<std::ptrdiff_t>(length), buffer_.end(),
                          [](char c) { return c == '\n' || c == '\r'; }) -
             start;
    // One byte past the end of the line must be in sight, to tell CR from CRLF.
    if (consumed_ + length + 1 < buffer_.size() || !read_more()) break;
  }
  const std::string_view unread = std::string_view(buffer_).substr(consumed_);
  if (unread.empty()) return std::nullopt;
  consumed_ += std::min(unread.size(), length + (unread.substr(length, 2) == "\r\n" ? 2 : 1));
  ++line_number_;
  return unread.substr(0, length);
}

std::string TextFile::rest() {
  limit_to(largest_document);
  std::string text;
  while (const auto line = next_line()) text.append(*line).push_back('\n');
  return text;
}

std::string TextFile::where() const {
  return fmt::format("{}:{}", name_, line_number_);
}

double TextFile::fraction_read() const {
  return file_ ? file_->fraction_read(buffer_.size() - consumed_) : 0;
}

}  // namespace millrace
