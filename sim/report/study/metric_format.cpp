#include "sim/report/study/metric_format.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "sim/io/format.hpp"
#include "sim/result/study/limits.hpp"

namespace millrace {
namespace {

bool is_whole(double number) {
  return number == std::floor(number) && std::abs(number) < 0x1p63;
}

}  // namespace

std::string metric_text(std::string_view path, const std::optional<MetricValue>& value) {
  if (!value) return "-";
  const double* number = std::get_if<double>(&*value);
  if (number == nullptr || *number <= 0 || *number > 1e15) return exact_text(*value);
  const auto has_unit = [path](const char* suffix) { return Amount{0, suffix}.suits(path); };
  if (has_unit("_ns")) return rounded(Time(std::llround(*number * 1000)));
  if (has_unit("bytes")) return rounded(Bytes(std::llround(*number)));
  if (has_unit("_gb_s")) return rounded(*number) + " GB/s";
  if (has_unit("_pj")) return rounded_energy(*number);
  if (has_unit("_w")) return fmt::format("{:.4g} W", *number);
  if (is_whole(*number) || *number >= 1000) return grouped(std::llround(*number));
  return fmt::format("{:.4g}", *number);
}

std::string share_text(const Change& change) {
  const std::optional<double> share = change.share();
  if (!share || *share == 0) return "";
  const double percent = 100 * *share;
  // Even the smallest change shows two digits.
  const int decimals = 1 - static_cast<int>(std::floor(std::log10(std::abs(percent))));
  return fmt::format("{}{:+.{}f}%", change.within_scatter.value_or(false) ? scatter_sign : "",
                     percent, std::max(decimals, 1));
}

std::string range_text(std::string_view path, MinMax range) {
  const std::string least = metric_text(path, range.min);
  const std::string most = metric_text(path, range.max);
  if (least != most || range.min == range.max || !path.ends_with("_ns"))
    return least + " to " + most;
  // Rounding would hide the range.
  return fmt::format("{} to {} ns", grouped(std::llround(range.min)),
                     grouped(std::llround(range.max)));
}

std::string range_share_text(MinMax range, double plain) {
  if (plain == 0) return "-";
  return fmt::format("-{:.1f}% to +{:.1f}%", 100 * (1 - range.min / plain),
                     100 * (range.max / plain - 1));
}

Json number_json(std::optional<double> number) {
  if (!number) return nullptr;
  return is_whole(*number) ? Json(static_cast<std::int64_t>(*number)) : Json(*number);
}

Json flag_json(std::optional<bool> flag) {
  return flag ? Json(*flag) : Json();
}

Json json_of(const std::optional<MetricValue>& value) {
  if (!value) return nullptr;
  const double* number = std::get_if<double>(&*value);
  return number != nullptr ? number_json(*number) : Json(std::get<std::string>(*value));
}

Json json_of(const Change& change, const char* a, const char* b) {
  const std::optional<double> share = change.share();
  Json json{{"name", change.name},
            {a, json_of(change.a)},
            {b, json_of(change.b)},
            {"change_percent", share ? Json(100 * *share) : Json()}};
  if (change.within_scatter) json["within_scatter"] = *change.within_scatter;
  return json;
}

}  // namespace millrace
