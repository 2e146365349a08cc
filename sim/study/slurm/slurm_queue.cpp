#include "sim/study/slurm/slurm_queue.hpp"

#include <fmt/format.h>

#include <fstream>
#include <map>
#include <thread>

#include "sim/io/errors.hpp"
#include "sim/io/files/output_file.hpp"
#include "sim/study/slurm/slurm_client.hpp"

namespace millrace {

SlurmQueue::SlurmQueue(const PointStore& store) : file_(store.folder() / "slurm/arrays") {
  store.check_unused(file_);
  std::ifstream list(file_);
  for (std::string array; list >> array;) arrays_.push_back(array);
  if (arrays_.empty()) return;
  notice_.emplace(advice());
  refresh();
}

void SlurmQueue::add(const std::string& array) {
  std::vector<std::string> arrays = arrays_;
  arrays.push_back(array);
  set_arrays(std::move(arrays));
  last_answer_ = std::chrono::steady_clock::now();
}

void SlurmQueue::poll(const std::function<void(const std::string&)>& say) {
  using namespace std::chrono_literals;
  // A controller may restart, and it should not be asked too often.
  constexpr auto longest_silence = 5min;
  std::this_thread::sleep_for(pause_);
  pause_ = std::min(pause_ * 5 / 4, 15'000ms);
  std::string reasons;
  try {
    reasons = refresh();
    last_answer_ = std::chrono::steady_clock::now();
  } catch (const InputError& error) {
    if (std::chrono::steady_clock::now() - last_answer_ > longest_silence) throw;
    reasons = std::string("Waiting for Slurm to answer; ") + error.what();
  }
  if (reasons != reasons_ && !reasons.empty()) say(printable(reasons));
  reasons_ = reasons;
}

std::string SlurmQueue::names() const {
  return fmt::format("{}", fmt::join(arrays_, ", "));
}

std::string SlurmQueue::advice() const {
  return fmt::format(
      "The Slurm jobs go on; the same command picks them up and submits the rest, and `{}` stops "
      "them.",
      cancel_command(arrays_));
}

void SlurmQueue::set_arrays(std::vector<std::string> arrays) {
  if (arrays == arrays_) return;
  const HeldInterrupts held;
  arrays_ = std::move(arrays);
  if (arrays_.empty()) {
    notice_.reset();
    std::error_code ignored;
    std::filesystem::remove(file_, ignored);
    return;
  }
  notice_.emplace(advice());
  write_file(file_,
             [&](std::ostream& out) { out << fmt::format("{}\n", fmt::join(arrays_, "\n")); });
}

std::string SlurmQueue::refresh() {
  std::vector<std::string> queued;
  std::map<std::string, std::vector<std::string>> arrays_by_reason;
  for (const auto& [array, reasons] : queued_among(arrays_)) {
    queued.push_back(array);
    for (const std::string& reason : reasons) arrays_by_reason[reason].push_back(array);
  }
  set_arrays(std::move(queued));
  std::vector<std::string> parts;
  for (const auto& [reason, arrays] : arrays_by_reason)
    parts.push_back(fmt::format("{} (array {})", reason, fmt::join(arrays, ", ")));
  return parts.empty() ? "" : fmt::format("Slurm keeps tasks waiting: {}", fmt::join(parts, "; "));
}

}  // namespace millrace
