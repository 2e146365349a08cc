#include "sim/machine/layers.hpp"

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/split.hpp>
#include <nlohmann/json.hpp>

#include "sim/io/errors.hpp"
#include "sim/io/files/catalog.hpp"
#include "sim/io/files/text_file.hpp"
#include "sim/io/json/json_file.hpp"

namespace millrace {
namespace {

namespace fs = std::filesystem;

struct Layer {
  std::string name;
  Json content;
};

// Users choose the names in these blocks, so no list of keys would catch a misspelt removal.
bool holds_named_blocks(const Node& node) {
  return node.key() == "engines" || node.path() == "memories";
}

// A patch that changes a block's kind replaces the block, since another kind has other keys. All
// kinds of fabric share theirs.
bool changes_kind(const Json& target, const Node& patch) {
  const std::optional<Node> kind = patch.find("kind");
  if (!kind || !target.contains("kind") || patch.path() == "fabric") return false;
  return !kind->is_text() || !target["kind"].is_string() ||
         !boost::iequals(trimmed(kind->text()), trimmed(target["kind"].get<std::string>()));
}

void merge(Json& target, const Node& patch, bool is_deferred = false) {
  if (!patch.is_object() || changes_kind(target, patch)) {
    target = patch.json();
    return;
  }
  if (!target.is_object()) target = Json::object();
  for (const Node& member : patch.members()) {
    if (member.is_null() && !is_deferred && holds_named_blocks(patch) &&
        !target.contains(member.key())) {
      std::vector<std::string> names;
      for (const auto& item : target.items()) names.push_back(item.key());
      member.fail("nothing to remove: " + unknown_name("name", member.key(), names));
    }
    merge(target[member.key()], member, is_deferred || member.path() == "cores.overrides");
  }
}

bool is_shipped_device(const std::string& name) {
  return std::ranges::any_of(device_catalog.names(), [&name](const std::string& shipped) {
    return boost::iequals(shipped, trimmed(name));
  });
}

// Returns null if the layer does not give that key of `dram`.
const Json* dram_key(const Layer& layer, const char* key) {
  const auto dram = layer.content.find("dram");
  if (dram == layer.content.end() || !dram->contains(key)) return nullptr;
  return dram->at(key).is_null() ? nullptr : &dram->at(key);
}

// A mapping with the hash `auto` stands in for those who have none in mind. Both give way to a
// later mapping, or to a device file of the user's own, so that nothing is hashed unasked.
void drop_superseded_mappings(std::vector<Layer>& layers) {
  const auto brings_mapping = [](const Layer& layer) {
    const Json* device = dram_key(layer, "device");
    return dram_key(layer, "mapping") != nullptr ||
           (device != nullptr && device->is_string() &&
            !is_shipped_device(device->get<std::string>()));
  };
  for (auto layer = layers.begin(); layer != layers.end(); ++layer) {
    const Json* hash = dram_key(*layer, "hash");
    if (hash == nullptr || *hash != Json::array({"auto"}) ||
        dram_key(*layer, "mapping") == nullptr ||
        std::none_of(layer + 1, layers.end(), brings_mapping)) {
      continue;
    }
    layer->content["dram"].erase("mapping");
    layer->content["dram"].erase("hash");
  }
}

// A device's path is relative to the file that names it, which merging forgets.
void anchor_device_path(Json& content, const Node& document, const fs::path& folder) {
  const std::optional<Node> dram = document.find("dram");
  const std::optional<Node> device = dram ? dram->find("device") : std::nullopt;
  if (!device || is_shipped_device(device->text())) return;
  content["dram"]["device"] =
      device_catalog.resolve(device->text(), device->where(), folder).string();
}

// Reads a file and those that it extends, and returns the most basic first.
std::vector<Layer> read_files(fs::path file) {
  std::vector<Layer> layers;
  std::vector<fs::path> seen;
  std::string chain;
  while (true) {
    const Node document = read_document(file);
    check_version(document);
    Layer& layer = *layers.insert(layers.begin(), {file.string(), document.json()});
    layer.content.erase("extends");
    if (layers.size() > 1) layer.content.erase("description");
    anchor_device_path(layer.content, document, file.parent_path());

    const std::optional<Node> base = document.find("extends");
    if (!base) return layers;
    seen.push_back(file);
    chain += file.string() + " -> ";
    file = config_catalog.resolve(base->text(), base->where(), file.parent_path());
    std::error_code is_a_pipe;
    const auto is_same = [&](const fs::path& each) {
      return fs::equivalent(each, file, is_a_pipe);
    };
    if (std::ranges::any_of(seen, is_same)) {
      base->fail("the files extend each other in a loop: " + chain + file.string());
    }
  }
}

Layer read_setting(const std::string& setting) {
  constexpr std::size_t deepest = 16;
  const std::string name = "--set " + setting;
  const std::size_t equals = setting.find('=');
  const std::vector<std::string> keys = split_key(trimmed(setting.substr(0, equals)));
  if (equals == std::string::npos || keys.size() > deepest || std::ranges::count(keys, "") != 0) {
    throw InputError(name, "expected KEY=VALUE, such as l2.size=8MiB");
  }
  Layer layer{name};
  Json* place = &layer.content;
  for (const std::string& key : keys) place = &(*place)[key];
  *place = *parse_argument(trimmed(setting.substr(equals + 1)), name);
  return layer;
}

// Names the layer that gave a value: the last of those that hold the longest part of `path`.
std::string blame(const std::vector<Layer>& layers, const std::string& path) {
  const std::vector<std::string> keys = split_key(path.substr(0, path.find('[')));
  const auto depth = [&keys](const Layer& layer) {
    const Json* place = &layer.content;
    std::size_t found = 0;
    while (found < keys.size() && place->contains(keys[found])) place = &(*place)[keys[found++]];
    return found;
  };
  return std::ranges::max_element(layers.rbegin(), layers.rend(), {}, depth)->name;
}

}  // namespace

std::vector<std::string> split_key(const std::string& dotted) {
  std::vector<std::string> keys;
  boost::split(keys, dotted, [](char c) { return c == '.'; });
  return keys;
}

Node merge_layers(const fs::path& file, const std::vector<std::string>& settings) {
  std::vector<Layer> layers = read_files(file);
  const std::string top_file = layers.back().name;
  for (const std::string& setting : settings) layers.push_back(read_setting(setting));
  drop_superseded_mappings(layers);

  auto merged = std::make_shared<Json>();
  for (const Layer& layer : layers) {
    merge(*merged, Node(std::make_shared<Json>(layer.content), layer.name));
  }
  return {merged, Node::Origin([layers = std::move(layers), top_file](const std::string& path) {
            return path.empty() ? top_file : blame(layers, path);
          })};
}

std::optional<std::string> preset_under(const std::string& config) {
  const fs::path file = config_catalog.resolve(config, "CONFIG");
  std::error_code absent;
  if (!fs::is_regular_file(file, absent)) return std::nullopt;
  const std::vector<std::string> presets = config_catalog.names();
  std::optional<std::string> nearest;
  for (const Layer& layer : read_files(file)) {
    const std::string name = fs::path(layer.name).stem().string();
    if (std::ranges::binary_search(presets, name) &&
        fs::equivalent(layer.name, config_catalog.path_of(name), absent)) {
      nearest = name;
    }
  }
  return nearest;
}

Node with_setting(const Node& base, const std::string& setting) {
  const Layer layer = read_setting(setting);
  return patched(base, Node(std::make_shared<Json>(layer.content), layer.name));
}

Node patched(const Node& base, const Node& patch) {
  auto merged = std::make_shared<Json>(base.json());
  merge(*merged, patch);
  return patch.replaced_by(merged);
}

}  // namespace millrace
