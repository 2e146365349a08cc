#include "tests/models/dram/pattern.hpp"

#include <cmath>
#include <map>
#include <sstream>
#include <stdexcept>

namespace millrace::test {

Pattern::Pattern(const std::string& text, Bytes size) : size_(size.count()) {
  std::istringstream words(text);
  words >> name_;
  std::map<std::string, double> options;
  for (std::string word; words >> word;) {
    const std::size_t equals = word.find('=');
    options[word.substr(0, equals)] = std::stod(word.substr(equals + 1));
  }
  const auto take = [&options](const char* key, std::uint64_t otherwise, double scale = 1) {
    const auto option = options.extract(key);
    return option ? static_cast<std::uint64_t>(std::llround(option.mapped() * scale)) : otherwise;
  };
  footprint_ = take("footprint", (256_MiB).count());
  count_ = take("count", 100'000);
  random_ = Random(take("seed", 1));
  gap_thousandths_ = take("gap", 0, 1000);
  chunk_ = take("chunk", size_);
  skew_ = take("skew", 0);
  stride_ = take("stride", (128_KiB).count());
  row_ = take("row", 256);
  pitch_ = take("pitch", 8192);
  width_ = take("width", 256);
  height_ = take("height", 64);
  streams_ = take("streams", 4);
  if (!options.empty()) throw std::invalid_argument("unknown option in: " + text);
}

Pattern::Request Pattern::at(std::uint64_t index) const {
  const auto [address, is_write] = access(index);
  return {Address{address % footprint_}, is_write, Cycles{index * gap_thousandths_ / 1000}};
}

Time Pattern::run(DramReplay& replay) const {
  for (std::uint64_t index = 0; index < count_; ++index) {
    const Request request = at(index);
    replay.offer({request.address, Bytes{size_}}, request.is_write, request.stamp);
  }
  return replay.finish();
}

Pattern::Access Pattern::access(std::uint64_t index) const {
  const std::uint64_t offset = index * size_;
  const auto uniform = [this](std::uint64_t draw, std::uint64_t step) {
    return random_.at(draw) % (footprint_ / step) * step;
  };
  if (name_ == "stream-read") return {offset};
  if (name_ == "stream-write") return {offset, true};
  if (name_ == "copy") return copy(offset);
  if (name_ == "random-read") return {uniform(index, size_)};
  if (name_ == "random-rw") return {uniform(2 * index, size_), random_.at(2 * index + 1) % 3 == 0};
  if (name_ == "row-conflict") return {index * stride_};
  if (name_ == "gather") return {uniform(offset / row_, row_) + offset % row_};
  if (name_ == "tiled") return tiled(offset);
  if (name_ == "streams") return streams(offset);
  throw std::invalid_argument("unknown pattern: " + name_);
}

Pattern::Access Pattern::copy(std::uint64_t offset) const {
  const std::uint64_t turn = offset / chunk_;
  const std::uint64_t source = turn / 2 * chunk_ + offset % chunk_;
  return turn % 2 == 0 ? Access{source} : Access{footprint_ / 2 + skew_ + source, true};
}

Pattern::Access Pattern::tiled(std::uint64_t offset) const {
  const std::uint64_t tile = offset / (width_ * height_);
  const std::uint64_t tiles_across = pitch_ / width_;
  const std::uint64_t line = tile / tiles_across * height_ + offset / width_ % height_;
  return {line * pitch_ + tile % tiles_across * width_ + offset % width_};
}

// Each stream starts in the lower half of its own share of the footprint.
Pattern::Access Pattern::streams(std::uint64_t offset) const {
  const std::uint64_t turn = offset / chunk_;
  const std::uint64_t stream = turn % streams_;
  const std::uint64_t share = footprint_ / streams_ / size_;
  const std::uint64_t start = (stream * share + random_.at(stream) % (share / 2)) * size_;
  return {start + turn / streams_ * chunk_ + offset % chunk_};
}

}  // namespace millrace::test
