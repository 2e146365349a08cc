#include "sim/frontend/packet_trace.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <cmath>
#include <limits>

#include "sim/frontend/given_params.hpp"
#include "sim/io/errors.hpp"
#include "sim/io/files/cells.hpp"

namespace millrace {
namespace {

constexpr std::uint64_t last_packet_cycle = 1'000'000'000'000;
constexpr std::uint64_t most_flits = 1U << 20U;
const std::vector<std::string> packet_titles{"cycle", "source", "destination", "flits", "network"};

}  // namespace

PacketTrace::PacketTrace(const std::filesystem::path& path, std::string name,
                         const std::vector<std::string>& params)
    : file_(path), name_(std::move(name)) {
  GivenParams given(params);
  measure_from_ = given.count("measure_from", 0, last_packet_cycle).value_or(0);
  measure_until_ = given.count("measure_until", measure_from_ + 1, last_packet_cycle + 1);
  given.check_all_known();
  read_header();
}

void PacketTrace::fail(const std::string& message) const {
  throw InputError(file_.where(), message);
}

void PacketTrace::read_header() {
  std::string header;
  while (header.empty()) {
    const std::optional<std::string_view> line = file_.next_line();
    if (!line)
      throw InputError(file_.name(),
                       "it is empty; expected the header cycle,source,destination,flits");
    header = trimmed(without_comment(*line));
  }
  if (const std::size_t at = header.find_first_of(cell_separators); at != std::string::npos)
    separator_ = header[at];
  for (const std::string& cell : split_cells(header, separator_).value_or(Cells{})) {
    const auto title = std::ranges::find(packet_titles, boost::to_lower_copy(cell));
    if (title == packet_titles.end())
      fail(unknown_name("column", cell, packet_titles) +
           ". The first line must be a header such as cycle,source,destination,flits");
    const auto column = static_cast<Column>(title - packet_titles.begin());
    if (std::ranges::count(columns_, column) != 0)
      fail(fmt::format("the column '{}' comes twice", *title));
    columns_.push_back(column);
  }
  for (const Column needed : {cycle, source, destination, flits}) {
    if (std::ranges::count(columns_, needed) == 0)
      fail(fmt::format("the header lacks the column '{}'", packet_titles[needed]));
  }
}

// Nearly every line is digits and separators alone, and is read here without an allocation.
std::optional<PacketTrace::Numbers> PacketTrace::plain_numbers(std::string_view line) const {
  Numbers numbers{};
  const char* at = line.data();
  const char* const end = at + line.size();
  for (const Column column : columns_) {
    if (column != columns_.front()) {
      if (at == end || *at != separator_) return std::nullopt;
      ++at;
    }
    const char* const begin = at;
    std::uint64_t number = 0;
    for (; at != end && *at >= '0' && *at <= '9'; ++at)
      number = number * 10 + static_cast<std::uint64_t>(*at - '0');
    if (at == begin || at - begin > std::numeric_limits<std::int64_t>::digits10)
      return std::nullopt;
    numbers[column] = number;
  }
  return at == end ? std::optional(numbers) : std::nullopt;
}

// Returns nothing for a line without cells.
std::optional<PacketTrace::Numbers> PacketTrace::numbers_of_cells(std::string_view line) const {
  const std::optional<Cells> cells = split_cells(without_comment(line), separator_);
  if (cells && cells->empty()) return std::nullopt;
  if (!cells || cells->size() != columns_.size())
    fail(fmt::format("expected {} cells, as in the header", columns_.size()));
  Numbers numbers{};
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    const std::optional<long double> number = cell_number((*cells)[i], separator_);
    if (!number || *number < 0 || *number >= 0x1p63L || *number != std::floor(*number))
      fail(fmt::format("{}: got '{}'; expected a whole number", packet_titles[columns_[i]],
                       (*cells)[i]));
    numbers[columns_[i]] = static_cast<std::uint64_t>(*number);
  }
  return numbers;
}

std::deque<PacketTrace::Row> PacketTrace::read_rows(std::size_t nodes, std::size_t networks) {
  std::deque<Row> rows;
  while (const std::optional<std::string_view> line = file_.next_line()) {
    std::optional<Numbers> numbers = plain_numbers(*line);
    if (!numbers) numbers = numbers_of_cells(*line);
    if (!numbers) continue;
    const auto within = [&](Column column, std::uint64_t least, std::uint64_t most,
                            const char* note) {
      const std::uint64_t number = (*numbers)[column];
      if (number < least || number > most)
        fail(fmt::format("{}: got {}; expected {} to {}{}", packet_titles[column], number, least,
                         most, note));
      return static_cast<std::uint32_t>(number);
    };
    const char* const of_grid = ", the nodes that fabric.columns and fabric.rows give";
    within(cycle, 0, last_packet_cycle, "");
    rows.push_back({(*numbers)[cycle], within(source, 0, nodes - 1, of_grid),
                    within(destination, 0, nodes - 1, of_grid), within(flits, 1, most_flits, ""),
                    within(network, 0, networks - 1, ", which fabric.networks lists")});
  }
  if (!std::ranges::is_sorted(rows, {}, &Row::cycle))
    std::ranges::stable_sort(rows, {}, &Row::cycle);
  if (std::ranges::none_of(rows, [this](const Row& row) { return measures(row.cycle); })) {
    throw InputError(file_.name(),
                     rows.empty()
                         ? "it has no packets"
                         : "none of its packets is created from measure_from until measure_until");
  }
  return rows;
}

std::optional<Statement> PacketTrace::next() {
  throw InputError(file_.name(), "a list of packets has no operations; it can only be run");
}

WorkloadInfo PacketTrace::info() const {
  ParamValues params;
  if (measure_from_ != 0) params.emplace("measure_from", static_cast<long double>(measure_from_));
  if (measure_until_) params.emplace("measure_until", static_cast<long double>(*measure_until_));
  return {name_, params, file_.sha256()};
}

}  // namespace millrace
