#include "sim/io/sha256.hpp"

#include <array>
#include <boost/algorithm/hex.hpp>

namespace millrace {

std::string Sha256::hex() const {
  sha256_ctx closing = state_;
  std::array<std::uint8_t, SHA256_DIGEST_SIZE> digest{};
  sha256_digest(&closing, digest.size(), digest.data());
  std::string text;
  boost::algorithm::hex_lower(digest, std::back_inserter(text));
  return text;
}

}  // namespace millrace
