#pragma once

#include "sim/ir/workload.hpp"

namespace millrace {

// `name` is a shipped workload or a path; each of `params` is NAME=VALUE.
std::unique_ptr<Workload> open_workload(const std::string& name,
                                        const std::vector<std::string>& params = {});

}  // namespace millrace
