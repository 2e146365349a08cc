#pragma once

#include <map>
#include <unordered_map>

#include "sim/compile/repeats/digest.hpp"
#include "sim/compile/schedule/scheduler.hpp"

namespace millrace {

// Digests each scheduled operation, so that its repeats can be found.
class OperationDigests {
 public:
  struct Digests {
    std::uint64_t form;   // It covers all that decides the operation's tasks.
    std::uint64_t whole;  // It also covers how the operation follows on those before it.
  };

  // Call it for every operation, in order.
  Digests of(const ScheduledOperation& scheduled);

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
  void add_views(const Operation& op, Digest& form, Digest& history);
  void add_order(const Operation& op, Digest& history);
  std::uint64_t number_of(const Attributes& attributes);

  std::uint64_t count_ = 0;
  bool is_in_group_ = false;
  Recency reads_, writes_, labels_, streams_, rows_;
  std::unordered_map<const Layout*, Address> last_starts_;
  std::unordered_map<const Layout*, Contents> copied_;  // The last copy brought these.
  std::map<Attributes, std::uint64_t> attributes_;
};

}  // namespace millrace
