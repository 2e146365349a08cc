#pragma once

#include <compare>
#include <cstdint>
#include <vector>

namespace millrace {

// The quality of service that arbiters give to the packets of one owner.
struct Service {
  std::uint32_t id = 0;          // Each owner has its own, and they are small.
  std::uint16_t precedence = 0;  // The lowest goes first.
  std::uint16_t weight = 1;      // Owners of one precedence share in these proportions.
};

// Consecutive ways of each set of a cache. With no `count` they are all its ways.
struct WayRange {
  std::uint32_t first = 0, count = 0;
};

// A request for a contested resource. One without a service counts as having the default.
struct Claim {
  const Service* service = nullptr;
  std::uint64_t cost = 0;  // All claims on one resource count in the same unit.
};

// Decides between owners at one resource: by precedence, and then by start-time fair queueing
// (Goyal, Vin and Cheng, 1996). No owner starves, since one that has waited while owners of a
// better precedence got `patience` times its claim goes before them all.
class ServiceArbiter {
 public:
  static constexpr std::uint64_t patience = 15;

  // The claim with the lowest place wins.
  struct Place {
    std::uint32_t tier;  // It is 0 for a starved claim.
    double start;        // This is in virtual time.

    auto operator<=>(const Place&) const = default;
    bool is_starved() const { return tier == 0; }
  };

  // An owner that has fallen behind its share can make up for at most `memory` of cost.
  explicit ServiceArbiter(std::uint64_t memory = 0) : memory_(static_cast<double>(memory)) {}

  Place place_of(const Claim& claim);
  void begin_turn(const Claim& winner);
  // Call these for what the winner uses in its turn, and then for each claim that waited for that.
  void charge(const Claim& used);
  void pass_over(const Claim& waiting);

 private:
  struct Account {
    double finish = 0;
    std::uint64_t passed_over = 0;  // This is the cost that went before it since its last turn.
    std::uint64_t last_charge = 0;
  };

  Account& account_of(const Service& service);
  double start_of(const Service& service);

  double memory_;
  std::vector<Account> accounts_;
  std::vector<double> clocks_;  // Each precedence has its own virtual time.
  std::uint64_t charges_ = 0, last_cost_ = 0;
  std::uint16_t last_precedence_ = 0;
};

}  // namespace millrace
