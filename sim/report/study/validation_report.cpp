#include "sim/report/study/validation_report.hpp"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "sim/io/errors.hpp"
#include "sim/io/format.hpp"
#include "sim/io/json/document.hpp"
#include "sim/result/result_files.hpp"
#include "sim/result/study/setting.hpp"

namespace millrace {
namespace {

// These are in the order of `Finding`.
const std::vector<const char*> finding_names{"determined", "no_effect", "in_combination",
                                             "at_least",   "at_most",   "at_range_end"};

std::string error_text(const ErrorSummary& errors, double ErrorSummary::* figure) {
  return errors.rows == 0 ? "" : fmt::format("{:.1f}%", errors.*figure * 100);
}

std::string table_of_rows(const Validation& validation, bool fitted, const std::string& title) {
  Table table({title, "group", "unit", "measured", "simulated", "error"}, 3);
  for (const ComparedRow& each : validation.rows) {
    if (each.row.fitted != fitted) continue;
    table.add({each.row.name, each.row.group, unit_text(each.row), figure_text(each.row.measured),
               figure_text(each.simulated), fmt::format("{:+.1f}%", each.error() * 100),
               fmt::to_string(fmt::join(notes_on(each), ", "))});
  }
  return table.text();
}

Table::Row line_of_errors(const std::string& name, const GroupErrors& errors) {
  Table::Row line{name};
  for (const ErrorSummary& part : {errors.not_fitted, errors.fitted}) {
    line.insert(line.end(),
                {part.rows == 0 ? "" : grouped(part.rows), error_text(part, &ErrorSummary::mean),
                 error_text(part, &ErrorSummary::worst)});
  }
  return line;
}

Json json_of_errors(const ErrorSummary& errors) {
  const auto figure = [&errors](double value) { return errors.rows == 0 ? Json() : Json(value); };
  return {{"count", errors.rows},
          {"mean_error", figure(errors.mean)},
          {"worst_error", figure(errors.worst)}};
}

Json json_of_errors(const GroupErrors& errors) {
  Json json = json_of_errors(errors.all);
  json["fitted"] = json_of_errors(errors.fitted);
  json["not_fitted"] = json_of_errors(errors.not_fitted);
  return json;
}

Json json_of_row(const ComparedRow& compared) {
  const Measurement& row = compared.row;
  Json json{{"name", row.name},
            {"group", row.group},
            {"metric", row.probe.metric},
            {"measured", row.measured},
            {"simulated", compared.simulated},
            {"unit", unit_text(row)},
            {"error", compared.error()},
            {"fitted", row.fitted},
            {"kind", reference_kind_names[static_cast<std::size_t>(row.kind)]}};
  if (row.tolerance) json["within_tolerance"] = compared.is_within_tolerance();
  return json;
}

Json json_of_validation(const Validation& validation) {
  Json json{{"version", 1},
            {"program", program_version()},
            {"chip", validation.chip},
            {"config", validation.config}};
  json.update(json_of_errors(validation.errors()));
  for (const std::string& group : validation.groups()) {
    Json entry{{"name", group}};
    entry.update(json_of_errors(validation.errors(group)));
    json["groups"].push_back(std::move(entry));
  }
  for (const ComparedRow& each : validation.rows) json["rows"].push_back(json_of_row(each));
  return json;
}

bool has_uncertainty(const FittedKey& key) {
  return key.found.finding == Finding::determined || key.found.finding == Finding::at_range_end;
}

// Two standard errors to one side.
std::string likely_value(const FittedKey& key, double side) {
  return key.range.value_at(key.position + side * 2 * key.found.uncertainty);
}

std::string finding_text(const FittedKey& key) {
  switch (key.found.finding) {
    case Finding::no_effect:
      return "NOT DETERMINED: the rows' errors hide its effect";
    case Finding::in_combination:
      return fmt::format("NOT DETERMINED: only in combination with {}",
                         fmt::join(key.found.partners, ", "));
    case Finding::at_least:
      return "NOT DETERMINED: larger values fit as well";
    case Finding::at_most:
      return "NOT DETERMINED: smaller values fit as well";
    case Finding::at_range_end:
      return "at the end of its range";
    case Finding::determined:
      break;
  }
  const std::string from = likely_value(key, -1);
  const std::string to = likely_value(key, 1);
  return from == to ? "determined" : fmt::format("determined, from {} to {}", from, to);
}

std::string table_of_gains(const Fit& fit) {
  Table table({"Rows", "count", "mean error before", "after", "worst after"});
  const auto add = [&](const char* name, ErrorSummary GroupErrors::* part) {
    const ErrorSummary after = fit.after.errors().*part;
    table.add({name, grouped(after.rows),
               error_text(fit.before.errors().*part, &ErrorSummary::mean),
               error_text(after, &ErrorSummary::mean), error_text(after, &ErrorSummary::worst)});
  };
  add("Fitted", &GroupErrors::fitted);
  add("Left out", &GroupErrors::not_fitted);
  return table.text();
}

// A rise that the table would not show does not count.
std::optional<std::string> rise_of_error(const Fit& fit, ErrorSummary GroupErrors::* part) {
  constexpr double least_rise = 0.001;
  const ErrorSummary before = fit.before.errors().*part;
  const ErrorSummary after = fit.after.errors().*part;
  if (after.mean < before.mean + least_rise) return std::nullopt;
  return fmt::format("rose from {} to {}", error_text(before, &ErrorSummary::mean),
                     error_text(after, &ErrorSummary::mean));
}

bool began_outside_range(const FittedKey& key) {
  const std::string low = key.range.value_at(0);
  const std::optional<double> before = amount_of(key.before);
  return before && units_of(key.before) == units_of(low) &&
         (before < amount_of(low) || before > amount_of(key.range.value_at(1)));
}

}  // namespace

std::string figure_text(double figure) {
  return figure >= 999.95 && figure < 1e18 ? grouped(std::llround(figure))
                                           : fmt::format("{:.4g}", figure);
}

std::string unit_text(const Measurement& row) {
  return row.base ? "times \"" + row.relative_to + "\"" : row.unit;
}

std::vector<std::string> notes_on(const ComparedRow& compared) {
  const Measurement& row = compared.row;
  std::vector<std::string> notes;
  if (row.kind != ReferenceKind::measured)
    notes.emplace_back(reference_kind_names[static_cast<std::size_t>(row.kind)]);
  if (!compared.is_within_tolerance())
    notes.push_back(fmt::format("MISSED its tolerance of {:g}%", *row.tolerance * 100));
  return notes;
}

std::string summary_of(const Validation& validation) {
  Table table({"Group", "not fitted", "mean error", "worst", "fitted", "mean error", "worst"});
  const std::vector<std::string> groups = validation.groups();
  for (const std::string& group : groups)
    table.add(line_of_errors(group, validation.errors(group)));
  if (groups.size() > 1) table.add(line_of_errors("All rows", validation.errors()));
  const std::string text = table_of_rows(validation, true, "Fitted rows") +
                           table_of_rows(validation, false, "Rows not fitted") + table.text();
  return text.substr(1);
}

void write_json(std::ostream& out, const Validation& validation) {
  write_document(out, json_of_validation(validation));
}

std::string summary_of(const Fit& fit) {
  Table keys({"Key", "range", "before", "fitted", ""}, 5);
  for (const FittedKey& key : fit.keys) {
    keys.add({key.range.key(), key.range.value_at(0) + " to " + key.range.value_at(1), key.before,
              key.value(), finding_text(key)});
  }
  const std::string text = table_of_rows(fit.after, true, "Fitted rows") +
                           table_of_rows(fit.after, false, "Rows left out") + table_of_gains(fit) +
                           keys.text();
  std::string end =
      fmt::format("The search {} {} trials.",
                  fit.search.has_settled ? "settled after" : "had not settled at --trials, after",
                  grouped(fit.search.trials));
  if (fit.search.failed_trials != 0) {
    end += fmt::format(" {} could not be simulated, such as the one {}",
                       grouped(fit.search.failed_trials), printable(fit.first_failure));
  }
  return text.substr(1) + "\n" + wrapped(end);
}

std::optional<std::string> setback_of(const Fit& fit) {
  if (const std::optional<std::string> rise = rise_of_error(fit, &GroupErrors::fitted)) {
    std::string text = "the fit is worse than the config was: the fitted rows' mean error " + *rise;
    for (const FittedKey& key : fit.keys) {
      if (began_outside_range(key))
        text += fmt::format("; {} was {}, outside its range", key.range.key(), key.before);
    }
    return text;
  }
  const std::optional<std::string> rise = rise_of_error(fit, &GroupErrors::not_fitted);
  if (!rise) return std::nullopt;
  return "the fit does not carry over to the rows that were left out: their mean error " + *rise;
}

void write_json(std::ostream& out, const Fit& fit) {
  Json json = json_of_validation(fit.after);
  json.update({{"before", json_of_errors(fit.before.errors())},
               {"trials", fit.search.trials},
               {"failed_trials", fit.search.failed_trials},
               {"settled", fit.search.has_settled}});
  for (const FittedKey& key : fit.keys) {
    Json entry{{"key", key.range.key()},
               {"low", key.range.value_at(0)},
               {"high", key.range.value_at(1)},
               {"before", key.before.empty() ? Json() : Json(key.before)},
               {"value", key.value()},
               {"finding", finding_names[static_cast<std::size_t>(key.found.finding)]},
               {"partners", key.found.partners}};
    if (has_uncertainty(key))
      entry["likely"] = Json::array({likely_value(key, -1), likely_value(key, 1)});
    json["keys"].push_back(std::move(entry));
  }
  write_document(out, json);
}

}  // namespace millrace
