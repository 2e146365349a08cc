#pragma once

#include "sim/frontend/address_trace/address_line.hpp"
#include "sim/frontend/address_trace/address_params.hpp"
#include "sim/frontend/address_trace/look_ahead_file.hpp"
#include "sim/ir/workload.hpp"

namespace millrace {

// A streamed list of DRAM requests, in the format of DRAMsim3, Ramulator or DRAMSys or under a
// header. It has no operations, so it bypasses the compiler.
class AddressTrace : public Workload {
 public:
  // Each of `params` is NAME=VALUE.
  AddressTrace(const std::filesystem::path& path, std::string name,
               const std::vector<std::string>& params);

  std::optional<AddressLine> next_request();
  // Throws an InputError about the line of the last request.
  [[noreturn]] void fail(const std::string& message) const;

  const AddressParams& params() const { return params_; }
  const AddressLayout& layout() const { return layout_; }
  // Returns the core that issues the requests, or nothing if they go straight to the controller.
  std::optional<std::size_t> core() const { return params_.core; }
  bool stamps_count_cycles() const { return layout_.has_stamps && layout_.stamp_unit == Time{}; }

  std::optional<Statement> next() override;
  double progress() const override { return lines_.file().fraction_read(); }
  WorkloadInfo info() const override;

 private:
  AddressParams params_;
  LookAheadFile lines_;
  std::string name_;
  AddressLayout layout_;
  std::size_t failed_tries_ = 0;  // This counts the lines that did not parse as written.
  std::string plain_;
};

// Returns whether the file's extension is that of an address trace.
bool is_address_trace(const std::filesystem::path& path);

}  // namespace millrace
