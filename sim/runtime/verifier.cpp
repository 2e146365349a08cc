#include "sim/runtime/verifier.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "models/kit/base/random.hpp"
#include "sim/io/errors.hpp"

namespace millrace {
namespace {

using Data = Verifier::Data;

MemoryId holder_of(const View& view) {
  return MemoryMap::holder_of(view.tensor_address());
}

// A core's own stores, and what a trace declares written, only take their place in the order.
bool changes_bytes(const Action& action) {
  return action.moves_data() || (action.is_compute() && action.writes()) ||
         action.is(ops::initialize);
}

bool keeps_bytes(const Action& action) {
  return action.moves_data() && action.inputs[0].dtype() == action.output.dtype();
}

// `shape` is that of the elements of `from` as they were read.
Data permuted(Data data, const View& from, Shape shape, const Shape& permutation) {
  if (std::ranges::is_sorted(permutation)) return data;
  if (from.tensor().is_packed()) shape.back() = size_of(from.dtype(), shape.back()).count();
  const std::size_t size = size_of(from.dtype()).count();
  Data result(data.size());
  for (std::size_t i = 0; i < data.size() / size; ++i) {
    std::copy_n(&data[unpermuted_position(shape, permutation, i) * size], size, &result[i * size]);
  }
  return result;
}

// What an action that moves no data leaves in its output.
Data made_up(const Action& action, std::uint64_t seed) {
  const bool has_values = action.is(ops::initialize);
  const std::size_t size = has_values ? size_of(action.output.dtype()).count() : 8;
  Data data(action.output.bytes().count());
  for (std::size_t at = 0; at < data.size(); at += size) {
    std::uint64_t word =
        has_values ? stored_value(*action.output.tensor().values, action.output.dtype(), at / size)
                   : Random(Random(~seed).at(0)).at(at);
    for (std::size_t i = at; i < std::min(at + size, data.size()); ++i, word >>= 8U) {
      data[i] = static_cast<unsigned char>(word);
    }
  }
  return data;
}

}  // namespace

Verifier::Verifier(const MemoryMap& memories, std::vector<SparseStorage*> machine)
    : memories_(memories), machine_(std::move(machine)), storage_(memories.size()) {
  for (MemoryId id = 0; id < memories.size(); ++id) {
    *machine_[id] = storage_[id] = SparseStorage(id);
    reference_.push_back(&storage_[id]);
  }
}

// It goes row by row, or element by element if the last dimension has a step.
template <class Visit>
void Verifier::for_each_piece(const View& view, Visit visit) const {
  const Tensor& tensor = view.tensor();
  const std::uint64_t piece = view.axes().back().step == 1 ? view.axes().back().count : 1;
  const std::uint64_t length = size_of(view.dtype(), piece).count();
  const std::uint64_t row = tensor.shape.back();
  const Address start = Address{} + (view.tensor_address() - memories_[holder_of(view)].base);
  for (std::uint64_t i = 0; i < view.elements() / piece; ++i) {
    const std::uint64_t element = view.element_at(i * piece);
    visit(
        start + size_of(view.dtype(), row) * (element / row) + size_of(view.dtype(), element % row),
        i * length, length);
  }
}

Data Verifier::read(const Contents& contents, const View& view) const {
  Data data(view.bytes().count());
  for_each_piece(view, [&](Address address, std::size_t offset, std::size_t length) {
    contents[holder_of(view)]->read(address, {&data[offset], length});
  });
  return data;
}

void Verifier::write(const Contents& contents, const View& view, const Data& data) const {
  for_each_piece(view, [&](Address address, std::size_t offset, std::size_t length) {
    contents[holder_of(view)]->write(address, {&data[offset], length});
  });
}

std::vector<View> Verifier::named_rows(const Contents& contents, const Task& task) const {
  const Action& action = task.action;
  const Data indices = read(contents, action.inputs[1]);
  const std::size_t size = size_of(action.inputs[1].dtype()).count();
  std::vector<View> rows;
  for (std::size_t at = 0; at < indices.size(); at += size) {
    std::uint64_t stored = 0;
    for (std::size_t i = 0; i < size; ++i) stored |= std::uint64_t{indices[at + i]} << (8 * i);
    rows.push_back(action.table().narrowed(0, task.indices.row_of(stored), 1));
  }
  return rows;
}

void Verifier::move(const Task& task) const {
  const Action& action = task.action;
  if (action.is(ops::copy)) {
    const Data data = permuted(read(reference_, action.inputs[0]), action.inputs[0],
                               action.inputs[0].shape(), action.permutation());
    action.for_each_output([&](const View& view) { write(reference_, view, data); });
  } else if (action.is(ops::gather)) {
    Data rows;
    for (const View& row : named_rows(reference_, task)) {
      std::ranges::copy(read(reference_, row), std::back_inserter(rows));
    }
    Shape shape = action.table().shape();
    shape[0] = action.inputs[1].elements();
    write(reference_, action.output,
          permuted(std::move(rows), action.table(), shape, action.permutation()));
  } else {
    const Data rows = read(reference_, action.inputs[0]);
    auto next = rows.begin();
    for (const View& row : named_rows(reference_, task)) {
      const auto length = static_cast<std::ptrdiff_t>(row.bytes().count());
      write(reference_, row, Data(next, next + length));
      next += length;
    }
  }
}

std::uint64_t Verifier::digest(const Contents& contents, const Task& task) const {
  std::uint64_t sum = 0;
  const auto add = [&](const View& view) {
    const Data data = read(contents, view);
    const std::string_view bytes(reinterpret_cast<const char*>(data.data()), data.size());
    sum = Random(sum).at(std::hash<std::string_view>{}(bytes));
  };
  if (task.action.is(ops::scatter)) {
    std::ranges::for_each(named_rows(contents, task), add);
  } else {
    task.action.for_each_output(add);
  }
  return sum;
}

void Verifier::stand_for_chip(std::size_t chip) {
  sums_ = true;
  results_ = chip << 48U;
  for (MemoryId id = 0; id < memories_.size(); ++id)
    *machine_[id] = storage_[id] = SparseStorage(chip * memories_.size() + id);
}

void Verifier::add_bytes(Data& sum, std::span<const unsigned char> term) {
  std::ranges::transform(sum, term, sum.begin(), std::plus<unsigned char>{});
}

bool Verifier::is_summed(const Action& action) const {
  return sums_ && action.is(ops::vector("add")) && !action.addend && action.then.empty() &&
         std::ranges::all_of(action.inputs, [&](const View& input) {
           return input.bytes() == action.output.bytes();
         });
}

void Verifier::sum(const Contents& contents, const Action& action) const {
  Data data(action.output.bytes().count());
  for (const View& input : action.inputs) add_bytes(data, read(contents, input));
  write(contents, action.output, data);
}

std::uint64_t Verifier::expect(const Task& task) {
  if (early_.empty()) return run_on_reference(task);
  const std::uint64_t expected = early_.front();
  early_.pop_front();
  return expected;
}

std::uint64_t Verifier::run_on_reference(const Task& task) {
  if (!changes_bytes(task.action)) return 0;
  if (is_summed(task.action)) {
    sum(reference_, task.action);
    return digest(reference_, task);
  }
  if (keeps_bytes(task.action)) {
    move(task);
    return digest(reference_, task);
  }
  write(reference_, task.action.output, made_up(task.action, ++results_));
  return results_;
}

bool Verifier::confirm(const Task& task, std::uint64_t expected) {
  if (!changes_bytes(task.action)) return true;
  if (is_summed(task.action)) {
    sum(machine_, task.action);
    return digest(machine_, task) == expected;
  }
  if (keeps_bytes(task.action)) {
    verified_ += task.action.moved_bytes() * (1 + task.action.more_outputs.size());
    return digest(machine_, task) == expected;
  }
  write(machine_, task.action.output, made_up(task.action, expected));
  return true;
}

void Verifier::compare_all() const {
  for (MemoryId id = 0; id < memories_.size(); ++id) {
    if (const std::optional<Address> address = machine_[id]->first_difference(storage_[id])) {
      throw VerificationError(fmt::format("{} differs from the reference at {:#x}",
                                          memories_[id].name, address->value()));
    }
  }
}

}  // namespace millrace
