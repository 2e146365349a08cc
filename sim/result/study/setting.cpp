#include "sim/result/study/setting.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "sim/io/errors.hpp"
#include "sim/io/files/text_file.hpp"
#include "sim/io/json/json.hpp"
#include "sim/io/quantity.hpp"

namespace millrace {

Setting parse_setting(const std::string& text, const std::string& flag) {
  const std::size_t equals = text.find('=');
  if (equals == std::string::npos) throw InputError(flag + " " + text, "expected KEY=VALUE");
  return {trimmed(text.substr(0, equals)), trimmed(text.substr(equals + 1))};
}

const Setting* find_setting(const Settings& settings, std::string_view key) {
  const auto found = std::ranges::find(settings.rbegin(), settings.rend(), key, &Setting::key);
  return found == settings.rend() ? nullptr : &*found;
}

std::vector<std::string> keys_of(const Settings& settings) {
  std::vector<std::string> keys;
  for (const Setting& setting : settings) keys.push_back(setting.key);
  return keys;
}

std::string to_text(const Settings& settings) {
  std::string text;
  for (const auto& [key, value] : settings) {
    text.append(text.empty() ? "" : ", ").append(key).append("=").append(value);
  }
  return text;
}

const UnitSystem* units_of(std::string_view value) {
  for (const UnitSystem* units :
       {&size_units, &time_units, &cycle_units, &frequency_units, &bandwidth_units}) {
    if (units->parse(value)) return units;
  }
  return nullptr;
}

std::optional<double> amount_of(std::string_view value) {
  if (const std::optional<long double> number = parse_number(value)) {
    return static_cast<double>(*number);
  }
  const UnitSystem* units = units_of(value);
  return units != nullptr ? std::optional(static_cast<double>(*units->parse(value))) : std::nullopt;
}

std::string canonical(const std::string& value) {
  const UnitSystem* units = units_of(value);
  return units != nullptr ? units->format(*units->parse(value)) : value;
}

bool has_all(const Settings& settings, const Settings& wanted) {
  return std::ranges::all_of(wanted, [&settings](const Setting& each) {
    const Setting* found = find_setting(settings, each.key);
    return found != nullptr && canonical(found->value) == canonical(each.value);
  });
}

std::set<std::string> keys_set_by(const Setting& setting, const std::string& where) {
  const JsonPtr value = parse_argument(setting.value, where);
  if (!value->is_object()) return {setting.key};
  std::set<std::string> keys;
  for (const auto& member : value->items())
    keys.merge(keys_set_by({setting.key + "." + member.key(), member.value().dump()}, where));
  return keys;
}

bool overlap(const std::string& one, const std::string& other) {
  return (one + ".").starts_with(other + ".") || (other + ".").starts_with(one + ".");
}

}  // namespace millrace
