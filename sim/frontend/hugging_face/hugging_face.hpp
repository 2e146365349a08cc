#pragma once

#include "sim/frontend/network.hpp"
#include "sim/io/files/text_file.hpp"
#include "sim/io/json/node.hpp"
#include "sim/ir/workload.hpp"

namespace millrace {

// Builds an inference from a Hugging Face config.json, which was read from `file`.
std::unique_ptr<Workload> read_hugging_face(const TextFile& file, const Node& config,
                                            const std::vector<std::string>& params, ChipPlace place,
                                            Network::Keeps keeps);

}  // namespace millrace
