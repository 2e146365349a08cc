#pragma once

#include <initializer_list>
#include <ostream>

#include "sim/io/json/json.hpp"
#include "sim/report/html/pages.hpp"
#include "sim/result/metrics.hpp"

namespace millrace {

// Writes a page that needs no other file. `scripts` are files of page/, one of which defines
// draw(data). Users' names reach the page only within `data`, which scripts show as text.
void write_page(std::ostream& out, std::initializer_list<std::string_view> scripts,
                const std::vector<MetricGroup>& metrics, const Json& data,
                const Overrides& overrides = {});

}  // namespace millrace
