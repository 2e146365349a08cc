#include "sim/frontend/hugging_face/read_layers.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/frontend/hugging_face/config_values.hpp"

namespace millrace {
namespace {

constexpr std::uint64_t most_layers = 1024;

bool lists_layer(const Node& list, std::uint64_t layer) {
  return std::ranges::any_of(list.items(),
                             [layer](const Node& item) { return size_in(item, 0) == layer; });
}

class LayerReader {
 public:
  explicit LayerReader(const Family& family)
      : family_(family),
        types_(family.find("layer_types")),
        pattern_(family.find("pattern")),
        is_single_(family.flag("single_blocks")) {}

  std::vector<std::vector<Block>> read() const {
    std::vector<std::vector<Block>> layers(count());
    for (std::uint64_t i = 0; i < layers.size(); ++i) {
      layers[i].push_back(block_of(type_of(i)));
      layers[i][0].is_positional = is_local(i) || family_.flag("full_layers_rotate");
      if (is_single_) continue;
      if (family_.flag("cross_attention")) layers[i].push_back({Block::Kind::cross_attention});
      layers[i].push_back({has_experts(i) ? Block::Kind::experts : Block::Kind::mlp});
    }
    return layers;
  }

 private:
  std::uint64_t count() const {
    std::uint64_t layers = family_.size("layers");
    if (pattern_) layers = types_ ? types_->size() : pattern_->text().size();
    if (layers == 0 || layers > most_layers) {
      family_.fail("layers", fmt::format("got {}; expected from 1 to {}", layers, most_layers));
    }
    const bool is_stated = !family_.defaulted("layers");
    if (types_ && types_->size() != layers) {
      types_->expected(fmt::format("one for each of the {} layers", layers));
    }
    if (is_stated && layers != family_.size("layers")) {
      family_.fail("layers", fmt::format("the pattern of layers has {}", layers));
    }
    return layers;
  }

  bool is_local(std::uint64_t layer) const {
    if (const auto list = family_.find("local_layers"); list && list->size() != 0) {
      if (layer >= list->size()) list->expected("one for each layer");
      return is_truthy(list->item(layer));
    }
    if (family_.find("full_every")) return (layer + 1) % family_.size("full_every") != 0;
    return layer >= family_.count("first_local");
  }

  std::string type_of(std::uint64_t layer) const {
    if (types_) {
      std::vector<std::string_view> known{"full_attention", "sliding_attention"};
      if (family_.reads("attention_chunk_size")) known.emplace_back("chunked_attention");
      if (family_.find("recurrence")) known.emplace_back("linear_attention");
      if (pattern_) known.insert(known.end(), {"mamba", "attention", "mlp", "moe"});
      return std::string(known[modelled_choice(types_->item(layer), "layer type", known)]);
    }
    if (!pattern_) return is_local(layer) ? family_.text("local_type") : "full_attention";
    constexpr std::array names{"mamba", "attention", "mlp", "moe"};
    const char letter = pattern_->text()[layer];
    const std::size_t index = std::string_view("M*-E").find(letter);
    if (index == std::string_view::npos) pattern_->expected("only the letters M, *, - and E");
    return names.at(index);
  }

  Block block_of(const std::string& type) const {
    if (type == "mlp") return {Block::Kind::mlp};
    if (type == "moe") return {Block::Kind::experts};
    if (type == "mamba" || type == "linear_attention") return {Block::Kind::recurrence};
    if (type == "chunked_attention") {
      return {Block::Kind::attention, family_.size_or("chunk", max_elements), true};
    }
    const bool slides = type == "sliding_attention" && family_.flag("may_slide");
    return {Block::Kind::attention,
            slides ? family_.size_or("window", max_elements) : max_elements};
  }

  bool has_experts(std::uint64_t layer) const {
    if (family_.count("experts") == 0) return false;
    if (const auto list = family_.find("expert_layers")) return lists_layer(*list, layer);
    if (const auto list = family_.find("dense_layers"); list && lists_layer(*list, layer)) {
      return false;
    }
    return layer >= family_.count("first_expert_layer") &&
           (layer + 1) % family_.size("experts_every") == 0;
  }

  const Family& family_;
  std::optional<Node> types_, pattern_;
  bool is_single_;
};

}  // namespace

std::vector<std::vector<Block>> read_layers(const Family& family) {
  return LayerReader(family).read();
}

}  // namespace millrace
