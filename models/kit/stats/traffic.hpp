#pragma once

#include "models/kit/stats/histogram.hpp"

namespace millrace {

// The requests of one direction that passed one point.
struct Flow {
  std::uint64_t issued = 0;
  Bytes bytes;  // Only completed requests count here.
  LatencyHistogram latency;

  std::uint64_t completed() const { return latency.count(); }
  void complete(Bytes length, Time took) {
    bytes += length;
    latency.add(took);
  }
  void merge(const Flow& other) {
    issued += other.issued;
    bytes += other.bytes;
    latency.merge(other.latency);
  }
};

struct Traffic {
  Flow reads;
  Flow writes;

  Flow& of(bool is_write) { return is_write ? writes : reads; }
  Bytes bytes() const { return reads.bytes + writes.bytes; }
  std::uint64_t in_flight() const {
    return reads.issued + writes.issued - reads.completed() - writes.completed();
  }
  void merge(const Traffic& other) {
    reads.merge(other.reads);
    writes.merge(other.writes);
  }
};

}  // namespace millrace
