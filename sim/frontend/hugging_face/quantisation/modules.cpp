#include "sim/frontend/hugging_face/quantisation/modules.hpp"

#include <fmt/core.h>
#include <fnmatch.h>
#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <memory>

#include "sim/io/errors.hpp"

namespace millrace {
namespace {

Part part_of(std::string_view matrix) {
  if (matrix == "head") return Part::head;
  if (matrix == "router") return Part::router;
  if (matrix == "words" || matrix == "positions" || matrix == "types") return Part::embedding;
  return matrix == "pooler" || matrix.starts_with("project") ? Part::other : Part::layer;
}

std::string fused_name_of(std::string name) {
  for (const char* part : {".q_proj", ".k_proj", ".v_proj"}) {
    boost::replace_last(name, part, ".qkv_proj");
  }
  for (const char* part : {".gate_proj", ".up_proj"}) {
    boost::replace_last(name, part, ".gate_up_proj");
  }
  return name;
}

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

Module ModuleNaming::module(std::string_view matrix, std::uint64_t layer) const {
  Module module{part_of(matrix)};
  const auto named = names.find(matrix);
  std::string own(named != names.end() ? named->second : matrix);
  if (module.is_in_layer()) own = fmt::format("{}.{}.{}", names.at("layers"), layer, own);
  for (const std::string& prefix : module.part == Part::head ? head_prefixes : prefixes) {
    module.fused_names.push_back(fused_name_of(module.names.emplace_back(prefix + own)));
  }
  return module;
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
