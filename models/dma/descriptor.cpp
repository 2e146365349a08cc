#include "models/dma/descriptor.hpp"

#include <algorithm>
#include <stdexcept>

namespace millrace {

std::uint64_t Transfer::runs() const {
  std::uint64_t product = 1;
  for (const TransferLoop& loop : loops) product *= loop.count;
  return product;
}

void Transfer::coalesce() {
  std::erase_if(loops, [](const TransferLoop& loop) { return loop.count == 1; });
  while (!loops.empty() && loops.back().read_stride == run && loops.back().write_stride == run) {
    run = run * loops.back().count;
    loops.pop_back();
  }
  for (std::size_t i = loops.size(); i > 1; --i) {
    const TransferLoop inner = loops[i - 1];
    TransferLoop& outer = loops[i - 2];
    if (outer.read_stride == inner.read_stride * inner.count &&
        outer.write_stride == inner.write_stride * inner.count) {
      outer = {outer.count * inner.count, inner.read_stride, inner.write_stride};
      loops.erase(loops.begin() + static_cast<std::ptrdiff_t>(i - 1));
    }
  }
}

PacketWalker::PacketWalker(Transfer transfer, Bytes packet, std::uint64_t most_rows)
    : at_(std::move(transfer)),
      packet_(packet),
      most_rows_(most_rows),
      position_(at_.loops.size()),
      done_(at_.bytes() == Bytes{}) {
  if (done_) throw std::invalid_argument("a DMA transfer must move at least one byte");
  most_rows_ = at_.loops.empty() ? 1 : std::min(most_rows, packet.count() / at_.run.count());
}

PacketWalker::Chunk PacketWalker::next() {
  if (most_rows_ > 1) {
    const std::uint64_t rows = std::min(most_rows_, at_.loops.back().count - position_.back());
    const Chunk chunk{at_.from, at_.to, at_.run * rows, rows};
    for (std::uint64_t row = 0; row < rows; ++row) next_run();
    return chunk;
  }
  const Chunk chunk{at_.from + offset_, at_.to + offset_, std::min(packet_, at_.run - offset_)};
  offset_ += chunk.length;
  if (offset_ == at_.run) next_run();
  return chunk;
}

std::uint64_t PacketWalker::runs_done() const {
  std::uint64_t runs = 0;
  for (std::size_t i = 0; i < position_.size(); ++i)
    runs = runs * at_.loops[i].count + position_[i];
  return runs;
}

std::uint64_t PacketWalker::packets_done() const {
  return runs_done() * packets_of_a_run() + offset_.count() / packet_.count();
}

void PacketWalker::skip(std::uint64_t packets) {
  const std::uint64_t target = packets_done() + packets;
  offset_ = packet_ * (target % packets_of_a_run());
  std::uint64_t runs = target / packets_of_a_run();
  for (std::size_t i = at_.loops.size(); i-- > 0;) {
    const TransferLoop& loop = at_.loops[i];
    // A step back wraps around, and so subtracts.
    const std::uint64_t steps = runs % loop.count - position_[i];
    at_.from = at_.from + loop.read_stride * steps;
    at_.to = at_.to + loop.write_stride * steps;
    position_[i] += steps;
    runs /= loop.count;
  }
}

void PacketWalker::next_run() {
  offset_ = Bytes{};
  for (std::size_t i = at_.loops.size(); i-- > 0;) {
    const TransferLoop& loop = at_.loops[i];
    if (++position_[i] < loop.count) {
      at_.from = at_.from + loop.read_stride;
      at_.to = at_.to + loop.write_stride;
      return;
    }
    position_[i] = 0;
    at_.from = Address{at_.from.value() - (loop.read_stride * (loop.count - 1)).count()};
    at_.to = Address{at_.to.value() - (loop.write_stride * (loop.count - 1)).count()};
  }
  done_ = true;
}

}  // namespace millrace
