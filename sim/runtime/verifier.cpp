#include "sim/runtime/verifier.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "models/kit/base/random.hpp"
#include "sim/compile/index_tracker.hpp"
#include "sim/io/errors.hpp"

namespace millrace {
namespace {

using Data = std::vector<unsigned char>;

// A core's own stores, and what a trace declares written, only take their place in the order.
bool changes_bytes(const Operation& op) {
  return op.moves_data() || (op.is_compute() && op.writes()) || op.kind == OpKind::initialize;
}

bool keeps_bytes(const Operation& op) {
  return op.moves_data() && op.inputs[0].dtype() == op.output.dtype();
}

Data permuted(Data data, const View& from, const Shape& permutation) {
  if (std::ranges::is_sorted(permutation)) return data;
  Shape shape = from.shape();
  if (from.tensor().is_packed()) shape.back() = size_of(from.dtype(), shape.back()).count();
  const std::size_t size = size_of(from.dtype()).count();
  Data result(data.size());
  for (std::size_t i = 0; i < data.size() / size; ++i) {
    std::copy_n(&data[unpermuted_position(shape, permutation, i) * size], size, &result[i * size]);
  }
  return result;
}

// What an operation that moves no data leaves in its output.
Data made_up(const Operation& op, std::uint64_t seed) {
  const bool has_values = op.kind == OpKind::initialize;
  const std::size_t size = has_values ? size_of(op.output.dtype()).count() : 8;
  Data data(op.output.bytes().count());
  for (std::size_t at = 0; at < data.size(); at += size) {
    std::uint64_t word =
        has_values ? stored_value(*op.output.tensor().values, op.output.dtype(), at / size)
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

// Row by row, or element by element if the last dimension has a step.
template <class Visit>
void Verifier::for_each_piece(const View& view, Visit visit) const {
  const Tensor& tensor = view.tensor();
  const std::uint64_t piece = view.axes().back().step == 1 ? view.axes().back().count : 1;
  const std::uint64_t length = size_of(view.dtype(), piece).count();
  const std::uint64_t row = tensor.shape.back();
  const Address start = Address{} + (tensor.address - memories_[view.memory()].base);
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
    contents[view.memory()]->read(address, {&data[offset], length});
  });
  return data;
}

void Verifier::write(const Contents& contents, const View& view, const Data& data) const {
  for_each_piece(view, [&](Address address, std::size_t offset, std::size_t length) {
    contents[view.memory()]->write(address, {&data[offset], length});
  });
}

std::vector<View> Verifier::named_rows(const Contents& contents, const Task& task) const {
  const Operation& op = task.op;
  const Data indices = read(contents, op.inputs[1]);
  const std::size_t size = size_of(op.inputs[1].dtype()).count();
  std::vector<View> rows;
  for (std::size_t at = 0; at < indices.size(); at += size) {
    std::uint64_t stored = 0;
    for (std::size_t i = 0; i < size; ++i) stored |= std::uint64_t{indices[at + i]} << (8 * i);
    rows.push_back(op.table().narrowed(0, task.indices.row_of(stored), 1));
  }
  return rows;
}

void Verifier::move(const Task& task) const {
  const Operation& op = task.op;
  if (op.kind == OpKind::copy) {
    write(reference_, op.output,
          permuted(read(reference_, op.inputs[0]), op.inputs[0], op.permutation));
  } else if (op.kind == OpKind::gather) {
    Data rows;
    for (const View& row : named_rows(reference_, task)) {
      std::ranges::copy(read(reference_, row), std::back_inserter(rows));
    }
    write(reference_, op.output, rows);
  } else {
    const Data rows = read(reference_, op.inputs[0]);
    auto next = rows.begin();
    for (const View& row : named_rows(reference_, task)) {
      const auto length = static_cast<std::ptrdiff_t>(row.bytes().count());
      write(reference_, row, Data(next, next + length));
      next += length;
    }
  }
}

std::uint64_t Verifier::digest(const Contents& contents, const Task& task) const {
  const bool is_scatter = task.op.kind == OpKind::scatter;
  std::uint64_t sum = 0;
  for (const View& view : is_scatter ? named_rows(contents, task) : std::vector{task.op.output}) {
    const Data data = read(contents, view);
    const std::string_view bytes(reinterpret_cast<const char*>(data.data()), data.size());
    sum = Random(sum).at(std::hash<std::string_view>{}(bytes));
  }
  return sum;
}

std::uint64_t Verifier::expect(const Task& task) {
  if (!changes_bytes(task.op)) return 0;
  if (keeps_bytes(task.op)) {
    move(task);
    return digest(reference_, task);
  }
  write(reference_, task.op.output, made_up(task.op, ++results_));
  return results_;
}

bool Verifier::confirm(const Task& task, std::uint64_t expected) {
  if (!changes_bytes(task.op)) return true;
  if (keeps_bytes(task.op)) {
    verified_ += task.op.moved_bytes();
    return digest(machine_, task) == expected;
  }
  write(machine_, task.op.output, made_up(task.op, expected));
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
