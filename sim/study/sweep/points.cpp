#include "sim/study/sweep/points.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "models/kit/base/random.hpp"
#include "sim/io/errors.hpp"

namespace millrace {
namespace {

// A choice on each axis.
using Place = std::vector<std::size_t>;

StudyPoint point_at(const Study& study, const Place& place) {
  StudyPoint point{.applied = study.fixed};
  for (std::size_t axis = 0; axis < place.size(); ++axis) {
    const AxisValue& choice = study.axes[axis][place[axis]];
    std::ranges::copy(choice.shown, std::back_inserter(point.shown));
    std::ranges::copy(choice.applied, std::back_inserter(point.applied));
  }
  std::ranges::copy(study.overrides, std::back_inserter(point.applied));
  return point;
}

bool is_excluded(const Study& study, const Place& place) {
  return std::ranges::any_of(study.excluded, [&](const Settings& excluded) {
    return has_all(point_at(study, place).shown, excluded);
  });
}

// For each axis that the study's baseline names, its choice there.
std::map<std::size_t, std::size_t> baseline_choices(const Study& study) {
  std::map<std::size_t, std::size_t> choices;
  for (std::size_t index = 0; index < study.axes.size(); ++index) {
    const StudyAxis& axis = study.axes[index];
    Settings wanted = study.baseline;
    std::erase_if(wanted,
                  [&](const Setting& each) { return !find_setting(axis[0].shown, each.key); });
    if (wanted.empty()) continue;
    const auto is_wanted = [&](const AxisValue& choice) { return has_all(choice.shown, wanted); };
    choices[index] = std::ranges::find_if(axis, is_wanted) - axis.begin();
  }
  return choices;
}

Place moved_to(Place place, const std::map<std::size_t, std::size_t>& choices) {
  for (const auto& [axis, choice] : choices) place[axis] = choice;
  return place;
}

// A double, because the space of a sample may be larger than any integer.
double places_of_a_workload(const Study& study) {
  double count = 1;
  for (std::size_t axis = 1; axis < study.axes.size(); ++axis) {
    count *= static_cast<double>(study.axes[axis].size());
  }
  return count;
}

void check_size(const Study& study, double each_workload) {
  const double count = each_workload * static_cast<double>(study.axes[0].size());
  if (count <= most_points) return;
  throw InputError(study.file, fmt::format("it has {:.0f} points, and the limit is {}; sweep fewer "
                                           "values, or take a smaller 'sample'",
                                           count, most_points));
}

std::set<Place> all_places(const Study& study) {
  check_size(study, places_of_a_workload(study));
  std::set<Place> places;
  Place place(study.axes.size());
  for (std::size_t axis = place.size(); axis > 0;) {
    if (!is_excluded(study, place)) places.insert(place);
    for (axis = place.size(); axis > 0 && ++place[axis - 1] == study.axes[axis - 1].size();
         --axis) {
      place[axis - 1] = 0;
    }
  }
  return places;
}

// Every workload gets the same draws, and a larger count keeps those of a smaller one.
std::set<Place> sampled_places(const Study& study) {
  check_size(study, static_cast<double>(study.sample->count));
  const double most_draws = std::min(places_of_a_workload(study), 10.0 * most_points);
  const auto baseline = baseline_choices(study);
  Random random(study.sample->seed);
  std::set<Place> drawn;
  std::set<Place> places;
  for (std::uint64_t kept = 0;
       kept < study.sample->count && static_cast<double>(drawn.size()) < most_draws;) {
    Place place(study.axes.size());
    for (std::size_t axis = 1; axis < place.size(); ++axis) {
      place[axis] = random.below(study.axes[axis].size());
    }
    if (!drawn.insert(place).second) continue;
    bool is_kept = false;
    for (; place[0] < study.axes[0].size(); ++place[0]) {
      if (is_excluded(study, place)) continue;
      is_kept = true;
      places.insert(place);
      const Place partner = moved_to(place, baseline);
      if (!is_excluded(study, partner)) places.insert(partner);
    }
    kept += is_kept ? 1 : 0;
  }
  return places;
}

}  // namespace

std::vector<StudyPoint> points_of(const Study& study) {
  const std::set<Place> chosen = study.sample ? sampled_places(study) : all_places(study);
  if (chosen.empty()) throw InputError(study.file, "'exclude' leaves no point");
  const std::vector<Place> places(chosen.begin(), chosen.end());
  const auto baseline = baseline_choices(study);
  std::vector<StudyPoint> points;
  for (const Place& place : places) {
    StudyPoint& point = points.emplace_back(point_at(study, place));
    // The workload alone sorts just before its first point.
    const Place partner = baseline.empty() ? Place{place[0]} : moved_to(place, baseline);
    const auto found = std::ranges::lower_bound(places, partner);
    if (baseline.empty() || chosen.contains(partner)) point.baseline = found - places.begin();
  }
  return points;
}

}  // namespace millrace
