#pragma once

#include <span>

#include "models/dma/descriptor.hpp"
#include "models/kit/base/fifo.hpp"

namespace millrace {

// Turns a descriptor into the reads that a DMA engine issues. For a gather or scatter it fetches
// the indices first, up to two packets ahead, and holds each row back until its index has come.
class DescriptorReader {
 public:
  struct Read : PacketWalker::Chunk {
    // For a packet of indices, the position of its first one.
    std::optional<std::uint64_t> first_index;
  };

  // A packet of a plain copy takes up to `most_rows` whole runs.
  DescriptorReader(Descriptor descriptor, Bytes packet, std::uint64_t most_rows = 1);

  bool done() const { return data_.done(); }
  // Returns null for a gather or a scatter.
  PacketWalker* plain_walker() { return indexing_ ? nullptr : &data_; }
  // Returns nothing while the next row's index is on its way.
  std::optional<Read> next();
  // `bytes` is empty if the packet carried no data.
  void indices_arrived(std::uint64_t first_index, std::span<const unsigned char> bytes);

 private:
  struct Index {
    bool arrived = false;
    bool starts_packet = false;
    std::uint64_t stored = 0;
  };

  Read fetch_indices();
  Read read_row();

  Bytes packet_;
  std::optional<Indexing> indexing_;
  std::uint64_t packets_per_row_ = 0;
  PacketWalker data_;
  std::optional<PacketWalker> index_walker_;
  Fifo<Index> indices_;  // The first index is that of the current row.
  std::uint64_t row_number_ = 0;
  std::uint64_t packets_of_row_ = 0;
  Bytes row_offset_;
};

}  // namespace millrace
