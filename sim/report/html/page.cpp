#include "sim/report/html/page.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <nlohmann/json.hpp>

#include "sim/io/json/json_text.hpp"
#include "sim/report/html/page_files.hpp"
#include "sim/result/result_files.hpp"

namespace millrace {
namespace {

Json metrics_json(const std::vector<MetricGroup>& groups) {
  Json json = Json::object();
  for (const MetricGroup& group : groups) {
    for (const Metric& metric : group.metrics) {
      json[group.id + "." + metric.key] = {
          {"key", metric.key}, {"unit", metric.unit}, {"definition", metric.definition}};
    }
  }
  return json;
}

// Each '<' is escaped, so that no text can end the script element or begin a comment.
void write_data(std::ostream& out, const char* id, const Json& data) {
  out << R"(<script type="application/json" id=")" << id << "\">"
      << boost::replace_all_copy(json_text(data), "<", "\\u003c") << "</script>\n";
}

}  // namespace

void write_page(std::ostream& out, std::initializer_list<std::string_view> scripts,
                const std::vector<MetricGroup>& metrics, const Json& data,
                const Overrides& overrides) {
  out << page_file("head.html") << "<style>\n" << page_file("style.css") << "</style>\n</head>\n";
  out << "<body>\n<noscript>This report needs JavaScript.</noscript>\n";
  write_data(out, "about",
             {{"program", program_version()},
              {"metrics", metrics_json(metrics)},
              {"settings", overrides.settings},
              {"params", overrides.params}});
  write_data(out, "data", data);
  out << "<script>\n" << page_file("chart.min.js") << "</script>\n<script>\n'use strict';\n";
  for (const char* name : {"dom.js", "format.js", "layout.js", "charts.js", "table.js",
                           "table_text.js", "svg_canvas.js", "picture.js", "save.js", "print.js"}) {
    out << page_file(name) << '\n';
  }
  for (const std::string_view name : scripts) out << page_file(name) << '\n';
  out << "draw(embedded('data'));\n</script>\n</body>\n</html>\n";
}

}  // namespace millrace
