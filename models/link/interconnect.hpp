#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <map>
#include <tuple>
#include <vector>

#include "models/kit/event/timed_queue.hpp"
#include "models/kit/event/wire.hpp"
#include "models/kit/stats/time_by_cause.hpp"
#include "models/link/link_params.hpp"
#include "models/link/link_port.hpp"

namespace millrace {

// The links between chips. Each pair of chips has a stream of bytes for each channel, with credits
// of its own, and the streams share the wires. A switch, or a chip on a ring, passes data on as
// soon as it has the first packet of it. The receiver can read a slice once all of it is there.
class Interconnect : public sc_core::sc_module {
 public:
  // What is left of a stream whose sends and receives did not match.
  struct Leftover {
    std::size_t from, to;
    bool is_awaited;  // A read waits for bytes. Otherwise bytes wait for a read.
  };

  // Each run of `alike` chips does the same work, each chip to its own neighbours within the run.
  // Only the first of a run is attached, and it receives what it sends to the others.
  Interconnect(const sc_core::sc_module_name& name, const LinkParams& params, std::size_t chips,
               std::size_t alike = 1);

  void attach(std::size_t chip, LinkPort& port);
  // Makes a chip's link to the switch take these wires, which carry other traffic too.
  void share_wires(std::size_t chip, Wire& out, Wire& in);
  // `observer` is called whenever a chip sends to one that is attached apart from it.
  void watch_crossings(std::function<void()> observer) { on_crossing_ = std::move(observer); }

  std::vector<Leftover> leftovers() const;

 private:
  friend class LinkPort;
  using Request = LinkPort::Request;

  // The data of one write.
  struct Segment {
    Bytes length;
    std::vector<unsigned char> data;  // It is empty if the write carried none.
    Time sent;                        // It got its credits at this time.
    bool lacked_credits;
    bool ends_slice;
    Time pauses;  // This is the stream's at that time.
  };
  struct Stream {
    std::size_t from, to;
    LinkPort* sender = nullptr;
    std::vector<Wire*> path;
    std::size_t hops = 0;
    Time hop_latency;  // This follows each wire of the path.
    Bytes used_credits;
    std::deque<Request> writes, reads;  // These wait for credits, and for bytes.
    std::deque<Segment> segments;
    // So many of the first segments are at the receiver, and so many of those are in whole slices.
    std::size_t arrived = 0, readable = 0;
    Time last_left;       // The last segment leaves the first wire at this time.
    Time pauses;          // For so long in all, the stream has had nothing to put on that wire.
    Bytes taken, filled;  // These count within the first segment and the first read.
    Time last_read_end;
    // The last read that began with none before it waited for these, until this time.
    TimeByCause first_waits;
    Time first_end;
    TimeByCause slice_waits;  // A read waited for these until the newest slice was whole.

    Time latency() const { return hop_latency * path.size(); }
  };
  struct Event {
    Stream* stream;
    enum class Kind { reach_wire, arrive, return_credits } kind;
    Bytes bytes;
    std::size_t wire = 0;
    Time tail;  // The last byte reaches that wire at this time.
  };

  void take(std::size_t chip, const Request& request);
  Stream& stream_to(std::size_t receiver, LinkWindow window);
  Stream& stream_from(std::size_t sender, LinkWindow window);
  std::vector<Wire*> path_of(std::size_t sender, std::size_t distance) const;
  Wire* wire(std::size_t chip, std::size_t number) const;
  bool ends_slice(const Request& write) const;
  void send_waiting(Stream& stream);
  Time cross(Stream& stream, std::size_t wire, Bytes bytes, Time tail);
  void handle(const Event& event);
  void fill_reads(Stream& stream);
  static TimeByCause causes_of_gap(const Stream& stream, const Segment& last, Time since,
                                   bool is_first);
  static void record_wait(Stream& stream, const Request& read, const Segment& last);

  LinkParams params_;
  LinkRoutes routes_;
  Bytes credits_;
  std::size_t chips_, alike_;
  std::vector<LinkPort*> ports_;
  // A chip has a wire out for each link. With a switch, its second wire is the one in.
  std::size_t wires_of_a_chip_;
  std::deque<Wire> own_wires_;
  std::vector<Wire*> wires_;
  // The key is the receiver, the distance and the channel.
  std::map<std::tuple<std::size_t, std::size_t, std::size_t>, Stream> streams_;
  std::function<void()> on_crossing_;
  TimedQueue<Event> events_{[this](const Event& event) { handle(event); }};
};

}  // namespace millrace
