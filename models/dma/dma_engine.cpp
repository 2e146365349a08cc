#include "models/dma/dma_engine.hpp"

#include <algorithm>

#include "models/dma/dma_causes.hpp"
#include "models/kit/base/immortal.hpp"
#include "models/kit/tlm/network_choice.hpp"
#include "models/kit/tlm/owner.hpp"
#include "models/kit/tlm/rows.hpp"

namespace millrace {
namespace {

Multicast::Offsets offsets_of_copies(const Descriptor& descriptor) {
  if (descriptor.also_to.empty()) return nullptr;
  auto offsets = std::make_shared<std::vector<std::uint64_t>>();
  for (const Address address : descriptor.also_to)
    offsets->push_back(address.value() - descriptor.transfer.to.value());
  return offsets;
}

}  // namespace

DmaEngine::DmaEngine(const sc_core::sc_module_name& name, const DmaParams& params,
                     std::optional<AddressRange> local)
    : sc_module(name),
      params_(params),
      local_(local),
      ports_(local, std::bind_front(&DmaEngine::take_response, this)) {}

DmaEngine::~DmaEngine() {
  if (pool_.in_use() == 0) return;
  keep_until_exit(std::move(buffer_data_));
  keep_until_exit(std::move(breakdowns_));
}

const CounterTable<DmaEngine>& DmaEngine::counter_table() {
  static const CounterTable<DmaEngine> table{
      {"descriptors", "", "Descriptors run; each paid the start-up.", &DmaEngine::descriptors_},
      {"index_bytes", "B", "The part of `read_bytes` that was indices.",
       [](const DmaEngine& dma) { return dma.index_bytes_.count(); }},
      {"multicast_bytes", "B",
       "What the fabric delivered beyond `write_bytes`, as the copies of multicasts.",
       [](const DmaEngine& dma) { return dma.multicast_bytes_.count(); }},
  };
  return table;
}

void DmaEngine::submit(Descriptor descriptor, Completion completion) {
  Transfer& transfer = descriptor.transfer;
  if (params_.order == DmaParams::Order::l1 && !descriptor.indexing && is_local(transfer.to)) {
    std::ranges::stable_sort(transfer.loops, std::greater{}, &TransferLoop::write_stride);
  }
  if (jobs_.empty()) stalls_.open(now());
  Multicast::Offsets copies = offsets_of_copies(descriptor);
  const std::size_t network = descriptor.network;
  Owner* const owner = descriptor.owner;
  const Claim claim{service_of(owner), transfer.bytes().count()};
  unissued_jobs_.push(
      jobs_.add({std::move(descriptor), std::move(completion), std::move(copies), network, owner}),
      claim);
  activity_.set_occupied(now(), true);
  wake();
}

// Each end must have its rows side by side, or take them apart itself.
std::uint64_t DmaEngine::most_rows_of(const Job& job) const {
  const Transfer& transfer = job.descriptor.transfer;
  if (!takes_rows_ || job.copies || transfer.loops.empty()) return 1;
  const auto suits = [&](Address address, Bytes stride) {
    return stride == transfer.run || takes_rows_->contains(address);
  };
  const TransferLoop& rows = transfer.loops.back();
  return suits(transfer.from, rows.read_stride) && suits(transfer.to, rows.write_stride)
             ? params_.packet_rows
             : 1;
}

bool DmaEngine::is_full() const {
  return buffers_.size() == params_.outstanding ||
         (params_.buffer != 0_B && in_flight_ >= params_.buffer);
}

Cycles DmaEngine::crossing(const Buffer& buffer) const {
  const PacketWalker::Chunk& packet = buffer.read;
  const bool reads_locally = is_local(packet.from);
  const bool writes_locally = is_local(packet.to) && !jobs_[buffer.job].copies;
  const auto beats_at = [&](Address address, bool is_near) {
    const bool in_blocks = params_.aligned && !is_near;
    const Bytes lead{in_blocks ? address.value() % params_.width.count() : 0};
    return beats(lead + packet.length, params_.width);
  };
  const Cycles read = beats_at(packet.from, reads_locally);
  const Cycles write = beats_at(packet.to, writes_locally);
  const bool take_turns = !params_.l1_duplex && reads_locally && writes_locally;
  return take_turns ? read + write : std::max(read, write);
}

void DmaEngine::wake() {
  if (unissued_jobs_.empty()) return;
  const Clock& clock = params_.clock;
  issuer_.fire_by(clock.time_of(std::max(next_issue_, clock.edge_from(now()))));
}

void DmaEngine::issue() {
  const Cycles edge = params_.clock.edge_from(now());
  if (!reader_) start_next_job(edge);
  if (edge < next_issue_) {
    wake();
    return;
  }
  // A wait for a buffer or for an index ends with a response, which wakes the engine.
  if (is_full()) return;
  const std::optional<DescriptorReader::Read> read = reader_->next();
  if (!read) return;

  const std::size_t job = unissued_jobs_.front();
  const std::size_t buffer = buffers_.emplace(*read, job);
  in_flight_ += read->length;
  if (!read->first_index) {
    write_order_.push(buffer);
    ++jobs_[job].unfinished;
  }
  begin_breakdown(buffer);
  send(buffer, false);
  next_issue_ = edge + 1_cycles;

  if (reader_->done()) {
    reader_.reset();
    finish_part_of(unissued_jobs_.pop());
  }
  if (!reader_ || !is_full()) wake();
}

void DmaEngine::start_next_job(Cycles edge) {
  unissued_jobs_.choose();
  Job& job = jobs_[unissued_jobs_.front()];
  const bool starts_up = !job.descriptor.continues;
  const std::uint64_t most_rows = most_rows_of(job);
  if (most_rows > 1) job.rows = job.descriptor.transfer.loops.back();
  reader_.emplace(std::move(job.descriptor), params_.packet, most_rows);
  job.started = now();
  next_issue_ =
      starts_up ? edge + to_cycles(params_.startup, params_.clock) : std::max(edge, next_issue_);
  activity_.work(now(), params_.clock.time_of(next_issue_));
  if (starts_up) ++descriptors_;
  job.startup = (params_.clock.time_of(next_issue_) - now()).real();
}

void DmaEngine::begin_breakdown(std::size_t buffer) {
  if (buffer == breakdowns_.size()) breakdowns_.push_back(std::make_unique<LatencyBreakdown>());
  LatencyBreakdown& breakdown = *breakdowns_[buffer];
  const Time present = now();
  breakdown.begin(present);
  breakdown.occupy(cause::dma_issue, period_);
  if (buffers_.size() == 1 && params_.clock.time_of(next_issue_) == present) awaiting_reads_ = 0;
  buffers_[buffer].was_awaited = awaiting_reads_ != 0;
  if (awaiting_reads_ != 0) --awaiting_reads_;
  if (is_full()) awaiting_reads_ = buffers_.size();
}

void DmaEngine::send(std::size_t buffer, bool is_write) {
  const DescriptorReader::Read& read = buffers_[buffer].read;
  unsigned char* data = nullptr;
  if (carries_data_) {
    buffer_data_.resize(std::max(buffer_data_.size(), buffer + 1));
    buffer_data_[buffer].resize(read.length.count());
    data = buffer_data_[buffer].data();
  }
  buffers_[buffer].issued = now();
  ++traffic_.of(is_write).issued;
  Packet& packet = pool_.make(is_write, is_write ? read.to : read.from, read.length, buffer, data)
                       .recording(breakdowns_[buffer].get());
  const Job& job = jobs_[buffers_[buffer].job];
  if (const Bytes stride = is_write ? job.rows.write_stride : job.rows.read_stride;
      read.rows > 1 && stride * read.rows != read.length)
    packet.set_auto_extension(new Rows(read.rows, stride));
  packet.owned_by(job.owner);
  if (job.network != 0) packet.set_auto_extension(new NetworkChoice(job.network));
  const Multicast::Offsets& copies = job.copies;
  if (loops_back_ && !is_write && !copies && is_local(read.to))
    return ports_.send_to_fabric(packet);
  if (!is_write || !copies) return ports_.send(packet);
  packet.set_auto_extension(new Multicast(copies));
  multicast_bytes_ += read.length * copies->size();
  ports_.send_to_fabric(packet);
}

void DmaEngine::take_response(const Payload& response) {
  const std::size_t id = PacketPool::tag_of(response);
  Buffer& buffer = buffers_[id];
  const Time present = now();
  traffic_.of(response.is_write()).complete(buffer.read.length, present - buffer.issued);
  if (response.is_read() && !buffer.read.first_index) {
    buffer.filled = true;
    buffer.filled_at = present;
    move_filled_buffers();
    return;
  }

  stalls_.charge(*breakdowns_[id], present, cause::dma_startup, jobs_[buffer.job].startup,
                 buffer.was_awaited ? std::optional<Cause>(cause::dma_in_flight) : std::nullopt);
  if (response.is_write()) {
    finish_part_of(buffer.job);
  } else {
    index_bytes_ += buffer.read.length;
    reader_->indices_arrived(
        *buffer.read.first_index,
        {response.get_data_ptr(), carries_data_ ? response.get_data_length() : 0});
  }
  in_flight_ = in_flight_ - buffer.read.length;
  buffers_.remove(id);
  wake();
}

void DmaEngine::move_filled_buffers() {
  const Clock& clock = params_.clock;
  const Time present = now();
  while (!write_order_.empty() && buffers_[write_order_.front()].filled) {
    const std::size_t buffer = write_order_.pop();
    const Cycles edge = clock.edge_from(present);
    const Cycles start = std::max(data_path_free_, edge);
    data_path_free_ = start + crossing(buffers_[buffer]);
    const Time end = clock.time_of(data_path_free_);
    activity_.work(clock.time_of(start), end);
    moved_.push(end, buffer);

    LatencyBreakdown& breakdown = *breakdowns_[buffer];
    breakdown.exclude((present - buffers_[buffer].filled_at).real());
    breakdown.queue(cause::dma_bandwidth, (start - edge).real() * period_,
                    backlog_.note(present, start > edge));
    breakdown.serve(cause::dma_bandwidth, (data_path_free_ - start).real() * period_);
  }
}

void DmaEngine::finish_part_of(std::size_t job) {
  if (--jobs_[job].unfinished > 0) return;
  const Job finished = jobs_.remove(job);
  activity_.set_occupied(now(), !jobs_.empty());
  finished.completion({finished.started, stalls_.since(), stalls_.waits()});
  stalls_.open(now());
}

}  // namespace millrace
