#include "sim/study/explain/key_places.hpp"

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <nlohmann/json.hpp>

#include "sim/io/files/text_file.hpp"
#include "sim/io/json/json_text.hpp"
#include "sim/machine/parameter_text.hpp"

namespace millrace {
namespace {

// Returns null if the key is absent or removed.
const Json* find_key(const Json& block, const std::string& key) {
  const std::size_t dot = key.find('.');
  const auto member = block.find(key.substr(0, dot));
  if (member == block.end() || member->is_null()) return nullptr;
  return dot == std::string::npos ? &*member : find_key(*member, key.substr(dot + 1));
}

// An engine that only an override brings has defaults that the resolved config does not spell out.
Json with_engine_defaults(Json patch, const Json& cores) {
  if (find_key(patch, "engines") == nullptr) return patch;
  for (const auto& [name, engine] : patch["engines"].items()) {
    const Json* kind = find_key(engine, "kind");
    const Json* common = find_key(cores, "engines." + name + ".kind");
    if (kind == nullptr || (common != nullptr && *common == *kind)) continue;
    const auto model = engine_of_kind(argument_text(*kind));
    for (const Parameter& parameter : model->parameters()) {
      const Json::json_pointer place("/" + boost::replace_all_copy(parameter.key, ".", "/"));
      if (parameter.key != "clock" && find_key(engine, parameter.key) == nullptr)
        engine[place] = *value_of(parameter);
    }
  }
  return patch;
}

}  // namespace

std::vector<KeyPlace> places_of(const Config& config, const std::string& key) {
  std::vector<KeyPlace> places;
  const Json& root = *config.resolved;
  const auto look = [&places](const Json& block, const std::string& prefix,
                              const std::string& inner) {
    if (const Json* value = find_key(block, inner))
      places.push_back({prefix + inner, argument_text(*value)});
  };
  look(root, "", key);
  const bool is_of_every_dma = key.starts_with("dma.") && !key.starts_with("dma.system.");
  if (is_of_every_dma) {
    for (const std::string& own :
         {"cores." + key, "dma.system" + key.substr(3), "pcie." + key, "interconnect." + key})
      look(root, "", own);
  }
  const Json* overrides = find_key(root, "cores.overrides");
  if (overrides == nullptr || !(is_of_every_dma || key.starts_with("cores."))) return places;
  for (const auto& [range, patch] : overrides->items()) {
    look(with_engine_defaults(patch, root.at("cores")), "cores.overrides." + range + ".",
         is_of_every_dma ? key : key.substr(key.find('.') + 1));
  }
  return places;
}

std::vector<KeyPlace> clock_places_of(const Config& config, const std::string& block,
                                      const std::string& name) {
  std::vector<KeyPlace> places = places_of(config, block + "." + name);
  const auto add_in = [&](const std::string& place) {
    const std::string key = place + "." + name;
    if (std::ranges::count(places, key, &KeyPlace::key) == 0) places.push_back({key, ""});
  };
  if (find_key(*config.resolved, block) != nullptr) add_in(block);
  // An override that gives one of these keys describes a block of its own.
  for (const char* sibling : {".kind", ".width", ".banks"}) {
    for (const KeyPlace& place : places_of(config, block + sibling))
      add_in(place.key.substr(0, place.key.rfind('.')));
  }
  return places;
}

std::unique_ptr<EngineModel> engine_of_kind(const std::string& kind) {
  return std::ranges::find_if(engine_kinds(),
                              [name = trimmed(kind)](const EngineKind& each) {
                                return boost::iequals(each.name, name);
                              })
      ->make();
}

}  // namespace millrace
