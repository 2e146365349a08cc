#include "sim/io/files/text_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/locale/encoding_utf.hpp>

#include "sim/io/errors.hpp"
#include "sim/io/quantity.hpp"

namespace millrace {
namespace {

constexpr Bytes longest_line = 256_MiB;

// For a file that begins with `start` and has a zero byte.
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

// Takes whole characters off the front of `bytes`.
std::u16string take_utf16(std::string& bytes, bool big_endian) {
  std::u16string units;
  for (std::size_t i = 0; i + 1 < bytes.size(); i += 2) {
    const auto high = static_cast<unsigned char>(bytes[big_endian ? i : i + 1]);
    const auto low = static_cast<unsigned char>(bytes[big_endian ? i + 1 : i]);
    units.push_back(static_cast<char16_t>(high << 8U | low));
  }
  using Utf16 = boost::locale::utf::utf_traits<char16_t>;
  if (!units.empty() && Utf16::is_first_surrogate(units.back())) units.pop_back();
  bytes.erase(0, 2 * units.size());
  return units;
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
  if (buffer_.starts_with("\xFF\xFE")) encoding_ = Encoding::utf16_little;
  if (buffer_.starts_with("\xFE\xFF")) encoding_ = Encoding::utf16_big;
  if (encoding_ != Encoding::utf8) {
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
  const bool has_more = encoding_ == Encoding::utf8 ? file_->append_to(buffer_) : decode_more();
  check_text(kept);
  return has_more;
}

bool TextFile::decode_more() {
  namespace conv = boost::locale::conv;
  const bool has_more = file_->append_to(undecoded_);
  try {
    buffer_ += conv::utf_to_utf<char>(take_utf16(undecoded_, encoding_ == Encoding::utf16_big),
                                      conv::stop);
    if (!has_more && !undecoded_.empty()) throw conv::conversion_error();
  } catch (const conv::conversion_error&) {
    throw InputError(name_, "starts as UTF-16 but is not valid UTF-16");
  }
  return has_more;
}

// Of what has just come into the buffer. The JSON parser would take a zero byte for the end.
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
