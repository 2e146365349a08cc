#include "sim/compile/lower/load_tasks.hpp"

#include <algorithm>
#include <span>

namespace millrace {
namespace {

// Counts the lines of some boxes, one box after another and each row by row.
class LineWalk {
 public:
  LineWalk(std::vector<StageBox> boxes, std::uint64_t line)
      : boxes_(std::move(boxes)), line_(line) {}

  // Adds the next so many lines to `task`.
  void take(std::uint64_t lines, LoadTask& task) {
    while (lines > 0 && box_ < boxes_.size()) {
      const StageBox& box = boxes_[box_];
      const std::uint64_t of_a_row = ceil_div(box.columns, line_);
      const std::uint64_t row = done_ / of_a_row;
      const std::uint64_t first = done_ % of_a_row;
      const std::uint64_t rows =
          first == 0 ? std::clamp<std::uint64_t>(lines / of_a_row, 1, box.rows - row) : 1;
      const std::uint64_t across = std::min(lines, of_a_row - first);
      task.push_back({box.row + row, rows, box.column + first * line_,
                      std::min(across * line_, box.columns - first * line_)});
      lines -= rows * across;
      done_ += rows * across;
      if (done_ < box.rows * of_a_row) continue;
      done_ = 0;
      ++box_;
    }
  }

 private:
  std::vector<StageBox> boxes_;
  std::uint64_t line_;
  std::size_t box_ = 0;
  std::uint64_t done_ = 0;
};

// Each plane has consecutive tiles. Where they are `ordered`, whole rows of them, by columns.
std::vector<LineWalk> walks_of_planes(const std::vector<StageBox>& tiles, std::uint64_t across,
                                      bool ordered, std::uint64_t planes, std::uint64_t line) {
  const std::uint64_t each = round_up(ceil_div(tiles.size(), planes), ordered ? across : 1);
  std::vector<LineWalk> walks;
  for (std::size_t first = 0; first < tiles.size(); first += each) {
    const std::span<const StageBox> span =
        std::span(tiles).subspan(first, std::min(each, tiles.size() - first));
    std::vector<StageBox> own(span.begin(), span.end());
    if (ordered) std::ranges::stable_sort(own, {}, &StageBox::column);
    walks.emplace_back(std::move(own), line);
  }
  return walks;
}

}  // namespace

std::vector<StageBox> tiles_of(std::uint64_t rows, std::uint64_t columns, std::uint64_t side) {
  std::vector<StageBox> tiles;
  for (std::uint64_t row = 0; row < rows; row += side) {
    for (std::uint64_t column = 0; column < columns; column += side) {
      tiles.push_back({row, std::min(side, rows - row), column, std::min(side, columns - column)});
    }
  }
  return tiles;
}

std::vector<LoadTask> load_tasks(std::uint64_t rows, std::uint64_t columns, DataType dtype,
                                 LoadPattern pattern, const LoaderChoices& loader) {
  const std::uint64_t line = std::max<std::uint64_t>(1, loader.line.count() * 8 / info(dtype).bits);
  const bool is_by_plane = pattern == LoadPattern::tilewise || pattern == LoadPattern::ordered;
  std::vector<StageBox> boxes = pattern == LoadPattern::strided
                                    ? std::vector{StageBox{0, rows, 0, columns}}
                                    : tiles_of(rows, columns, loader.tile);
  std::vector<LineWalk> walks =
      is_by_plane ? walks_of_planes(boxes, ceil_div(columns, loader.tile),
                                    pattern == LoadPattern::ordered, loader.planes, line)
                  : std::vector{LineWalk(std::move(boxes), line)};

  std::vector<LoadTask> tasks;
  while (true) {
    LoadTask task;
    for (LineWalk& walk : walks) walk.take(loader.lanes * (is_by_plane ? 1 : loader.planes), task);
    if (task.empty()) return tasks;
    tasks.push_back(std::move(task));
  }
}

}  // namespace millrace
