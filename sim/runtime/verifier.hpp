#pragma once

#include <deque>
#include <span>
#include <vector>

#include "models/kit/base/storage.hpp"
#include "sim/ir/task.hpp"

namespace millrace {

// Checks the bytes that the machine moves against a plain reference, which runs the same tasks one
// after another on memories of its own. Arithmetic is not executed: its results are noise, the
// same in both. So a task that ran too early shows, as does a packet that went astray.
class Verifier {
 public:
  using Data = std::vector<unsigned char>;

  // `machine` has the contents of each memory of the map. They are reset.
  Verifier(const MemoryMap& memories, std::vector<SparseStorage*> machine);

  // Runs a task on the reference. Call it in the order of the trace. The result is for confirm().
  std::uint64_t expect(const Task& task);
  // Call it when the machine has run the task. Returns false if that left other bytes than the
  // reference did.
  bool confirm(const Task& task, std::uint64_t expected);
  // Throws VerificationError if any memory differs from the reference, anywhere.
  void compare_all() const;

  Bytes verified() const { return verified_; }

  // Gives it other noise than the other chips have. A plain `add` then sums its inputs byte by
  // byte, so that a collective's result shows which parts went into it.
  void stand_for_chip(std::size_t chip);
  static void add_bytes(Data& sum, std::span<const unsigned char> term);
  // Runs a task on the reference before its turn. expect() must still be called for it.
  void expect_early(const Task& task) { early_.push_back(run_on_reference(task)); }
  Data reference_bytes(const View& view) const { return read(reference_, view); }
  void set_reference_bytes(const View& view, const Data& data) { write(reference_, view, data); }

 private:
  using Contents = std::vector<SparseStorage*>;

  template <class Visit>
  void for_each_piece(const View& view, Visit visit) const;
  Data read(const Contents& contents, const View& view) const;
  void write(const Contents& contents, const View& view, const Data& data) const;
  std::vector<View> named_rows(const Contents& contents, const Task& task) const;
  void move(const Task& task) const;
  bool is_summed(const Action& action) const;
  void sum(const Contents& contents, const Action& action) const;
  std::uint64_t run_on_reference(const Task& task);
  std::uint64_t digest(const Contents& contents, const Task& task) const;

  const MemoryMap& memories_;
  Contents machine_;
  std::vector<SparseStorage> storage_;
  Contents reference_;
  std::uint64_t results_ = 0;
  Bytes verified_;
  bool sums_ = false;
  std::deque<std::uint64_t> early_;
};

}  // namespace millrace
