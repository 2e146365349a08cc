#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <variant>
#include <vector>

namespace millrace {

using ParamValue = std::variant<long double, std::string>;
using ParamValues = std::map<std::string, ParamValue, std::less<>>;

struct ModelInfo;

struct WorkloadInfo {
  std::string name;
  ParamValues params;
  std::string sha256;
  std::uint64_t iterations = 1;
  std::vector<std::string> warnings;  // They name what its file says and the simulation leaves out.
  std::shared_ptr<const ModelInfo> model;  // Only a Hugging Face config has this.
};

}  // namespace millrace
