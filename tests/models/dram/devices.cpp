#include "tests/models/dram/devices.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

namespace millrace::test {
namespace {

// The models' tests do not link the config reader, so this knows just what the device files use.
struct Assign {
  const nlohmann::json& json;

  void operator()(param::Count& field) const { json.get_to(*field.value); }
  void operator()(param::Real& field) const { json.get_to(*field.value); }
  void operator()(param::Flag& field) const { json.get_to(*field.value); }
  void operator()(param::Names& field) const { json.get_to(*field.value); }
  void operator()(param::CycleCount& field) const {
    *field.value = Cycles{json.get<std::uint64_t>()};
  }
  void operator()(param::Period& field) const {
    *field.value = Time{std::stoull(json.get<std::string>())};
  }
  void operator()(auto& /*field*/) const {
    throw std::logic_error("a device file sets a kind of value that this reader lacks");
  }
};

}  // namespace

DramParams device(const std::string& name) {
  std::ifstream file(std::filesystem::path(__FILE__).parent_path() / "../../../configs/dram" /
                     (name + ".json"));
  const auto json = nlohmann::json::parse(file, nullptr, true, true);
  DramParams params;
  for (Parameter& parameter : params.parameters()) {
    std::ranges::replace(parameter.key, '.', '/');
    const nlohmann::json::json_pointer key("/" + parameter.key);
    if (json.contains(key)) std::visit(Assign{json[key]}, parameter.field);
  }
  return params;
}

}  // namespace millrace::test
