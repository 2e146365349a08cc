#pragma once

#include <filesystem>
#include <fstream>
#include <span>
#include <string>

#include "sim/io/files/decompressor.hpp"
#include "sim/io/sha256.hpp"

namespace millrace {

// Throws InputError, with the cause, unless `path` can be opened.
std::ifstream open_for_reading(const std::filesystem::path& path);

// Returns the file's name without its .gz or .zst.
std::filesystem::path unpacked_name(const std::filesystem::path& path);

// Streams the bytes of a user's file, unpacked if it was packed with gzip or zstd.
class ByteFile {
 public:
  explicit ByteFile(const std::filesystem::path& path);

  // Appends the next piece of the file. Returns false at the end.
  bool append_to(std::string& bytes);

  // This is the size before unpacking, and 0 for a pipe.
  std::uint64_t size() const { return size_; }
  // `unused` is how much of what was handed out the caller has yet to use.
  double fraction_read(std::uint64_t unused) const;
  // The hash covers the stored bytes, and is complete once all have been read.
  std::string sha256() const { return hash_.hex(); }

 private:
  void read_ahead();
  std::size_t unpack(std::span<char> out);

  std::string name_;
  std::ifstream stream_;
  std::uint64_t size_ = 0;
  std::uint64_t bytes_read_ = 0;
  std::unique_ptr<Decompressor> decompressor_;
  std::string ahead_;
  std::size_t ahead_used_ = 0;
  Sha256 hash_;
};

}  // namespace millrace
