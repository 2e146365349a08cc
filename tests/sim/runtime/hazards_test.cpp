#include "sim/runtime/hazards.hpp"

#include <list>

#include "models/kit/base/random.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

// Writes disjoint boxes that all stay unfinished, and returns the accesses visited for each.
std::uint64_t visits_for_each(const std::vector<View>& boxes) {
  HazardTracker tracker;
  std::vector<HazardTracker::Owner> found;
  for (std::size_t i = 0; i < boxes.size(); ++i) {
    tracker.find_conflicts(boxes[i], true, found);
    tracker.add(boxes[i], true, i);
  }
  CHECK(found.empty());
  return tracker.accesses_visited() / boxes.size();
}

TEST_CASE("hazards: a box among many disjoint ones of its tensor is not compared with all") {
  constexpr std::uint64_t count = 4096;
  const std::uint64_t bands = GENERATE(1, 4, 64);
  const bool is_scattered = GENERATE(false, true);
  const View whole = scratch_view({.name = "a", .shape = {4 * bands, 64 * count / bands}}, {});
  std::vector<View> boxes;
  for (std::uint64_t i = 0; i < count; ++i) {
    const std::uint64_t box = is_scattered ? i * 1237 % count : i;
    boxes.push_back(whole.narrowed(0, 4 * (box % bands), 4).narrowed(1, 64 * (box / bands), 64));
  }
  // Each of a write's two searches goes down about 2 ln(4096) = 17 levels, and looks at both
  // children on each. Comparing with all would take 2,048 on average.
  CHECK(visits_for_each(boxes) < 100);
}

TEST_CASE("hazards: the conflicts are those that comparing with every access finds") {
  struct Access {
    View view;
    bool writes;
    HazardTracker::Owner owner;
    bool is_covered = false;
  };
  // The second tensor lies over the end of the first.
  const std::vector<View> tensors{
      scratch_view({.name = "a", .shape = {6, 8, 16}}, {}),
      scratch_view({.name = "b", .shape = {16, 32}}, {.address = Address{700}}),
      scratch_view({.name = "c", .shape = {512}}, {.address = Address{2048}})};
  Random random(1);
  HazardTracker tracker;
  std::list<Access> unfinished;
  for (HazardTracker::Owner owner = 0; owner < 3000; ++owner) {
    View view = tensors[random.below(tensors.size())];
    const Shape shape = view.shape();
    for (std::size_t i = 0; i < shape.size(); ++i) {
      const std::uint64_t begin = random.below(shape[i]);
      const std::uint64_t step = 1 + random.below(4) / 3;
      view.narrow(i, begin, 1 + random.below(ceil_div(shape[i] - begin, step)), step);
    }
    const bool writes = random.below(2) == 0;

    std::vector<HazardTracker::Owner> expected, found;
    for (Access& earlier : unfinished) {
      if (earlier.is_covered) continue;
      if ((writes || earlier.writes) && view.may_overlap(earlier.view))
        expected.push_back(earlier.owner);
      earlier.is_covered = writes && view.covers(earlier.view);
    }
    tracker.find_conflicts(view, writes, found);
    std::ranges::sort(found);
    REQUIRE(found == expected);

    unfinished.push_back({view, writes, owner});
    tracker.add(unfinished.back().view, writes, owner);
    if (unfinished.size() < 100) continue;
    const auto done = std::next(unfinished.begin(), static_cast<int>(random.below(100)));
    tracker.remove(done->view, done->writes, done->owner);
    unfinished.erase(done);
  }
}

}  // namespace
}  // namespace millrace::test
