#pragma once

#include "sim/io/json/node.hpp"
#include "sim/ir/limits.hpp"
#include "sim/ir/workload.hpp"

namespace millrace {

// Holds the command line's NAME=VALUE pairs. A workload reader asks for those that it knows.
class GivenParams {
 public:
  explicit GivenParams(const std::vector<std::string>& settings);

  // Returns nothing if the parameter is not given.
  std::optional<Node> find(const std::string& name);
  std::optional<std::uint64_t> count(const std::string& name, std::uint64_t min = 1,
                                     std::uint64_t max = max_elements);
  // Returns the index of the parameter's value in `names`.
  std::optional<std::size_t> choice(const std::string& name,
                                    const std::vector<std::string_view>& names);
  std::optional<DataType> dtype(const std::string& name);

  // Fails if a parameter was given that no reader asked for.
  void check_all_known() const;

 private:
  std::map<std::string, Node> given_;
  std::vector<std::string> known_;
};

std::vector<std::string_view> data_type_names();

}  // namespace millrace
