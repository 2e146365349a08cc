#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace millrace {

// A config key, `params.NAME`, `config`, `workload` or `variant`, with its value as --set takes it.
struct Setting {
  std::string key;
  std::string value;
};
using Settings = std::vector<Setting>;

// Parses "KEY=VALUE" from the command line. An error names `flag`.
Setting parse_setting(const std::string& text, const std::string& flag);

// Returns the last setting with this key, or null.
const Setting* find_setting(const Settings& settings, std::string_view key);
std::vector<std::string> keys_of(const Settings& settings);
// Returns a text such as "l2.size=4 MiB, dram.channels=2".
std::string to_text(const Settings& settings);

// Returns the keys that a setting changes. A value that is a block changes each key in it.
std::set<std::string> keys_set_by(const Setting& setting, const std::string& where);
// Two keys overlap if they are the same, or if one lies within the other.
bool overlap(const std::string& one, const std::string& other);

// Reads a number, or a quantity in its smallest unit.
std::optional<double> amount_of(std::string_view value);
// Returns the same text for equal values, such as "4MiB" and "4096 KiB".
std::string canonical(const std::string& value);
// Returns whether `settings` has each key of `wanted`, with an equal value.
bool has_all(const Settings& settings, const Settings& wanted);

struct UnitSystem;
// Returns the units in which `value` is written, or null if it is no quantity.
const UnitSystem* units_of(std::string_view value);

}  // namespace millrace
