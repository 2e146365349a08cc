#include "sim/machine/block_reader.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include <fmt/core.h>
#include <boost/algorithm/string/predicate.hpp>
#include "sim/io/errors.hpp"
#include "sim/machine/parameter_text.hpp"
#include "sim/machine/sizing/sram_costs.hpp"

namespace millrace {
namespace {

void apply_under(const std::string& prefix, const Node& block, const Parameters& parameters,
                 const Keys& other_keys) {
  Keys keys;
  for (const Parameter& parameter : parameters) {
    if (!parameter.key.starts_with(prefix)) continue;
    const std::string_view rest = std::string_view(parameter.key).substr(prefix.size());
    const std::string_view key = rest.substr(0, rest.find('.'));
    if (std::ranges::count(keys, key) == 0) keys.push_back(key);
  }
  keys.insert(keys.end(), other_keys.begin(), other_keys.end());
  block.allow_only(keys);

  for (const Node& member : block.members()) {
    if (member.is_null() || std::ranges::count(other_keys, member.key()) != 0) continue;
    const std::string key = prefix + member.key();
    const auto parameter = std::ranges::find(parameters, key, &Parameter::key);
    if (parameter != parameters.end()) {
      read_value(*parameter, member);
    } else {
      apply_under(key + ".", member, parameters, {});
    }
  }
}

}  // namespace

void apply(const Node& block, const Parameters& parameters, const Keys& other_keys) {
  apply_under("", block, parameters, other_keys);
}

Node block_of(const Node& parent, std::string_view key) {
  if (std::optional<Node> member = parent.find(key)) return *member;
  auto with_empty = std::make_shared<Json>();
  (*with_empty)[std::string(key)] = Json::object();
  return parent.replaced_by(with_empty).at(key);
}

void match_names(const Node& block, std::string_view key, std::string_view what,
                 std::vector<std::string>& given, const std::vector<std::string>& allowed) {
  for (std::string& name : given) {
    if (std::ranges::count(allowed, name) != 0) continue;
    const auto found = std::ranges::find_if(
        allowed, [&name](const std::string& each) { return boost::iequals(each, name); });
    if (found == allowed.end()) block.fail_at(key, unknown_name(what, name, allowed));
    name = *found;
  }
}

std::vector<Node> named_blocks(const Node& parent, std::string_view key) {
  constexpr std::size_t most = 256;
  const Node all = block_of(parent, key);
  std::vector<Node> blocks = all.members();
  std::erase_if(blocks, [](const Node& block) { return block.is_null(); });
  if (blocks.size() > most) {
    all.fail(fmt::format("got {} of them; the limit is {}", blocks.size(), most));
  }
  return blocks;
}

BlockReader::BlockReader() : resolved_(std::make_shared<Json>(Json{{"version", 1}})) {}

void BlockReader::read(const Node& block, const Parameters& parameters, const Keys& other_keys) {
  apply(block, parameters, other_keys);
  for (const Parameter& parameter : parameters) {
    if (!has_allowed_value(parameter)) {
      block.fail_at(parameter.key, "this key is missing; give " + allowed_values(parameter));
    }
    if (parameter.key == "clock" && block.path() != "cores" && !block.find("clock")) continue;
    keep(block.path() + "." + parameter.key, *value_of(parameter));
  }
}

void BlockReader::refine(const Node& block, const Parameters& parameters, const Keys& other_keys) {
  apply(block, parameters, other_keys);
  for (const Parameter& parameter : parameters) {
    if (block.find(parameter.key)) keep(block.path() + "." + parameter.key, *value_of(parameter));
  }
}

void BlockReader::read_sram(const Node& block, const Parameters& parameters, SramParams& sram) {
  apply(block, parameters);
  sram.latency = usual_sram_latency(sram.size, sram.clock);
  read(block, parameters);
}

void BlockReader::keep(const Node& value) {
  keep(value.path(), value.json());
}

void BlockReader::keep(const std::string& path, const Json& value) {
  Json* place = resolved_.get();
  for (std::size_t begin = 0, end = 0; end != std::string::npos; begin = end + 1) {
    end = path.find('.', begin);
    place = &(*place)[path.substr(begin, end - begin)];
  }
  *place = value;
}

}  // namespace millrace
