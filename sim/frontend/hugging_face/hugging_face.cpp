#include "sim/frontend/hugging_face/hugging_face.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "sim/frontend/hugging_face/layers/model_step.hpp"

namespace millrace {
namespace {

// One step tells how large the remaining ones are, long before memory would run out.
void check_room(const Node& config, const Inference& run, const MemoryNeed& before, MemoryNeed need,
                std::uint64_t remaining) {
  for (double MemoryNeed::* part :
       {&MemoryNeed::operations, &MemoryNeed::tensors, &MemoryNeed::indices, &MemoryNeed::rows}) {
    need.*part += (need.*part - before.*part) * static_cast<double>(remaining);
  }
  if (const auto shortage = need.shortage(
          fmt::format("lower '{}' or 'layers'", run.is_request ? "output_tokens" : "iterations"))) {
    config.fail(*shortage);
  }
}

// The steps of a request differ from each other, and so do iterations that route their tokens to
// experts. Those are built one by one, and others are repeated by the compiler.
void add_steps(LayerBuilder& builder, const Node& config, const Transformer& model,
               const Inference& run, WorkloadInfo& info) {
  const std::uint64_t steps = run.is_request                    ? run.output_tokens
                              : model.has(Block::Kind::experts) ? run.iterations
                                                                : 1;
  info.iterations = steps == 1 ? run.iterations : 1;
  builder.model().written_steps = steps;
  const std::uint64_t typical = run.is_request ? 1 : 0;
  for (std::uint64_t number = 0; number < steps; ++number) {
    const MemoryNeed before = builder.need();
    add_model_step(builder, model, run, number);
    if (number == typical) check_room(config, run, before, builder.need(), steps - 1 - number);
  }
  if (!run.is_request) builder.model().macs /= steps;
}

// Returns how many keys the first `tokens` tokens of a sequence see together.
long double pairs_up_to(const Block& block, std::uint64_t tokens) {
  const auto triangle = [](long double side) { return side * (side + 1) / 2; };
  if (block.is_chunked) {
    const std::uint64_t chunks = tokens / block.window;
    return chunks * triangle(block.window) + triangle(tokens % block.window);
  }
  const std::uint64_t filling = std::min(tokens, block.window);
  return triangle(filling) + static_cast<long double>(tokens - filling) * block.window;
}

// Returns the MACs of self-attention in a request's steps 1 to `last`.
long double decoding_attention_macs(const Transformer& model, const Inference& run,
                                    std::uint64_t last) {
  long double pairs = 0;
  for (const std::vector<Block>& layer : model.layers | std::views::take(run.layers)) {
    for (const Block& block : layer) {
      if (block.kind != Block::Kind::attention) continue;
      for (const auto& [length, count] : run.lengths) {
        pairs += count * (pairs_up_to(block, length + last) - pairs_up_to(block, length));
      }
    }
  }
  return pairs * model.heads *
         (model.latent ? 2 * model.latent->rank + model.rotated : 2 * model.head_size);
}

// Iterations all have the same MACs, and a request's decode steps differ only in self-attention.
void count_steps(LayerBuilder& builder, const Transformer& model, const Inference& run) {
  add_model_step(builder, model, run, 0);
  if (run.output_tokens == 1) return;
  const std::uint64_t before = builder.model().macs;
  add_model_step(builder, model, run, 1);
  const std::uint64_t decodes = run.output_tokens - 1;
  const long double steady =
      (builder.model().macs - before) - decoding_attention_macs(model, run, 1);
  builder.set_macs(before + decodes * steady + decoding_attention_macs(model, run, decodes));
}

// A chip's builder has counted only its own part.
void count_whole_model(LayerBuilder& of_chip, const Transformer& model, Inference run) {
  run.split = {};
  Network nothing(Network::Keeps::nothing);
  LayerBuilder whole(nothing, of_chip.where(), run.dtype);
  count_steps(whole, model, run);
  whole.model().written_steps = of_chip.model().written_steps;
  whole.model().kinds_of_rows = std::move(of_chip.model().kinds_of_rows);
  of_chip.model() = std::move(whole.model());
}

void count_tokens(const Transformer& model, const Inference& run, ModelInfo& figures) {
  figures.sequences = run.batch();
  figures.generates = model.generates();
  figures.is_request = run.is_request;
  if (run.decodes) return;
  for (const auto& [length, count] : run.lengths) figures.prompt_tokens += length * count;
}

// Every download is called config.json, and its folder tells them apart.
std::string model_name(const std::filesystem::path& file) {
  const std::string folder = file.parent_path().filename().string();
  const bool is_telling = !folder.empty() && folder != "." && folder != "..";
  return file.stem() == "config" && is_telling ? folder : file.stem().string();
}

}  // namespace

std::unique_ptr<Workload> read_hugging_face(const TextFile& file, const Node& config,
                                            const std::vector<std::string>& params, ChipPlace place,
                                            Network::Keeps keeps) {
  WorkloadInfo info{.name = model_name(file.name()), .sha256 = file.sha256()};
  const Transformer model = read_transformer(config, info.warnings);
  GivenParams given(params);
  Inference run = read_inference(file.name(), config, model, given, info);
  const ModelSplit split = read_split(config, model, run, place, given, info);
  given.check_all_known();

  auto network = std::make_unique<Network>(keeps);
  LayerBuilder builder(*network, file.name(), run.dtype);
  if (builder.only_counts()) {
    count_steps(builder, model, run);
  } else {
    run.split = split;
    network->parallelism = split.place;
    add_steps(builder, config, share_of(model, split), run, info);
    if (split.place.pipeline_size() > 1) count_whole_model(builder, model, run);
  }
  count_tokens(model, run, builder.model());
  info.model = std::make_shared<ModelInfo>(std::move(builder.model()));
  network->describe(std::move(info));
  return network;
}

}  // namespace millrace
