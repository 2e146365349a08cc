#include "models/link/interconnect.hpp"

#include <deque>

#include "tests/support/requester.hpp"
#include "tests/support/testing.hpp"
#include "tests/support/wiring.hpp"

namespace millrace::test {
namespace {

// At the default 100 GB/s, a page is 16 packets of 272 B. The default latency is 1,000 ns.
constexpr double link_packet_ns = 2.72;
constexpr double link_page_ns = 16 * link_packet_ns;

struct LinkRig {
  struct Chip {
    explicit Chip(const LinkParams& params) : port(fresh_name(), params, 2) {}

    Requester sender{fresh_name()};
    Requester receiver{fresh_name()};
    LinkPort port;
  };

  LinkRig(const LinkParams& params, std::size_t count, std::size_t alike = 1)
      : links(fresh_name(), params, count, alike), chips_(count) {
    for (std::size_t number = 0; number < count; number += alike) {
      Chip& chip = chips.emplace_back(params);
      links.attach(number, chip.port);
      wiring.join(chip.sender.socket(), chip.port.socket(0));
      wiring.join(chip.receiver.socket(), chip.port.socket(1));
    }
  }

  void send(std::size_t from, std::size_t to, std::size_t pages = 1) {
    const Bytes window = LinkWindow{(to + chips_ - from) % chips_}.offset();
    for (std::size_t page = 0; page < pages; ++page) {
      chips[from].sender.write(window.count(), 4_KiB);
      chips[to % chips.size()].receiver.read(window.count(), 4_KiB);
    }
  }
  double received_ns(std::size_t chip) const { return to_ns(chips[chip].receiver.all_done_at()); }

  Interconnect links;
  std::deque<Chip> chips;
  Wiring wiring;

 private:
  std::size_t chips_;
};

Approx link_ns(double ns) {
  return Approx(ns).epsilon(0).margin(0.01);
}

TEST_CASE(
    "links: a lone message takes its bytes, the latency, and a packet for each further wire") {
  LinkRig through_switch({}, 4);
  LinkRig full({.topology = LinkTopology::full}, 5);
  LinkRig ring({.topology = LinkTopology::ring}, 8);
  through_switch.send(3, 1);
  full.send(3, 1);
  ring.send(0, 3);
  ring.send(0, 7);
  ring.wiring.run();

  CHECK(to_ns(through_switch.chips[3].sender.all_done_at()) == link_ns(link_page_ns));
  CHECK(through_switch.received_ns(1) == link_ns(link_page_ns + link_packet_ns + 1000));
  // Four links share the rate.
  CHECK(full.received_ns(1) == link_ns(4 * link_page_ns + 1000));
  // Two do, and chip 7 is a neighbour on the other side.
  CHECK(ring.received_ns(3) == link_ns(2 * (link_page_ns + 2 * link_packet_ns) + 3000));
  CHECK(ring.received_ns(7) == link_ns(2 * link_page_ns + 1000));
  CHECK(std::get<std::uint64_t>(ring.chips[0].port.counters({})[0].value) == (3UL + 1) * 16 * 272);
}

TEST_CASE("links: messages share the wires that they meet on") {
  LinkRig into_one({}, 4);
  LinkRig apart({}, 4);
  LinkRig ring({.topology = LinkTopology::ring}, 8);
  into_one.send(0, 2, 32);
  into_one.send(1, 2, 32);
  apart.send(0, 2, 32);
  apart.send(1, 3, 32);
  // Both cross from chip 1 to chip 2, where chip 1's pages are all ahead.
  ring.send(1, 2, 32);
  ring.send(0, 2, 32);
  ring.wiring.run();

  CHECK(into_one.received_ns(2) == link_ns(64 * link_page_ns + link_packet_ns + 1000));
  CHECK(apart.received_ns(2) == link_ns(32 * link_page_ns + link_packet_ns + 1000));
  CHECK(ring.received_ns(2) == link_ns(64 * 2 * link_page_ns + 1000));
}

TEST_CASE("links: with credits for one page, each page takes a round trip") {
  LinkRig scarce({.topology = LinkTopology::full, .credits = 4_KiB}, 2);
  LinkRig plenty({.topology = LinkTopology::full}, 2);
  scarce.send(0, 1, 10);
  plenty.send(0, 1, 1000);
  plenty.wiring.run();

  CHECK(scarce.received_ns(1) == link_ns(10 * (link_page_ns + 2000) - 1000));
  CHECK(plenty.received_ns(1) == link_ns(1000 * link_page_ns + 1000));
}

TEST_CASE("links: a sender waits for a late receiver, whose reads may have any size") {
  LinkRig rig({.topology = LinkTopology::full, .credits = 4_KiB}, 2);
  const std::uint64_t window = LinkWindow{1}.offset().count();
  rig.chips[0].sender.write(window, 4_KiB);
  rig.chips[0].sender.write(window, 4_KiB);
  rig.chips[1].receiver.read(window, 6_KiB, 50_us);
  rig.wiring.run();

  CHECK(to_ns(rig.chips[0].sender.all_done_at()) == link_ns(51'000 + link_page_ns));
  CHECK(rig.received_ns(1) == link_ns(52'000 + link_page_ns));
  const std::vector<Interconnect::Leftover> left = rig.links.leftovers();
  REQUIRE(left.size() == 1);
  CHECK((left[0].from == 0 && left[0].to == 1 && !left[0].is_awaited));
}

TEST_CASE("links: a receiver gets nothing of a slice until all of it has arrived") {
  const LinkParams sliced{.topology = LinkTopology::full, .slice = 32_KiB};
  LinkParams few_credits = sliced;
  few_credits.credits = 8_KiB;
  LinkRig whole(sliced, 2);
  LinkRig ended(sliced, 2);
  LinkRig scarce(few_credits, 2);
  const auto send_pages = [](LinkRig& rig, Bytes first, std::size_t pages) {
    const Bytes window = LinkWindow{1}.offset();
    for (std::size_t page = 0; page < pages; ++page)
      rig.chips[0].sender.write((window + first + 4_KiB * page).count(), 4_KiB);
    rig.chips[1].receiver.read(window.count(), 4_KiB);
  };
  send_pages(whole, 0_B, 12);
  send_pages(ended, largest_link_slice - 12_KiB, 3);
  send_pages(scarce, 0_B, 3);
  whole.wiring.run();

  CHECK(whole.received_ns(1) == link_ns(8 * link_page_ns + 1000));
  CHECK(ended.received_ns(1) == link_ns(3 * link_page_ns + 1000));
  CHECK(scarce.received_ns(1) == link_ns(2 * link_page_ns + 1000));
}

TEST_CASE("links: one chip that stands for all takes as long as all do") {
  const LinkParams params{.topology = LinkTopology::ring};
  LinkRig all(params, 6);
  LinkRig one(params, 6, 6);
  for (std::size_t chip = 0; chip < 6; ++chip) all.send(chip, (chip + 2) % 6, 32);
  one.send(0, 2, 32);
  one.wiring.run();

  // Each wire carries its own chip's pages, and then those of the chip before.
  CHECK(all.received_ns(4) == link_ns(64 * 2 * link_page_ns + 1000));
  CHECK(one.received_ns(0) == link_ns(64 * 2 * link_page_ns + 1000));
}

}  // namespace
}  // namespace millrace::test
