#include "sim/frontend/hugging_face/hugging_face.hpp"

#include <fmt/core.h>

#include "sim/frontend/hugging_face/layers/model_step.hpp"

namespace millrace {
namespace {

// The steps of a request differ from each other, and so do iterations that route their tokens to
// experts. Those are built one by one, and others are repeated by the compiler.
void add_steps(LayerBuilder& builder, const Node& config, const Transformer& model,
               const Inference& run, WorkloadInfo& info) {
  const bool is_request = run.output_tokens > 1;
  const std::uint64_t steps = is_request                        ? run.output_tokens
                              : model.has(Block::Kind::experts) ? run.iterations
                                                                : 1;
  info.iterations = steps == 1 ? run.iterations : 1;
  builder.model().written_steps = steps;
  for (std::uint64_t number = 0; number < steps; ++number) {
    const std::uint64_t before = builder.operations();
    add_model_step(builder, model, run, number);
    if (number != 1) continue;
    // The second step tells how large the others are, long before memory would run out.
    const auto all = static_cast<double>(before + (builder.operations() - before) * (steps - 1));
    const MemoryNeed need{.operations = all, .tensors = 2 * all};
    if (const auto shortage = need.shortage(
            fmt::format("lower '{}' or 'layers'", is_request ? "output_tokens" : "iterations"))) {
      config.fail(*shortage);
    }
  }
  if (!is_request) builder.model().macs /= steps;
}

void count_tokens(const Transformer& model, const Inference& run, ModelInfo& figures) {
  figures.sequences = run.batch();
  figures.generates = model.generates();
  figures.is_request = run.output_tokens > 1;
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
                                            const std::vector<std::string>& params) {
  WorkloadInfo info{.name = model_name(file.name()), .sha256 = file.sha256()};
  const Transformer model = read_transformer(config, info.warnings);
  GivenParams given(params);
  const Inference run = read_inference(file.name(), config, model, given, info);
  given.check_all_known();

  auto network = std::make_unique<Network>();
  LayerBuilder builder(*network, file.name(), run.dtype);
  add_steps(builder, config, model, run, info);
  count_tokens(model, run, builder.model());
  info.model = std::make_shared<ModelInfo>(std::move(builder.model()));
  network->describe(std::move(info));
  return network;
}

}  // namespace millrace
