#include "sim/study/sweep/points.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "models/kit/base/random.hpp"
#include "sim/io/errors.hpp"

namespace millrace {
namespace {

// A point's coordinates are the index of its value on each axis.
using Coordinates = std::vector<std::size_t>;

StudyPoint point_at(const Study& study, const Coordinates& at) {
  StudyPoint point{.applied = study.fixed};
  for (std::size_t axis = 0; axis < at.size(); ++axis) {
    const AxisValue& value = study.axes[axis][at[axis]];
    std::ranges::copy(value.shown, std::back_inserter(point.shown));
    std::ranges::copy(value.applied, std::back_inserter(point.applied));
  }
  std::ranges::copy(study.overrides, std::back_inserter(point.applied));
  return point;
}

bool is_excluded(const Study& study, const Coordinates& at) {
  return std::ranges::any_of(study.excluded, [&](const Settings& excluded) {
    return has_all(point_at(study, at).shown, excluded);
  });
}

// Maps each axis that the study's baseline names to the index of the baseline's value on it.
std::map<std::size_t, std::size_t> baseline_indices(const Study& study) {
  std::map<std::size_t, std::size_t> indices;
  for (std::size_t index = 0; index < study.axes.size(); ++index) {
    const StudyAxis& axis = study.axes[index];
    Settings wanted = study.baseline;
    std::erase_if(wanted,
                  [&](const Setting& each) { return !find_setting(axis[0].shown, each.key); });
    if (wanted.empty()) continue;
    const auto is_wanted = [&](const AxisValue& value) { return has_all(value.shown, wanted); };
    indices[index] = std::ranges::find_if(axis, is_wanted) - axis.begin();
  }
  return indices;
}

Coordinates moved_to(Coordinates at, const std::map<std::size_t, std::size_t>& indices) {
  for (const auto& [axis, index] : indices) at[axis] = index;
  return at;
}

// The count is a double, because the space that is sampled may be larger than any integer.
double points_per_workload(const Study& study) {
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

std::set<Coordinates> full_grid(const Study& study) {
  check_size(study, points_per_workload(study));
  std::set<Coordinates> grid;
  Coordinates at(study.axes.size());
  for (std::size_t axis = at.size(); axis > 0;) {
    if (!is_excluded(study, at)) grid.insert(at);
    for (axis = at.size(); axis > 0 && ++at[axis - 1] == study.axes[axis - 1].size(); --axis) {
      at[axis - 1] = 0;
    }
  }
  return grid;
}

// Every workload gets the same draws, and a larger count keeps those of a smaller one.
std::set<Coordinates> sampled_grid(const Study& study) {
  check_size(study, static_cast<double>(study.sample->count));
  const double most_draws = std::min(points_per_workload(study), 10.0 * most_points);
  const auto baseline = baseline_indices(study);
  Random random(study.sample->seed);
  std::set<Coordinates> drawn;
  std::set<Coordinates> grid;
  for (std::uint64_t kept = 0;
       kept < study.sample->count && static_cast<double>(drawn.size()) < most_draws;) {
    Coordinates at(study.axes.size());
    for (std::size_t axis = 1; axis < at.size(); ++axis) {
      at[axis] = random.below(study.axes[axis].size());
    }
    if (!drawn.insert(at).second) continue;
    bool is_kept = false;
    for (; at[0] < study.axes[0].size(); ++at[0]) {
      if (is_excluded(study, at)) continue;
      is_kept = true;
      grid.insert(at);
      const Coordinates reference = moved_to(at, baseline);
      if (!is_excluded(study, reference)) grid.insert(reference);
    }
    kept += is_kept ? 1 : 0;
  }
  return grid;
}

}  // namespace

std::vector<StudyPoint> points_of(const Study& study) {
  const std::set<Coordinates> chosen = study.sample ? sampled_grid(study) : full_grid(study);
  if (chosen.empty()) throw InputError(study.file, "'exclude' leaves no point");
  const std::vector<Coordinates> grid(chosen.begin(), chosen.end());
  const auto baseline = baseline_indices(study);
  std::vector<StudyPoint> points;
  for (const Coordinates& at : grid) {
    StudyPoint& point = points.emplace_back(point_at(study, at));
    // Without a baseline, a workload's first point serves. The workload's index alone sorts just
    // before that point.
    const Coordinates reference = baseline.empty() ? Coordinates{at[0]} : moved_to(at, baseline);
    const auto found = std::ranges::lower_bound(grid, reference);
    if (baseline.empty() || chosen.contains(reference)) point.baseline = found - grid.begin();
  }
  return points;
}

}  // namespace millrace
