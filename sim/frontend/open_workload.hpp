#pragma once

#include "sim/ir/workload.hpp"

namespace millrace {

// `name` is a shipped workload or a path; each of `params` is NAME=VALUE. It gives the part of
// the workload that the chip at `place` runs.
std::unique_ptr<Workload> open_workload(const std::string& name,
                                        const std::vector<std::string>& params = {},
                                        ChipPlace place = {});

}  // namespace millrace
