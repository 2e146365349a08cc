#pragma once

#include <filesystem>

#include "sim/io/files/text_file.hpp"
#include "sim/ir/workload.hpp"
#include "sim/machine/allotment.hpp"

namespace millrace {

// One of the workloads that run side by side, and what it asks of the machine.
struct Tenant {
  static constexpr std::uint64_t highest_priority = 1000, largest_weight = 1000;

  AllotmentRequest request;
  std::unique_ptr<Workload> workload;
  std::uint64_t priority = 0;
  std::optional<std::uint64_t> weight;
  Bandwidth cap, dram_cap;     // Zero caps nothing.
  std::vector<Time> arrivals;  // With a `rate`, each iteration of its workload has one.

  const std::string& name() const { return request.tenant; }
};

// A workload file with `tenants`. It has no statements of its own.
class TenantSet : public Workload {
 public:
  // Opens a tenant's workload file, with its parameters as NAME=VALUE.
  using Opener = std::function<std::unique_ptr<Workload>(const std::filesystem::path&,
                                                         const std::vector<std::string>&)>;

  TenantSet(const TextFile& file, const Node& document, const std::vector<std::string>& params,
            const Opener& open);

  std::vector<Tenant>& tenants() { return tenants_; }
  // Whether each tenant is also to be run alone.
  bool wants_slowdown() const { return wants_slowdown_; }

  // Throws InputError, since only a run takes several workloads.
  std::optional<Statement> next() override;
  double progress() const override { return 0; }
  WorkloadInfo info() const override;

 private:
  std::string file_;
  WorkloadInfo own_info_;
  std::vector<Tenant> tenants_;
  bool wants_slowdown_ = false;
};

}  // namespace millrace
