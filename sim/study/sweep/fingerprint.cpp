#include "sim/study/sweep/fingerprint.hpp"

#include <sys/stat.h>

#include <fstream>
#include <map>

#include "sim/io/errors.hpp"
#include "sim/io/sha256.hpp"

namespace millrace {

std::string fingerprint_of_text(std::string_view text) {
  Sha256 hash;
  hash.add(text);
  return hash.hex();
}

std::string fingerprint_of_file(const std::filesystem::path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return "";
  // Unlike the time of modification, that of the last change cannot be set back.
  const std::tuple version(status.st_dev, status.st_ino, status.st_size, status.st_ctim.tv_sec,
                           status.st_ctim.tv_nsec);
  static std::map<std::remove_const_t<decltype(version)>, std::string> known;
  if (const auto found = known.find(version); found != known.end()) return found->second;

  std::ifstream stream(path, std::ios::binary);
  Sha256 hash;
  std::string chunk(1U << 16U, '\0');
  while (stream.read(chunk.data(), static_cast<std::streamsize>(chunk.size())).gcount() > 0) {
    hash.add(std::string_view(chunk).substr(0, stream.gcount()));
  }
  return stream.eof() ? known[version] = hash.hex() : "";
}

const std::string& fingerprint_of_build() {
  constexpr const char* program = "/proc/self/exe";
  static const std::string fingerprint = fingerprint_of_file(program);
  if (fingerprint.empty()) throw InputError(program, "cannot read the program to tell its build");
  return fingerprint;
}

}  // namespace millrace
