#include "sim/report/study/check_report.hpp"

#include <fmt/core.h>

#include <boost/algorithm/string/join.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <boost/locale/encoding_utf.hpp>
#include <nlohmann/json.hpp>

#include "sim/io/errors.hpp"
#include "sim/io/json/document.hpp"
#include "sim/report/study/metric_format.hpp"
#include "sim/study/sweep/study_progress.hpp"

namespace millrace {
namespace {

// A change is written with every digit, since a move may be one cycle in millions.
std::string change_text(const Change& change) {
  const auto side = [](const std::optional<MetricValue>& value) {
    return value ? exact_text(*value) : "none";
  };
  std::string text = fmt::format("{}: {} -> {}", change.name, side(change.a), side(change.b));
  if (!change.share()) return text;
  return text + fmt::format(" ({:+.9g}, {})", *change.difference(), share_text(change));
}

// The findings that fail the point come first.
std::vector<std::string> findings_of(const PointCheck& point, const CheckResult& result) {
  std::vector<std::string> lines = point.broken_budgets;
  if (!point.failure.empty()) lines.push_back("it failed: " + point.failure);
  if (point.is_new) {
    lines.emplace_back(result.is_updated ? "this point was added to the baseline"
                                         : "this point is missing from the baseline");
  }
  if (point.is_missing) {
    lines.emplace_back(result.is_updated ? "this point was removed from the baseline"
                                         : "this point of the baseline is missing from the study");
  }
  for (const Change& change : point.moved) lines.push_back(change_text(change));
  for (std::string& line : lines) line = printable(line);
  return lines;
}

std::string xml_text(const std::string& text) {
  // The conversion drops bytes that are not UTF-8.
  std::string clean = boost::locale::conv::utf_to_utf<char>(text);
  for (const auto& [sign, entity] :
       {std::pair("&", "&amp;"), {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}}) {
    boost::replace_all(clean, sign, entity);
  }
  return clean;
}

}  // namespace

std::string summary_of(const CheckResult& result) {
  std::string text;
  std::size_t tolerated = 0;
  for (const PointCheck& point : result.points) {
    tolerated += point.tolerated;
    const bool passes = result.passes(point);
    if (passes && !(result.is_updated && point.differs())) continue;
    const char* verdict = !passes            ? "FAILED"
                          : point.is_new     ? "added"
                          : point.is_missing ? "removed"
                                             : "updated";
    text += fmt::format("{} {}\n", verdict, printable(point.label));
    if (passes && point.moved.empty()) continue;
    for (const std::string& line : findings_of(point, result)) text += "  " + line + "\n";
  }
  if (result.is_updated) return text + fmt::format("Wrote {}\n", printable(result.baseline));
  text += fmt::format("{} of {} passed against {}", result.points.size() - result.failed(),
                      counted_points(result.points.size()), printable(result.baseline));
  if (tolerated == 0) return text + "\n";
  return text + fmt::format("; {} value(s) moved within tolerance{}\n", tolerated,
                            result.is_sampled ? " or scatter" : "");
}

void write_json(std::ostream& out, const CheckResult& result) {
  Json points = Json::array();
  for (const PointCheck& point : result.points) {
    Json moved = Json::array();
    for (const Change& change : point.moved) moved.push_back(json_of(change, "baseline", "value"));
    points.push_back({{"point", point.label},
                      {"passed", result.passes(point)},
                      {"findings", findings_of(point, result)},
                      {"moved", moved}});
  }
  write_document(out, {{"version", 1},
                       {"study", result.study},
                       {"passed", result.failed() == 0},
                       {"updated", result.is_updated},
                       {"points", points}});
}

void write_junit(std::ostream& out, const CheckResult& result) {
  const std::string suite = xml_text(printable(result.study));
  const std::string counts =
      fmt::format(R"(tests="{}" failures="{}" errors="0")", result.points.size(), result.failed());
  out << "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
      << fmt::format("<testsuites {0}>\n  <testsuite name=\"{1}\" {0}>\n", counts, suite);
  for (const PointCheck& point : result.points) {
    out << fmt::format(R"(    <testcase classname="{}" name="{}")", suite,
                       xml_text(printable(point.label)));
    if (result.passes(point)) {
      out << "/>\n";
      continue;
    }
    const std::vector<std::string> lines = findings_of(point, result);
    out << fmt::format(">\n      <failure message=\"{}\">{}</failure>\n    </testcase>\n",
                       xml_text(lines[0]), xml_text(boost::join(lines, "\n")));
  }
  out << "  </testsuite>\n</testsuites>\n";
}

}  // namespace millrace
