#include "sim/io/files/byte_file.hpp"

#include <algorithm>
#include <cstring>

#include <boost/algorithm/string/predicate.hpp>
#include "sim/io/errors.hpp"
#include "sim/io/files/opened_files.hpp"

namespace millrace {
namespace {

constexpr std::size_t chunk = 1U << 16U;

[[noreturn]] void cannot_read(const std::string& name) {
  throw InputError(name, std::string("cannot read: ") + std::strerror(errno));
}

}  // namespace

std::ifstream open_for_reading(const std::filesystem::path& path) {
  OpenedFiles::note(path);
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) {
    throw InputError(path.string(), "this is a folder, not a file");
  }
  std::ifstream stream(path, std::ios::binary);
  if (!stream) cannot_read(path.string());
  return stream;
}

std::filesystem::path unpacked_name(const std::filesystem::path& path) {
  const std::string extension = path.extension();
  const bool is_packed = boost::iequals(extension, ".gz") || boost::iequals(extension, ".zst");
  return is_packed ? path.stem() : path.filename();
}

ByteFile::ByteFile(const std::filesystem::path& path)
    : name_(path.string()), stream_(open_for_reading(path)) {
  std::error_code no_size;
  if (const auto size = std::filesystem::file_size(path, no_size); !no_size) size_ = size;
  read_ahead();
  decompressor_ = Decompressor::recognise(ahead_, name_);
}

bool ByteFile::append_to(std::string& bytes) {
  const std::size_t kept = bytes.size();
  if (decompressor_) {
    bytes.resize(kept + chunk);
    bytes.resize(kept + unpack({&bytes[kept], chunk}));
  } else {
    read_ahead();
    bytes += ahead_;
    ahead_used_ = ahead_.size();
  }
  return bytes.size() > kept;
}

// Reads the next piece from the disk, unless some of the last one is still unused.
void ByteFile::read_ahead() {
  if (ahead_used_ < ahead_.size()) return;
  ahead_.resize(chunk);
  stream_.read(ahead_.data(), chunk);
  if (stream_.bad()) cannot_read(name_);
  ahead_.resize(stream_.gcount());
  ahead_used_ = 0;
  hash_.add(ahead_);
  bytes_read_ += ahead_.size();
}

std::size_t ByteFile::unpack(std::span<char> out) {
  while (true) {
    read_ahead();
    std::string_view unused = std::string_view(ahead_).substr(ahead_used_);
    const std::size_t count = decompressor_->unpack(unused, out);
    ahead_used_ = ahead_.size() - unused.size();
    if (count > 0) return count;
    if (!ahead_.empty()) continue;
    if (decompressor_->is_between_streams()) return 0;
    throw InputError(name_, "the compressed data ends too early; the file is cut short");
  }
}

double ByteFile::fraction_read(std::uint64_t unused) const {
  if (size_ == 0) return 0;
  const std::uint64_t unread = ahead_.size() - ahead_used_ + (decompressor_ ? 0 : unused);
  return static_cast<double>(bytes_read_ - std::min(bytes_read_, unread)) /
         static_cast<double>(size_);
}

}  // namespace millrace
