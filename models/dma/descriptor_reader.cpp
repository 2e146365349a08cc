#include "models/dma/descriptor_reader.hpp"

namespace millrace {

DescriptorReader::DescriptorReader(Descriptor descriptor, Bytes packet, std::uint64_t most_rows)
    : packet_(packet),
      indexing_(std::move(descriptor.indexing)),
      packets_per_row_(indexing_ ? descriptor.transfer.packets(packet) / indexing_->count() : 0),
      data_(std::move(descriptor.transfer), packet, indexing_ ? 1 : most_rows) {
  if (!indexing_) return;
  const Bytes size = indexing_->index_size;
  index_walker_.emplace(indexing_->fetch, size * (packet.count() / size.count()));
}

std::optional<DescriptorReader::Read> DescriptorReader::next() {
  if (!indexing_) return Read{data_.next()};
  if (!index_walker_->done() && indexing_->index_size * indices_.size() <= packet_) {
    return fetch_indices();
  }
  if (!indices_.front().arrived) return std::nullopt;
  return read_row();
}

DescriptorReader::Read DescriptorReader::fetch_indices() {
  const Read read{index_walker_->next(), row_number_ + indices_.size()};
  for (Bytes at; at < read.length; at += indexing_->index_size) {
    indices_.push({.starts_packet = at == Bytes{}});
  }
  return read;
}

DescriptorReader::Read DescriptorReader::read_row() {
  if (packets_of_row_ == 0) {
    row_offset_ = indexing_->row_stride * indexing_->values.row_of(indices_.front().stored);
  }
  Read read{data_.next()};
  Address& in_table = indexing_->table_is_written ? read.to : read.from;
  in_table = in_table + row_offset_;
  if (++packets_of_row_ == packets_per_row_) {
    packets_of_row_ = 0;
    ++row_number_;
    indices_.pop();
  }
  return read;
}

void DescriptorReader::indices_arrived(std::uint64_t first_index,
                                       std::span<const unsigned char> bytes) {
  const std::size_t size = indexing_->index_size.count();
  const std::size_t first = first_index - row_number_;
  for (std::size_t i = 0; first + i < indices_.size(); ++i) {
    Index& index = indices_[first + i];
    if (i > 0 && index.starts_packet) break;
    index.arrived = true;
    if (bytes.empty()) {
      index.stored = indexing_->values.stored(first_index + i);
    } else {
      for (std::size_t byte = size; byte-- > 0;) {
        index.stored = index.stored << 8U | bytes[i * size + byte];
      }
    }
  }
}

}  // namespace millrace
