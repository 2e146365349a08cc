#pragma once

#include <nettle/sha2.h>

#include <array>
#include <boost/algorithm/hex.hpp>
#include <string>
#include <string_view>

namespace millrace {

class Sha256 {
 public:
  Sha256() { sha256_init(&state_); }

  void add(std::string_view bytes) {
    sha256_update(&state_, bytes.size(), reinterpret_cast<const std::uint8_t*>(bytes.data()));
  }
  std::string hex() const {
    sha256_ctx closing = state_;
    std::array<std::uint8_t, SHA256_DIGEST_SIZE> digest{};
    sha256_digest(&closing, digest.size(), digest.data());
    std::string text;
    boost::algorithm::hex_lower(digest, std::back_inserter(text));
    return text;
  }

 private:
  sha256_ctx state_{};
};

}  // namespace millrace
