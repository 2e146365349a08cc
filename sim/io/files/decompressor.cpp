#include "sim/io/files/decompressor.hpp"

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include <new>

#include "sim/io/errors.hpp"

namespace millrace {
namespace {

class Gzip : public Decompressor {
 public:
  explicit Gzip(std::string file) : file_(std::move(file)) {
    constexpr int with_gzip_header = 16;
    if (inflateInit2(&stream_, MAX_WBITS + with_gzip_header) != Z_OK) throw std::bad_alloc();
  }
  Gzip(const Gzip&) = delete;
  Gzip& operator=(const Gzip&) = delete;
  ~Gzip() override { inflateEnd(&stream_); }

  std::size_t unpack(std::string_view& packed, std::span<char> out) override {
    if (between_streams_ && packed.empty()) return 0;
    if (between_streams_) inflateReset(&stream_);
    stream_.next_in = reinterpret_cast<const Bytef*>(packed.data());
    stream_.avail_in = static_cast<uInt>(packed.size());
    stream_.next_out = reinterpret_cast<Bytef*>(out.data());
    stream_.avail_out = static_cast<uInt>(out.size());
    const int status = inflate(&stream_, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR) {
      throw InputError(file_, std::string("the gzip data is damaged: ") +
                                  (stream_.msg != nullptr ? stream_.msg : zError(status)));
    }
    between_streams_ = status == Z_STREAM_END;
    packed.remove_prefix(packed.size() - stream_.avail_in);
    return out.size() - stream_.avail_out;
  }

 private:
  std::string file_;
  z_stream stream_{};
};

class Zstd : public Decompressor {
 public:
  explicit Zstd(std::string file) : file_(std::move(file)) {
    if (!stream_) throw std::bad_alloc();
  }

  std::size_t unpack(std::string_view& packed, std::span<char> out) override {
    if (between_streams_ && packed.empty()) return 0;
    ZSTD_inBuffer from{packed.data(), packed.size(), 0};
    ZSTD_outBuffer to{out.data(), out.size(), 0};
    const std::size_t status = ZSTD_decompressStream(stream_.get(), &to, &from);
    if (ZSTD_isError(status) != 0) {
      throw InputError(file_,
                       std::string("cannot unpack the zstd data: ") + ZSTD_getErrorName(status));
    }
    between_streams_ = status == 0;
    packed.remove_prefix(from.pos);
    return to.pos;
  }

 private:
  std::string file_;
  std::unique_ptr<ZSTD_DStream, decltype(&ZSTD_freeDStream)> stream_{ZSTD_createDStream(),
                                                                     ZSTD_freeDStream};
};

}  // namespace

std::unique_ptr<Decompressor> Decompressor::recognise(std::string_view start,
                                                      const std::string& file) {
  if (start.starts_with("\x1F\x8B")) return std::make_unique<Gzip>(file);
  // pzstd begins with a skippable frame.
  if (start.starts_with("\x28\xB5\x2F\xFD") || start.starts_with("\x50\x2A\x4D\x18")) {
    return std::make_unique<Zstd>(file);
  }
  return nullptr;
}

}  // namespace millrace
