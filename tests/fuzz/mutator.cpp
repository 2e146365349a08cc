// Most changes of bytes only break a file's syntax. So half of the changes keep that, and put in a
// number at the edge of a type, or another of the file's own words or lines.
#include <algorithm>
#include <array>
#include <cctype>
#include <cstdint>
#include <string>
#include <vector>

#include "models/kit/base/random.hpp"

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t room);

namespace millrace::test {
namespace {

constexpr std::array edge_numbers{"0",
                                  "1",
                                  "2",
                                  "3",
                                  "7",
                                  "-1",
                                  "-2",
                                  "0.5",
                                  "1024",
                                  "65536",
                                  "2147483648",
                                  "4294967296",
                                  "17592186044416",
                                  "9007199254740992",
                                  "9223372036854775807",
                                  "-9223372036854775807",
                                  "18446744073709551615",
                                  "1e18",
                                  "1e308",
                                  "1e-300"};

bool is_digit(unsigned char c) {
  return std::isdigit(c) != 0;
}
bool is_in_word(unsigned char c) {
  return std::isalnum(c) != 0 || c == '_';
}
bool is_in_line(unsigned char c) {
  return c != '\n';
}

// One of the longest runs of such characters. Empty if there is none.
std::string_view some_run(std::string_view text, bool (*belongs)(unsigned char), Random& random) {
  std::vector<std::string_view> runs;
  for (const char* at = text.begin(); (at = std::find_if(at, text.end(), belongs)) != text.end();
       at += runs.back().size()) {
    runs.emplace_back(at, std::find_if_not(at, text.end(), belongs));
  }
  return runs.empty() ? text.substr(0, 0) : runs[random.below(runs.size())];
}

void change_a_piece(std::string& text, Random& random) {
  const auto belongs = std::array{is_digit, is_digit, is_in_word, is_in_line}[random.below(4)];
  const std::string_view old = some_run(text, belongs, random);
  std::string piece(belongs == is_digit ? edge_numbers[random.below(edge_numbers.size())]
                                        : some_run(text, belongs, random));
  if (random.below(8) == 0) piece.clear();
  text.replace(old.data() - text.data(), old.size(), piece);
}

}  // namespace
}  // namespace millrace::test

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t room, unsigned seed) {
  // The first line, which names the reader, stays.
  const std::size_t kept = std::find(data, data + size, '\n') - data + 1;
  if (kept >= std::min(size, room)) return LLVMFuzzerMutate(data, size, room);
  millrace::Random random(seed);
  if (random.below(2) == 0) return kept + LLVMFuzzerMutate(data + kept, size - kept, room - kept);
  std::string text(data + kept, data + size);
  millrace::test::change_a_piece(text, random);
  return kept + text.copy(reinterpret_cast<char*>(data + kept), room - kept);
}
