#include "tests/benchmark/address_trace.hpp"

#include <fmt/format.h>

#include "sim/machine/config.hpp"
#include "tests/models/dram/pattern.hpp"
#include "tests/sim/support/scratch.hpp"

namespace millrace::test {
namespace {

std::vector<std::string> settings_of(const TraceWork& work) {
  // The other simulators run with the device's own mapping and the default controller.
  return {"dram.device=" + work.device, fmt::format("dram.channels={}", work.channels),
          "dram.mapping=null", "dram.hash=null", "dram.controller=null"};
}

}  // namespace

std::string dramsim3_line(Address address, Cycles stamp) {
  return fmt::format("0x{:X} READ {}\n", address.value(), stamp.count());
}

DramParams TraceWork::dram() const {
  return *load_config("generic", settings_of(*this)).dram;
}

double TraceWork::gap(Bytes size) const {
  if (load == 0) return 0;
  const DramParams params = dram();
  const double peak_bytes_per_cycle = params.peak_gb_s() * params.tck.real() / 1e3;
  return size.real() / (load * peak_bytes_per_cycle);
}

std::string TraceWork::write(const std::string& name, Bytes size, const Line& line) const {
  const Pattern traffic(fmt::format("{} gap={}", pattern, gap(size)), size);
  std::string text;
  for (std::uint64_t index = 0; index < requests; ++index) {
    const Pattern::Request request = traffic.at(index);
    text += line(request.address, request.stamp);
  }
  return write_scratch(name, text);
}

Command TraceWork::arguments() const {
  Command words{"generic", write("reads.trace", dram().burst_size(), dramsim3_line)};
  for (const std::string& setting : settings_of(*this))
    words.insert(words.end(), {"--set", setting});
  return words;
}

}  // namespace millrace::test
