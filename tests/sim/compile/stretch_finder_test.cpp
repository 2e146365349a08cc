#include <fmt/format.h>

#include <cctype>

#include "sim/compile/repeats/stretch_finder.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

// Each letter is an item. Returns the items with the marks between them: "(N" begins a stretch of N
// periods, "|N" starts a period with N left, and ")" ends a stretch. At the mark with `skip_at`
// periods left, two are left out. A capital has the form of its small letter.
std::string with_marks(std::string_view items, std::uint64_t skip_at = 0) {
  const std::vector<std::uint64_t> digests(items.begin(), items.end());
  std::vector<std::uint64_t> forms;
  for (const char item : items) forms.push_back(std::tolower(item));
  StretchFinder finder;
  std::string text;
  for (std::uint64_t at = 0; at <= items.size(); ++at) {
    while (const auto mark =
               finder.next_mark(at, std::span(digests).subspan(at), std::span(forms).subspan(at))) {
      text +=
          mark->left == 0 ? ")" : fmt::format("{}{}", mark->begins_stretch ? '(' : '|', mark->left);
      if (mark->left != 0 && mark->left == skip_at) at += finder.leave_out(2);
    }
    text += items.substr(at, 1);
  }
  return text;
}

TEST_CASE("stretches: a stretch has at least four whole periods") {
  CHECK(with_marks("abababa") == "abababa");
  CHECK(with_marks("xababababay") == "x(4ab|3ab|2ab|1ab)ay");
  CHECK(with_marks("aaaab") == "(4a|3a|2a|1a)b");
}

TEST_CASE("stretches: the longest one wins, and its periods hold the shorter ones") {
  const std::string period = "(4a|3a|2a|1a)b";
  CHECK(with_marks("aaaabaaaabaaaabaaaab") == fmt::format("(4{0}|3{0}|2{0}|1{0})", period));
}

TEST_CASE("stretches: only the first period may follow on other work than the rest") {
  CHECK(with_marks("Abababab") == "(4Ab|3ab|2ab|1ab)");
  CHECK(with_marks("abAbabab") == "abAbabab");
}

TEST_CASE("stretches: a long period is found although most of its items are equal") {
  const std::string period = std::string(199, 'a') + "b";
  CHECK(with_marks(period + period + period + period).starts_with("(4(199a"));
}

TEST_CASE("stretches: equal periods have one pattern, wherever they lie") {
  const auto pattern_of = [](std::string_view items) {
    const std::vector<std::uint64_t> digests(items.begin(), items.end());
    return StretchFinder().next_mark(0, digests)->pattern;
  };
  CHECK(pattern_of("abababab") == pattern_of("abababababx"));
  CHECK(pattern_of("abababab") != pattern_of("acacacac"));
}

TEST_CASE("stretches: the marks go on after periods that are left out") {
  CHECK(with_marks("abababababx", 4) == "(5ab|4|2ab|1ab)x");
  CHECK(with_marks("ababababx", 2) == "(4ab|3ab|2)x");
}

}  // namespace
}  // namespace millrace::test
