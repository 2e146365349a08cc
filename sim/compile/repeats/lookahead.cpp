#include "sim/compile/repeats/lookahead.hpp"

#include <algorithm>
#include <ranges>
#include <unordered_map>

namespace millrace {

// Follows which later operations are held up by some earlier ones, through their data or because
// they are tiled over the same cores.
class Lookahead::Followers {
 public:
  void add_earlier(const Operation& op, const CompileContext& context) {
    hold_outputs(op);
    takes_all_cores_ = takes_all_cores_ || (is_tiled(op) && context.options.of(op).cores == 0);
    earlier_bytes_ += bytes_of(op);
  }

  // Any later work that is free to start then counts, however little it moves.
  void neglect_nothing() { earlier_bytes_ = 0_B; }

  // Returns true once so much later work is free to start that its overlap would show.
  bool add_later(const Operation& op) {
    constexpr std::uint64_t negligible_part = 100;
    bool is_held = takes_all_cores_ && is_tiled(op);
    for_each_view(
        op, [&](const View& view, bool /*writes*/) { is_held = is_held || overlaps_held(view); });
    if (is_held) {
      hold_outputs(op);
      return false;
    }
    free_bytes_ += bytes_of(op);
    return op.is_access() || op.get<Pause>().duration != Time{} ||
           free_bytes_ * negligible_part > earlier_bytes_;
  }

  // A tiled operation makes at least some tasks.
  static std::uint64_t fewest_tasks_of(const Operation& op) { return is_tiled(op) ? 8 : 1; }

 private:
  void hold_outputs(const Operation& op) {
    op.for_each_output([this](const View& view) { hold(view); });
  }

  void hold(const View& view) {
    // A view that is forgotten only makes a follower seem free, which is the safe side.
    constexpr std::size_t most_of_a_tensor = 16;
    std::vector<View>& views = held_[view.layout().get()];
    if (views.size() == most_of_a_tensor) views.erase(views.begin());
    views.push_back(view);
  }

  bool overlaps_held(const View& view) const {
    const auto found = held_.find(view.layout().get());
    return found != held_.end() && std::ranges::any_of(found->second, [&](const View& held) {
             return held.may_overlap(view);
           });
  }

  static bool is_tiled(const Operation& op) {
    bool is_free = (op.is_compute() || op.is_kernel() || op.sums_bags()) && !op.directives.core;
    for_each_view(
        op, [&](const View& view, bool /*writes*/) { is_free = is_free && !view.is_in_l1(); });
    return is_free;
  }

  static Bytes bytes_of(const Operation& op) {
    if (op.moves_data() && !op.sums_bags()) return op.moved_bytes();
    Bytes bytes;
    if (op.needs_a_unit())
      for_each_view(op, [&](const View& view, bool /*writes*/) { bytes += view.bytes(); });
    return bytes;
  }

  std::unordered_map<const Layout*, std::vector<View>> held_;
  bool takes_all_cores_ = false;
  Bytes earlier_bytes_, free_bytes_;
};

void Lookahead::read_ahead() {
  // An operation takes about a kilobyte, and a period can be a quarter of this long.
  constexpr std::size_t most_ahead = 8192;
  constexpr std::size_t batch = 1024;
  if (is_exhausted_ || ahead_.size() > most_ahead - batch) return;
  for (auto* list : {&digests_, &forms_})
    list->erase(list->begin(), list->end() - std::ssize(ahead_));
  try {
    while (ahead_.size() < most_ahead) {
      std::optional<ScheduledOperation> scheduled = scheduler_.next();
      is_exhausted_ = !scheduled;
      if (!scheduled) return;
      const auto [form, whole] = digester_.of(*scheduled);
      forms_.push_back(form);
      digests_.push_back(whole);
      ahead_.push_back(std::move(*scheduled));
    }
  } catch (...) {
    failure_ = std::current_exception();
    is_exhausted_ = true;
  }
}

const std::deque<ScheduledOperation>& Lookahead::first_operations() {
  read_ahead();
  return ahead_;
}

std::optional<PeriodMark> Lookahead::next_mark() {
  if (!marks_periods()) return std::nullopt;
  read_ahead();
  std::optional<PeriodMark> mark = finder_.next_mark(
      position_, std::span(digests_).last(ahead_.size()), std::span(forms_).last(ahead_.size()));
  if (!mark) return std::nullopt;
  mark->spans_operations = true;
  mark->has_neighbours = mark->left != 0 && stretch_has_neighbours(mark->left * finder_.period());
  mark->is_serial = mark->begins_stretch && is_serial(finder_.period());
  return mark;
}

std::optional<ScheduledOperation> Lookahead::next() {
  if (!marks_periods() && ahead_.empty() && !is_exhausted_) return scheduler_.next();
  if (ahead_.empty()) {
    if (failure_) std::rethrow_exception(failure_);
    return std::nullopt;
  }
  last_form_ = forms_[forms_.size() - ahead_.size()];
  std::optional<ScheduledOperation> scheduled = std::move(ahead_.front());
  ahead_.pop_front();
  ++position_;
  return scheduled;
}

bool Lookahead::has_neighbours(const ScheduledOperation& scheduled) const {
  Followers followers;
  followers.add_earlier(scheduled.op, *scheduled.context);
  return any_runs_beside(std::move(followers), 0);
}

// The period has the next `length` operations. Whatever waits for the host or for a time may do so
// only in the first period, and be hidden in the later ones.
bool Lookahead::is_serial(std::size_t length) const {
  const auto waits_outside = [](const ScheduledOperation& scheduled) {
    const Operation& op = scheduled.op;
    bool waits = op.is_access() || op.order.not_before || op.get<Pause>().duration != Time{};
    if (op.needs_a_unit()) {
      for_each_view(op, [&](const View& view, bool /*writes*/) {
        waits = waits || view.memory() == scheduled.context->memories.host();
      });
    }
    return waits;
  };
  if (std::ranges::any_of(ahead_ | std::views::take(length), waits_outside)) return false;
  Followers followers;
  followers.add_earlier(ahead_[length - 1].op, *ahead_[length - 1].context);
  followers.neglect_nothing();
  return !any_runs_beside(std::move(followers), length);
}

// The stretch has the next `length` operations.
bool Lookahead::stretch_has_neighbours(std::size_t length) {
  auto& [end, has_any] = last_neighbours_;
  if (end == position_ + length) return has_any;
  end = position_ + length;
  Followers followers;
  for (std::size_t i = length - finder_.period(); i < length; ++i)
    followers.add_earlier(ahead_[i].op, *ahead_[i].context);
  return has_any = any_runs_beside(std::move(followers), length);
}

// It looks at the operations from `first` on, as far as a window of tasks can reach.
bool Lookahead::any_runs_beside(Followers followers, std::size_t first) const {
  for (std::size_t i = first, tasks = 0; tasks < window_; ++i) {
    if (i == ahead_.size()) return !is_exhausted_;
    if (ahead_[i].op.kind->fence == OpKind::Fence::barrier) break;
    if (followers.add_later(ahead_[i].op)) return true;
    tasks += Followers::fewest_tasks_of(ahead_[i].op);
  }
  return false;
}

}  // namespace millrace
