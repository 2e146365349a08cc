#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace millrace {

// Unpacks gzip or zstd data, of one stream or several in a row, a piece at a time.
class Decompressor {
 public:
  // Returns null unless `start` is the beginning of gzip or zstd data. Messages name `file`.
  static std::unique_ptr<Decompressor> recognise(std::string_view start, const std::string& file);
  virtual ~Decompressor() = default;

  // Takes bytes off the front of `packed`, and returns how much of `out` it filled.
  virtual std::size_t unpack(std::string_view& packed, std::span<char> out) = 0;
  // The data may end only between streams.
  bool is_between_streams() const { return between_streams_; }

 protected:
  bool between_streams_ = false;
};

}  // namespace millrace
