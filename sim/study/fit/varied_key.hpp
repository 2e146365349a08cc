#pragma once

#include <functional>
#include <string>

#include "sim/io/quantity.hpp"

namespace millrace {

// A config key with the range in which a fit may move it. A position runs from 0 at the range's low
// end to 1 at its high end, in equal ratios unless the range starts at 0.
class VariedKey {
 public:
  // Throws an InputError if the machine does not take this KEY=VALUE.
  using Check = std::function<void(const std::string& setting)>;

  // Reads KEY=LOW:HIGH, and finds out with `check` which values between them the key takes.
  VariedKey(const std::string& text, const Check& check);

  const std::string& key() const { return key_; }
  // Returns the position of the nearest value that the key takes.
  double snapped(double position) const { return position_of(amount_at(position)); }
  // Moves by `distance`, or further if the next value is further away. It stops at an end.
  double moved(double position, double distance) const;
  // Returns the position that is nearest to a value, or the middle if it is of another kind.
  double position_near(const std::string& value) const;
  // The text is one that --set takes.
  std::string value_at(double position) const { return text_of(amount_at(position)); }

 private:
  enum class Grid { any, multiples, powers_of_two };

  void read_range(const std::string& low, const std::string& high, const std::string& where);
  void find_grid(const Check& check);
  std::optional<double> amount_in(const std::string& value) const;
  double step_near(double amount) const;
  double amount_at(double position) const;
  double position_of(double amount) const;
  std::string text_of(double amount) const;

  std::string key_;
  const UnitSystem* units_ = nullptr;  // A plain number has none.
  UnitName unit_{"", 1};               // Values are written in this unit.
  double low_ = 0;                     // Amounts are in the smallest unit.
  double high_ = 0;
  Grid grid_ = Grid::any;
  double multiple_ = 1;
};

}  // namespace millrace
