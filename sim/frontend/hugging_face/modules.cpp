#include "sim/frontend/hugging_face/modules.hpp"

#include <fmt/core.h>
#include <fnmatch.h>
#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <algorithm>
#include <array>
#include <memory>

#include "sim/io/errors.hpp"

namespace millrace {
namespace {

struct StyleNames {
  std::string_view layers;
  std::array<std::string_view, 10> parts;  // The order is that of Part, up to `types`.
};

// The order is that of ModuleNaming::Style.
constexpr auto style_names = std::to_array<StyleNames>({
    {"layers",
     {"self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj", "self_attn.o_proj",
      "mlp.gate_proj", "mlp.up_proj", "mlp.down_proj", "embed_tokens"}},
    {"layers",
     {"self_attn.qkv_proj", "self_attn.qkv_proj", "self_attn.qkv_proj", "self_attn.o_proj",
      "mlp.gate_up_proj", "mlp.gate_up_proj", "mlp.down_proj", "embed_tokens"}},
    {"h",
     {"attn.c_attn", "attn.c_attn", "attn.c_attn", "attn.c_proj", "", "mlp.c_fc", "mlp.c_proj",
      "wte", "wpe"}},
    {"encoder.layer",
     {"attention.self.query", "attention.self.key", "attention.self.value",
      "attention.output.dense", "", "intermediate.dense", "output.dense",
      "embeddings.word_embeddings", "embeddings.position_embeddings",
      "embeddings.token_type_embeddings"}},
    {"transformer.layer",
     {"attention.q_lin", "attention.k_lin", "attention.v_lin", "attention.out_lin", "", "ffn.lin1",
      "ffn.lin2", "embeddings.word_embeddings", "embeddings.position_embeddings"}},
});

// Fused names count only for a pattern that spells one, as `v_proj` is a part of `qkv_proj`.
ModuleTest on_any_name(const std::string& pattern,
                       std::function<bool(const std::string&)> matches) {
  const bool spells_fused =
      pattern.find("qkv") != std::string::npos || pattern.find("gate_up") != std::string::npos;
  return [spells_fused, matches = std::move(matches)](const Module& module) {
    return std::ranges::any_of(module.names, std::cref(matches)) ||
           (spells_fused && std::ranges::any_of(module.fused_names, std::cref(matches)));
  };
}

}  // namespace

Module ModuleNaming::module(Part part, std::uint64_t layer) const {
  if (part == Part::head) return {part, heads};
  const auto names_in = [&](Style of) {
    const StyleNames& table = style_names[static_cast<std::size_t>(of)];
    std::string own(part == Part::pooler ? "pooler.dense"
                                         : table.parts[static_cast<std::size_t>(part)]);
    if (part <= Part::down) own = fmt::format("{}.{}.{}", table.layers, layer, own);
    std::vector<std::string> names = prefixes;
    for (std::string& name : names) name += own;
    return names;
  };
  return {part, names_in(style), names_in(style == Style::llama ? Style::phi3 : style)};
}

ModuleTest regex_test(const Node& node, const std::string& pattern) {
  // Names are short, so only a pattern that backtracks exponentially reaches this limit.
  constexpr std::uint32_t most_steps = 200'000;
  int error = 0;
  PCRE2_SIZE offset = 0;
  const std::shared_ptr<pcre2_code> code(
      pcre2_compile(reinterpret_cast<PCRE2_SPTR>(pattern.data()), pattern.size(), PCRE2_ANCHORED,
                    &error, &offset, nullptr),
      pcre2_code_free);
  const std::string subject = fmt::format("the regular expression '{:.80}'", pattern);
  if (!code) node.fail(subject + " cannot be read");
  const std::shared_ptr<pcre2_match_context> limits(pcre2_match_context_create(nullptr),
                                                    pcre2_match_context_free);
  pcre2_set_match_limit(limits.get(), most_steps);
  return on_any_name(
      pattern, [code, limits, subject, where = node.where()](const std::string& name) {
        const std::shared_ptr<pcre2_match_data> match(pcre2_match_data_create(1, nullptr),
                                                      pcre2_match_data_free);
        const int result = pcre2_match(code.get(), reinterpret_cast<PCRE2_SPTR>(name.data()),
                                       name.size(), 0, 0, match.get(), limits.get());
        if (result < 0 && result != PCRE2_ERROR_NOMATCH) {
          throw InputError(where, fmt::format("{} takes too many steps on '{}'; write it without a "
                                              "repeat inside a repeat",
                                              subject, name));
        }
        return result >= 0;
      });
}

ModuleTest name_test(const Node& node, const std::string& entry, NameMatch match) {
  if (entry.starts_with("re:")) return regex_test(node, entry.substr(3));
  if (entry.starts_with(".*") || entry.find_first_of("\\(|^$+") != std::string::npos) {
    return regex_test(node, entry);
  }
  if (entry.find_first_of("*?[") != std::string::npos) {
    return on_any_name(entry, [entry, within = entry + ".*"](const std::string& name) {
      return fnmatch(entry.c_str(), name.c_str(), 0) == 0 ||
             fnmatch(within.c_str(), name.c_str(), 0) == 0;
    });
  }
  return on_any_name(entry, [entry, match, dotted = '.' + entry + '.'](const std::string& name) {
    if (match == NameMatch::whole) return name == entry;
    if (name.find(entry) == std::string::npos) return false;
    return match == NameMatch::anywhere || ('.' + name + '.').find(dotted) != std::string::npos;
  });
}

}  // namespace millrace
