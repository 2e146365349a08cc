#pragma once

#include <cstdint>

#include "sim/frontend/given_params.hpp"
#include "sim/frontend/hugging_face/transformer.hpp"
#include "sim/ir/workload_info.hpp"
#include "sim/machine/chips/parallelism.hpp"

namespace millrace {

struct Inference;

// How a model is split over chips, and which chip's part is being built.
struct ModelSplit {
  Parallelism place;
  std::uint64_t tensor = 1;  // So many chips share each layer's heads and columns.
  std::uint64_t expert = 1;  // The experts fall into so many sets, each on chips of its own.

  // Each chip has sequences of its own, and sends their tokens to the experts.
  bool sends_tokens() const { return expert > tensor; }
  // The set of experts that this chip holds.
  std::uint64_t expert_set() const { return place.rank() * expert / place.group; }
  bool is_first_stage() const { return place.stage() == 0; }
  bool is_last_stage() const { return place.stage() + 1 == place.stages; }
  // The chip of the same rank in the next stage, or in the one before. The first follows the last.
  std::size_t next_chip() const { return chip_of_stage(place.stage() + 1); }
  std::size_t previous_chip() const { return chip_of_stage(place.stage() + place.stages - 1); }

 private:
  std::size_t chip_of_stage(std::size_t stage) const {
    return place.chip - place.stage() * place.group + stage % place.stages * place.group;
  }
};

// Reads `tensor_parallel`, `pipeline_parallel` and `expert_parallel`. On several chips it records
// their values in `info`. `config` takes the blame for a default that does not suit the model.
ModelSplit read_split(const Node& config, const Transformer& model, const Inference& run,
                      ChipPlace place, GivenParams& given, WorkloadInfo& info);

// The model as one chip sees it, with its share of the heads, the columns and the vocabulary.
Transformer share_of(const Transformer& model, const ModelSplit& split);

}  // namespace millrace
