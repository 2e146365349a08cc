#include "sim/cli/schema/documents.hpp"
#include "sim/cli/schema/terms.hpp"
#include "sim/io/files/catalog.hpp"
#include "sim/study/fit/measurements.hpp"

namespace millrace::schema {
namespace {

Json measured_row() {
  const Json text = of_type("string");
  Json positive = of_type("number");
  positive["exclusiveMinimum"] = 0;
  return object_of({
      {"name", text, "No other row may have it."},
      {"group", text, "Errors are averaged over a group."},
      {"workload", name_or_path(workload_catalog), "A shipped name, or a path from this file."},
      {"bench", text, "The id of a point of `bench`, in place of a workload."},
      {"params", of_type("object"), "Parameters of the workload."},
      {"set", of_type("object"), "Config keys, in dotted form."},
      {"metric", text, "A path in the result. By default the unit decides it."},
      {"scale", positive, "The simulated figure is this times the metric."},
      {"inverse", flag(), "The simulated figure is `scale` over the metric."},
      {"measured", any_of({positive, text}), "The reference figure, with or without its unit."},
      {"unit", text, "Of the reference figure."},
      {"source", text, "Where the figure is from."},
      {"kind", named(reference_kind_names), "How the figure was got."},
      {"fitted", flag(), "Whether the row was known when a value or a mechanism was chosen."},
      {"relative_to", text, "Another row's name. The ratios to that row are compared."},
      {"tolerance", any_of({positive, percentage()}),
       "The largest error that passes, as a fraction or in percent."},
      {"slow", flag(), "Whether --quick drops the row."},
      {"table", text, "A CSV file, whose lines are rows that share this entry's fields."},
      {"columns", map_of(text), "What the table's columns mean, by their headers."},
      {"where", of_type("object"), "Takes only the lines with these values in these columns."},
  });
}

}  // namespace

Json measurements() {
  return object_of(head_fields() +
                   Fields{{"chip", of_type("string"), "Its name in reports."},
                          {"config", name_or_path(config_catalog), "A preset or a path."},
                          {"pins", of_type("string"), "Where scripts/validate pins the rows."},
                          required("rows", list_of(measured_row()), "Rows, and tables of rows.")});
}

}  // namespace millrace::schema
