#pragma once

#include <chrono>
#include <functional>
#include <optional>

#include "sim/io/process/interrupts.hpp"
#include "sim/study/sweep/point_store.hpp"

namespace millrace {

// The job arrays of a study that have not been seen to end. They outlive the command that submitted
// them, so the store keeps their list.
class SlurmQueue {
 public:
  // Starts with the arrays in the store's list that Slurm still has.
  explicit SlurmQueue(const PointStore& store);

  void add(const std::string& array);
  // Pauses, a little longer each time, and then forgets the arrays that have ended. `say` gets
  // Slurm's reasons for keeping tasks waiting, whenever they change.
  void poll(const std::function<void(const std::string&)>& say);

  bool is_empty() const { return arrays_.empty(); }
  std::string names() const;
  // Returns what to tell a user whose command ends while arrays remain.
  std::string advice() const;

 private:
  void set_arrays(std::vector<std::string> arrays);
  // Forgets the arrays that have ended. Returns a line that says why tasks wait, or an empty one.
  std::string refresh();

  std::filesystem::path file_;
  std::vector<std::string> arrays_;
  std::string reasons_;
  std::chrono::milliseconds pause_{250};
  std::chrono::steady_clock::time_point last_answer_ = std::chrono::steady_clock::now();
  std::optional<InterruptNotice> notice_;
};

}  // namespace millrace
