#pragma once

#include <algorithm>
#include <vector>

#include "models/dram/dram_replay.hpp"

namespace millrace::test {

// A replay that keeps its commands.
struct LoggedReplay : DramReplay {
  explicit LoggedReplay(const DramParams& params) : DramReplay(params) {
    system().log_commands([this](const DramCommand& command) { log.push_back(command); });
  }

  // One burst, unless a length is given.
  void read(std::uint64_t address, std::uint64_t cycle = 0, Bytes length = {}) {
    offer(range(address, length), false, Cycles{cycle});
  }
  void write(std::uint64_t address, std::uint64_t cycle = 0, Bytes length = {}) {
    offer(range(address, length), true, Cycles{cycle});
  }

  // Finishes, and returns the cycles of the commands of one kind.
  std::vector<double> cycles_of(DramCommand::Kind kind) {
    finish();
    std::vector<double> cycles;
    for (const DramCommand& command : log) {
      if (command.kind == kind) cycles.push_back(static_cast<double>(command.half_cycle) / 2);
    }
    std::ranges::sort(cycles);
    return cycles;
  }
  dram::ChannelStats stats() { return system().total(finish()); }

  std::vector<DramCommand> log;

 private:
  AddressRange range(std::uint64_t address, Bytes length) {
    return {Address{address}, length == Bytes{} ? system().params().burst_size() : length};
  }
};

}  // namespace millrace::test
