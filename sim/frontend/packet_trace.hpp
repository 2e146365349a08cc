#pragma once

#include <array>
#include <deque>
#include <filesystem>

#include "sim/io/files/text_file.hpp"
#include "sim/ir/workload.hpp"

namespace millrace {

// A table of packets for a network on chip. It has no operations, so it bypasses the compiler.
class PacketTrace : public Workload {
 public:
  struct Row {
    std::uint64_t cycle = 0;
    std::uint32_t source = 0, destination = 0, flits = 0, network = 0;
  };

  // Each of `params` is NAME=VALUE.
  PacketTrace(const std::filesystem::path& path, std::string name,
              const std::vector<std::string>& params);

  // Reads all rows, and returns them in the order of their cycles. It refuses a node or a network
  // that the machine lacks.
  std::deque<Row> read_rows(std::size_t nodes, std::size_t networks);
  // Whether the latency of a packet that is created in this cycle counts.
  bool measures(std::uint64_t created) const {
    return created >= measure_from_ && (!measure_until_ || created < *measure_until_);
  }

  std::optional<Statement> next() override;
  double progress() const override { return file_.fraction_read(); }
  WorkloadInfo info() const override;

 private:
  enum Column : std::uint8_t { cycle, source, destination, flits, network, columns };
  using Numbers = std::array<std::uint64_t, columns>;

  [[noreturn]] void fail(const std::string& message) const;
  void read_header();
  std::optional<Numbers> plain_numbers(std::string_view line) const;
  std::optional<Numbers> numbers_of_cells(std::string_view line) const;

  TextFile file_;
  std::string name_;
  std::uint64_t measure_from_ = 0;
  std::optional<std::uint64_t> measure_until_;
  char separator_ = ',';
  std::vector<Column> columns_;
};

}  // namespace millrace
