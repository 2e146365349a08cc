#include "sim/frontend/hugging_face/model_split.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "models/link/link_params.hpp"
#include "sim/frontend/hugging_face/inference.hpp"

namespace millrace {
namespace {

// One of the three parameters, with the place that its faults are reported at.
struct Degree {
  Degree(const char* own_name, const Node& config, GivenParams& given)
      : name(own_name),
        value(given.count(name, 1, most_chips)),
        node(given.find(name).value_or(config)) {}

  void require(bool holds, const std::string& reason) const {
    if (!holds) node.fail(fmt::format("{} is {}, but {}", name, *value, reason));
  }

  std::string name;
  std::optional<std::uint64_t> value;
  Node node;
};

// Heads that are shared, such as KV heads, may be fewer than the chips. Several then hold each.
void check_heads(const Degree& tensor, const char* what, std::uint64_t heads,
                 std::uint64_t shared) {
  const std::uint64_t chips = *tensor.value;
  tensor.require(heads % chips == 0 && (shared % chips == 0 || chips % shared == 0),
                 fmt::format("the model's {} {} in {} groups do not fall into as many equal parts; "
                             "lower it",
                             heads, what, shared));
}

void check_tensor_split(const Degree& tensor, const Transformer& model) {
  if (model.has(Block::Kind::attention))
    check_heads(tensor, "heads", model.heads, model.latent ? 1 : model.kv_heads);
  if (model.has(Block::Kind::recurrence))
    check_heads(tensor, "recurrent heads", model.recurrence.heads, model.recurrence.groups);
  if (model.encoder) check_tensor_split(tensor, *model.encoder);
}

void check_expert_split(const Degree& expert, const Transformer& model, std::uint64_t tensor,
                        std::uint64_t pipeline, std::uint64_t chips) {
  const std::uint64_t sets = *expert.value;
  if (sets == 1) return;
  expert.require(model.has(Block::Kind::experts), "the model has no experts");
  expert.require(model.experts.count % sets == 0,
                 fmt::format("that does not divide the model's {} experts", model.experts.count));
  expert.require(
      tensor == 1 || tensor % sets == 0,
      fmt::format("it must divide tensor_parallel, which is {}, unless that is 1", tensor));
  expert.require(chips % (sets * pipeline) == 0,
                 fmt::format("that does not divide the {} chips of a stage", chips / pipeline));
}

}  // namespace

ModelSplit read_split(const Node& config, const Transformer& model, const Inference& run,
                      ChipPlace place, GivenParams& given, WorkloadInfo& info) {
  Degree tensor("tensor_parallel", config, given);
  Degree pipeline("pipeline_parallel", config, given);
  Degree expert("expert_parallel", config, given);
  const std::uint64_t stages = *(pipeline.value = pipeline.value.value_or(1));
  const std::uint64_t sets = *(expert.value = expert.value.value_or(1));
  const std::uint64_t chips =
      place.chips != 0 ? place.chips : std::max(tensor.value.value_or(1), sets) * stages;

  const auto not_among = [](std::uint64_t count, const char* whose) {
    return fmt::format("that does not divide the {} chip{} of {}; set 'chips'", count,
                       count == 1 ? "" : "s", whose);
  };
  pipeline.require(chips % stages == 0, not_among(chips, "the machine"));
  pipeline.require(stages <= run.layers, fmt::format("there are only {} layers", run.layers));
  pipeline.require(stages == 1 || !model.encoder,
                   "a pipeline of a model with an encoder is not modelled");
  const std::uint64_t ways = *(tensor.value = tensor.value.value_or(chips / stages));
  tensor.require(chips / stages % ways == 0,
                 not_among(chips / stages, stages == 1 ? "the machine" : "a stage"));
  if (ways > 1) check_tensor_split(tensor, model);
  check_expert_split(expert, model, ways, stages, chips);

  for (const Degree* degree : {&tensor, &pipeline, &expert}) {
    if (chips > 1) info.params[degree->name] = static_cast<long double>(*degree->value);
  }
  return {{.chip = place.chip,
           .chips = chips,
           .group = std::max(ways, sets),
           .stages = stages,
           .replicas = chips / stages / ways,
           .ranks_differ = sets > 1,
           .stages_take_turns = run.iterations == 1},
          ways,
          sets};
}

Transformer share_of(const Transformer& model, const ModelSplit& split) {
  Transformer share = model;
  for (std::uint64_t* size :
       {&share.heads, &share.kv_heads, &share.inner, &share.vocabulary, &share.experts.shared_inner,
        &share.recurrence.heads, &share.recurrence.groups})
    *size = ceil_div(*size, split.tensor);
  share.experts.inner = ceil_div(share.experts.inner, ceil_div(split.tensor, split.expert));
  if (model.encoder) share.encoder = std::make_shared<Transformer>(share_of(*model.encoder, split));
  return share;
}

}  // namespace millrace
