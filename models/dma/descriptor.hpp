#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "models/kit/base/units.hpp"

namespace millrace {

struct Owner;

struct TransferLoop {
  std::uint64_t count;
  Bytes read_stride;
  Bytes write_stride;
};

// Nested loops around a run of bytes that is contiguous at both ends.
struct Transfer {
  Address from;
  Address to;
  Bytes run;
  std::vector<TransferLoop> loops;  // outermost first

  std::uint64_t runs() const;
  Bytes bytes() const { return run * runs(); }
  std::uint64_t packets(Bytes packet) const {
    return runs() * ceil_div(run.count(), packet.count());
  }
  // Merges loops that continue the run, or each other, without changing the order of the bytes.
  void coalesce();
};

// Gives the values of an index tensor, and the table row that each value selects.
struct IndexValues {
  // This stands in for the fetched bytes when payloads carry no data.
  std::function<std::uint64_t(std::uint64_t position)> stored;
  std::function<std::uint64_t(std::uint64_t stored)> row_of;
};

// Makes a transfer a gather or a scatter. The transfer's runs are divided equally among the
// indices, and each share's address in the table is offset by the row that its index selects.
struct Indexing {
  bool table_is_written;
  Bytes row_stride;
  Transfer fetch;  // This reads the indices; its writing side is ignored.
  Bytes index_size;
  IndexValues values;

  std::uint64_t count() const { return fetch.bytes().count() / index_size.count(); }
};

struct Descriptor {
  Transfer transfer;
  std::optional<Indexing> indexing;
  // A multicast also writes the transfer from each of these addresses on, with the same strides.
  std::vector<Address> also_to;
  // It is a further turn of the outer loop of the descriptor before it, so it pays no start-up.
  bool continues = false;
  std::size_t network = 0;  // Its packets take this one of the fabric's networks.
  Owner* owner = nullptr;
};

// Cuts a transfer into packets, one at a time.
class PacketWalker {
 public:
  struct Chunk {
    Address from;
    Address to;
    Bytes length;
    std::uint64_t rows = 1;  // It has so many turns of the innermost loop.
  };

  // A packet takes up to `most_rows` whole runs.
  PacketWalker(Transfer transfer, Bytes packet, std::uint64_t most_rows = 1);

  bool done() const { return done_; }
  Chunk next();

  // Where the next packet lies. There must be one, and packets must have one row each.
  Address from() const { return at_.from + offset_; }
  Address to() const { return at_.to + offset_; }
  std::uint64_t packets_done() const;
  std::uint64_t packets_left() const { return at_.packets(packet_) - packets_done(); }
  Bytes bytes_done() const { return at_.run * runs_done() + offset_; }
  // Moves on as so many calls of next() would. At least one packet must be left then.
  void skip(std::uint64_t packets);

 private:
  std::uint64_t packets_of_a_run() const { return beats(at_.run, packet_).count(); }
  std::uint64_t runs_done() const;
  void next_run();

  Transfer at_;  // `from` and `to` follow the current run
  Bytes packet_;
  std::uint64_t most_rows_;
  Bytes offset_;
  std::vector<std::uint64_t> position_;
  bool done_;
};

}  // namespace millrace
