#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sim/ir/workload.hpp"
#include "sim/result/result.hpp"

namespace millrace::test {

// The text of a trace, from the members of its `tensors` and of its `ops`.
std::string trace(const std::string& tensors, const std::string& ops);
// A member of `tensors`, with its comma.
std::string tensor(const std::string& name, const std::string& shape, const std::string& in,
                   const std::string& dtype = "i8", const std::string& more = "");

// The path of a config: `generic` with the plainest DRAM controller, and with fixed latencies.
std::string plain_machine();

struct Experiment {
  std::string workload;  // the text of a trace, or a name or path
  std::vector<std::string> settings;
  std::vector<std::string> params;
  std::string config = plain_machine();
  bool verify = false;
  // Puts a protocol checker and random delays on every socket.
  std::optional<std::uint64_t> jitter_seed;
};

// Runs them side by side in one kernel. Once for a test case, as SystemC elaborates once.
std::vector<Result> run_all(const std::vector<Experiment>& experiments);
Result run_one(const Experiment& experiment);

std::unique_ptr<Workload> open(const Experiment& experiment);

// By all the operations.
Bytes bytes_moved(const Result& result);
const OperationResult& op(const Result& result, const std::string& name);
const MemoryResult& memory(const Result& result, const std::string& name);
const RequesterResult& requester(const Result& result, const std::string& name);

}  // namespace millrace::test
