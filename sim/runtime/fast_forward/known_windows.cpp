#include "sim/runtime/fast_forward/known_windows.hpp"

#include <algorithm>
#include <utility>

namespace millrace {

namespace {

// Latencies need a fair sample, so a window with few requests of some kind stands for less, unless
// it has so many in all that another would take seconds.
std::uint64_t lengths_of(const SteadyWindow& window, const MemoryMap& memories) {
  return std::clamp<std::uint64_t>(
      std::max(window.fewest_requests(memories) / 32, window.requests() / 8192), 16, 128);
}

}  // namespace

TrustedWindow::TrustedWindow(SteadyWindow steady, const MemoryMap& memories)
    : window(std::move(steady)),
      allowance((window.length() * lengths_of(window, memories)).real()) {}

// A window holds the histograms of every core, so a large machine keeps fewer.
KnownWindows::KnownWindows(const Config& config)
    : capacity_(std::clamp<std::size_t>(512 / config.cores.size(), 4, 64)) {}

std::shared_ptr<TrustedWindow> KnownWindows::find(std::uint64_t pattern) const {
  const auto found = std::ranges::find(entries_, pattern, &Entry::pattern);
  return found != entries_.end() && found->window->allowance > 0 ? found->window : nullptr;
}

void KnownWindows::remember(std::uint64_t pattern, std::shared_ptr<TrustedWindow> window) {
  if (pattern == 0) return;
  std::erase_if(entries_, [pattern](const Entry& entry) { return entry.pattern == pattern; });
  if (entries_.size() == capacity_) entries_.erase(entries_.begin());
  entries_.push_back({pattern, std::move(window)});
}

}  // namespace millrace
