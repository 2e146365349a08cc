#pragma once

#include <map>
#include <unordered_map>

#include "sim/compile/repeats/digest.hpp"
#include "sim/compile/schedule/scheduler.hpp"

namespace millrace {

// Gives each scheduled operation a digest of all that decides its tasks, and of how it depends on
// the operations before it.
class OperationDigests {
 public:
  // Call it for every operation, in order.
  std::uint64_t of(const ScheduledOperation& scheduled);

 private:
  // Remembers which operation last touched each of some things.
  class Recency {
   public:
    // How many operations ago `key` was touched. It is 0 if that is too long ago to matter.
    std::uint64_t since(std::uint64_t key, std::uint64_t now) const;
    void touch(std::uint64_t key, std::uint64_t now);

   private:
    std::unordered_map<std::uint64_t, std::uint64_t> last_;
  };

  // What is known of the values in a tensor of indices.
  struct Contents {
    std::uint64_t digest;
    bool are_listed;
  };

  std::optional<Contents> contents_of(const View& view) const;
  void add_views(const Operation& op, Digest& digest);
  void add_order(const Operation& op, Digest& digest);
  std::uint64_t number_of(const Attributes& attributes);

  std::uint64_t count_ = 0;
  bool is_in_group_ = false;
  Recency reads_, writes_, labels_, streams_, rows_;
  std::unordered_map<const Layout*, Address> last_starts_;
  std::unordered_map<const Layout*, Contents> copied_;  // The last copy brought these.
  std::map<Attributes, std::uint64_t> attributes_;
};

}  // namespace millrace
