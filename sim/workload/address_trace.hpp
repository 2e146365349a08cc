#pragma once

#include "sim/input/text_file.hpp"
#include "sim/workload/address_line.hpp"
#include "sim/workload/workload.hpp"

namespace millrace {

// A streamed list of DRAM requests in the format of DRAMsim3, Ramulator or DRAMSys. It has no
// operations, so it bypasses the compiler.
class AddressTrace : public Workload {
 public:
  // Each of `params` is NAME=VALUE.
  AddressTrace(const std::filesystem::path& path, std::string name,
               const std::vector<std::string>& params);

  std::optional<AddressLine> next_request();
  // Throws an InputError about the line of the last request.
  [[noreturn]] void fail(const std::string& message) const;

  // The core that issues the requests; none if they go straight to the controller.
  std::optional<std::size_t> core() const { return core_; }
  std::size_t in_flight() const { return in_flight_; }
  // Whether addresses beyond the memory wrap around, instead of being refused.
  bool wraps() const { return wraps_; }

  std::optional<Statement> next() override;
  double progress() const override { return file_.fraction_read(); }
  WorkloadInfo info() const override;

 private:
  void set_param(const std::string& setting);
  AddressLine parse(std::string_view line);

  TextFile file_;
  std::string name_;
  std::optional<AddressFormat> format_;
  std::optional<std::size_t> core_;
  std::size_t in_flight_ = 64;
  bool wraps_ = false;
};

}  // namespace millrace
