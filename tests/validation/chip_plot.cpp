#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "tests/validation/chip_report.hpp"

namespace millrace::test {
namespace {

constexpr int width = 900, left = 380, right = 870, top = 64, line_height = 24;
constexpr std::string_view blue = "#1f66b3", orange = "#b85c00";

std::string escaped(std::string_view text) {
  std::string out;
  for (const char c : text) out += c == '&' ? "&amp;" : c == '<' ? "&lt;" : std::string(1, c);
  return out;
}

std::string label(double x, int y, std::string_view text, std::string_view attributes = "") {
  return fmt::format("<text x='{:.1f}' y='{}' {}>{}</text>\n", x, y + 4, attributes, escaped(text));
}

std::string line(double x1, int y1, double x2, int y2, std::string_view colour) {
  return fmt::format("<path d='M{:.1f} {}L{:.1f} {}' stroke='{}'/>\n", x1, y1, x2, y2, colour);
}

std::string mark(double x, int y, bool fitted, std::string_view colour, std::string_view title) {
  return fmt::format(
      "<circle cx='{:.1f}' cy='{}' r='4.5' stroke='{}' stroke-width='1.5' fill='{}' "
      "fill-opacity='0.6'><title>{}</title></circle>\n",
      x, y, colour, fitted ? "none" : colour, escaped(title));
}

// Logarithmic, with whole octaves on either side of 1 and room for every row.
class Axis {
 public:
  explicit Axis(const std::vector<Validation>& chips) {
    for (const Validation& chip : chips) {
      for (const ComparedRow& row : chip.rows) {
        const double octave = std::log2(1 + row.error());
        lowest_ = std::min(lowest_, static_cast<int>(std::floor(octave)));
        highest_ = std::max(highest_, static_cast<int>(std::ceil(octave)));
      }
    }
  }

  double x(double ratio) const {
    return left + (right - left) * (std::log2(ratio) - lowest_) / (highest_ - lowest_);
  }

  std::string drawing(int bottom) const {
    std::string svg = band(0.25, "#eef1f4", bottom) + band(0.1, "#dbe2e9", bottom);
    std::vector<double> ticks;
    if (highest_ - lowest_ <= 5) ticks = {0.75, 1.25};
    for (int octave = lowest_; octave <= highest_; ++octave) ticks.push_back(std::exp2(octave));
    for (const double tick : ticks) {
      svg += line(x(tick), top, x(tick), bottom + 4, tick == 1 ? "#444" : "#ccc");
      svg += label(x(tick), bottom + 16, fmt::format("{:.3g}", tick), "text-anchor='middle'");
    }
    return svg + label((left + right) / 2.0, bottom + 38,
                       "Simulated over reference. The bands are errors of 10% and 25%",
                       "text-anchor='middle'");
  }

 private:
  std::string band(double error, std::string_view colour, int bottom) const {
    return fmt::format("<path d='M{:.1f} {}H{:.1f}V{}H{:.1f}z' fill='{}'/>\n", x(1 - error), top,
                       x(1 + error), bottom, x(1 - error), colour);
  }

  int lowest_ = -1, highest_ = 1;
};

std::string legend() {
  constexpr int y = 46;
  return label(16, 18, "Millrace against real chips", "font-size='16' font-weight='bold'") +
         mark(22, y, false, blue, "") + label(34, y, "Measured") + mark(132, y, false, orange, "") +
         label(144, y, "Worked out, simulated or not stated") + mark(402, y, true, "#555", "") +
         label(414, y, "Hollow: fitted, or in view when the model was chosen");
}

std::string marks_of(const Validation& chip, const std::string& group, const Axis& axis, int y) {
  std::string svg;
  for (const ComparedRow& each : chip.rows) {
    if (each.row.group != group) continue;
    const std::string_view colour = each.row.kind == ReferenceKind::measured ? blue : orange;
    svg += mark(axis.x(1 + each.error()), y, each.row.fitted, colour,
                fmt::format("{}: {:+.1f}%", each.row.name, each.error() * 100));
  }
  return svg;
}

}  // namespace

std::string chip_plot(const std::vector<Validation>& chips) {
  const Axis axis(chips);
  std::string rows;
  int y = top;
  for (const Validation& chip : chips) {
    rows += line(16, y, right, y, "#bbb");
    rows += label(16, y + line_height / 2, chip.chip, "font-weight='bold'");
    for (const std::string& group : chip.groups()) {
      rows += label(96, y + line_height / 2, group);
      rows += marks_of(chip, group, axis, y + line_height / 2);
      y += line_height;
    }
  }
  return fmt::format(
      "<svg xmlns='http://www.w3.org/2000/svg' width='{0}' height='{1}' viewBox='0 0 {0} {1}' "
      "font-family='sans-serif' font-size='13' fill='#222'>\n"
      "<rect width='{0}' height='{1}' fill='white'/>\n{2}{3}{4}</svg>\n",
      width, y + 56, legend(), axis.drawing(y), rows);
}

}  // namespace millrace::test
