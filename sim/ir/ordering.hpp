#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "models/kit/base/clock.hpp"

namespace millrace {

// The id of a set of operations that others can wait for, or of a stream.
enum class Label : std::uint32_t {};

// What an operation or a task waits for, besides the earlier ones that touch its bytes.
struct Ordering {
  std::vector<Label> labels;    // Later ones can wait for it by any of these.
  std::vector<Label> after;     // It waits for all earlier ones that have any of these labels.
  std::optional<Label> stream;  // It waits for the one before it in this stream.
  std::optional<Delay>
      not_before;  // It counts from the start of the run, in the cores' cycles or in time.

  bool has(Label label) const;
  bool awaits(const Ordering& other) const;
};

// Numbers a workload's labels from zero, and keeps the names by which a trace spells them.
class Labels {
 public:
  Labels() = default;
  // A copy would point to the names of its original.
  Labels(Labels&&) = default;
  Labels& operator=(Labels&&) = default;

  // A name gives the same label each time.
  Label of(const std::string& name);
  const std::string& name_of(Label label) const { return *names_[static_cast<std::size_t>(label)]; }

 private:
  std::unordered_map<std::string, Label> by_name_;
  std::vector<const std::string*> names_;
};

}  // namespace millrace
