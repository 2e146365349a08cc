#pragma once

#include "models/kit/base/parameters.hpp"
#include "models/sram/sram_params.hpp"
#include "sim/io/json/node.hpp"

namespace millrace {

using Keys = std::vector<std::string_view>;

// Sets the parameters that `block` gives. Any key besides those and `other_keys` is an error.
void apply(const Node& block, const Parameters& parameters, const Keys& other_keys = {});

// Reads blocks of parameters, and records their values in the resolved config.
class BlockReader {
 public:
  BlockReader();

  // Reads a block that has its own defaults. All its keys are recorded, except an inherited clock.
  void read(const Node& block, const Parameters& parameters, const Keys& other_keys = {});
  // Reads a block that refines another. Only its own keys are recorded, so that it goes on
  // following the other when the resolved config is edited.
  void refine(const Node& block, const Parameters& parameters, const Keys& other_keys = {});
  // Reads a block that describes an SRAM. Its latency, unless the block gives it, follows its size.
  void read_sram(const Node& block, const Parameters& parameters, SramParams& sram);
  void keep(const Node& value);
  void keep(const std::string& path, const Json& value);

  JsonPtr resolved() const { return resolved_; }

 private:
  std::shared_ptr<Json> resolved_;
};

// Returns `parent`'s member, or an empty block in its place.
Node block_of(const Node& parent, std::string_view key);

// Respells each name in `given`, the list under `key`, as `allowed` has it. Fails at an unknown
// name.
void match_names(const Node& block, std::string_view key, std::string_view what,
                 std::vector<std::string>& given, const std::vector<std::string>& allowed);

// Returns the members of an object in which users name blocks, except those that were removed.
std::vector<Node> named_blocks(const Node& parent, std::string_view key);

// Checks the parameters, and reports a ParameterError at its key in the block.
template <class Params>
void check(const Node& block, const Params& params) {
  try {
    params.check();
  } catch (const ParameterError& error) {
    block.fail_at(error.key(), error.what());
  }
}

}  // namespace millrace
