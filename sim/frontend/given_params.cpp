#include "sim/frontend/given_params.hpp"

#include <algorithm>

#include "sim/io/errors.hpp"
#include "sim/io/files/text_file.hpp"

namespace millrace {

GivenParams::GivenParams(const std::vector<std::string>& settings) {
  for (const std::string& setting : settings) {
    const std::string where = "--param " + setting;
    const std::size_t equals = setting.find('=');
    if (equals == std::string::npos) {
      throw InputError(where, "expected NAME=VALUE, such as batch=8");
    }
    given_.insert_or_assign(
        trimmed(setting.substr(0, equals)),
        Node(parse_argument(trimmed(setting.substr(equals + 1)), where), where));
  }
}

std::optional<Node> GivenParams::find(const std::string& name) {
  if (std::ranges::count(known_, name) == 0) known_.push_back(name);
  const auto found = given_.find(name);
  return found == given_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<std::uint64_t> GivenParams::count(const std::string& name, std::uint64_t min,
                                                std::uint64_t max) {
  const std::optional<Node> node = find(name);
  if (!node) return std::nullopt;
  return whole_number(*node, node->number(), min, max);
}

std::optional<std::size_t> GivenParams::choice(const std::string& name,
                                               const std::vector<std::string_view>& names) {
  const std::optional<Node> node = find(name);
  if (!node) return std::nullopt;
  return node->choice(name, names);
}

std::optional<DataType> GivenParams::dtype(const std::string& name) {
  const std::optional<std::size_t> index = choice(name, data_type_names());
  return index ? std::optional(static_cast<DataType>(*index)) : std::nullopt;
}

void GivenParams::check_all_known() const {
  for (const auto& [name, node] : given_) {
    if (std::ranges::count(known_, name) == 0) node.fail(unknown_name("parameter", name, known_));
  }
}

std::vector<std::string_view> data_type_names() {
  std::vector<std::string_view> names(data_types.size());
  std::ranges::transform(data_types, names.begin(), &DataTypeInfo::name);
  return names;
}

}  // namespace millrace
