#include "sim/frontend/network.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sim/io/errors.hpp"
#include "sim/io/files/text_file.hpp"

namespace millrace {

std::shared_ptr<Tensor> Network::add_tensor(Tensor tensor) {
  if (tensor.shape.empty()) tensor.shape.push_back(1);
  std::uint64_t elements = 1;
  for (const std::uint64_t extent : tensor.shape) {
    if (extent == 0 || extent > max_elements / elements) {
      throw InputError(tensor.where,
                       fmt::format("'{}' has the shape {}; a tensor has from 1 to {} elements",
                                   tensor.name, to_text(tensor.shape), max_elements));
    }
    elements *= extent;
  }
  if (!keeps_all_) return std::make_shared<Tensor>(std::move(tensor));
  std::string stem = trimmed(tensor.name);
  std::ranges::replace_if(stem, [](char c) { return c == '[' || c == ']' || c == '$'; }, '_');
  tensor.name = stem;
  for (std::size_t n = names_.size(); tensor.name.empty() || !names_.insert(tensor.name).second;) {
    tensor.name = fmt::format("{}#{}", stem, n++);
  }
  need_.count(tensor);
  check_memory(tensor.where);
  return tensors_.emplace_back(std::make_shared<Tensor>(std::move(tensor)));
}

View Network::declare(const std::string& name, const Shape& shape, DataType dtype, Role role,
                      const std::string& where, std::shared_ptr<const Values> values) {
  return View(add_tensor({.name = name,
                          .where = where,
                          .shape = shape,
                          .dtype = dtype,
                          .in = std::string(automatic_memory),
                          .values = std::move(values),
                          .role = role}));
}

View Network::reshape(const View& view, const Shape& shape, const std::string& where) {
  if (view.shape() == shape) return view;
  View source = view;
  if (!view.is_contiguous()) {
    source = declare(view.tensor().name, view.shape(), view.dtype(), Role::temporary, where);
    add({copy_action(view, source), {.where = where}});
  }
  const auto reshaped = add_tensor({.name = view.tensor().name, .where = where, .shape = shape});
  make_reshape(*reshaped, source);
  return View(reshaped);
}

void Network::set_role(const Tensor& root, Role role) {
  for (const auto& tensor : tensors_) {
    if (&tensor->root() == &root) tensor->role = role;
  }
}

void Network::add(Operation op) {
  check_operation(op);
  if (!keeps_all_) return;
  ++need_.operations;
  if (op.origin.part_of.empty()) ++need_.rows;
  check_memory(op.origin.where);
  op.label_by_names(labels);
  ops_.push_back(std::move(op));
}

void Network::describe(WorkloadInfo info) {
  info_ = std::move(info);
  need_.iterations = info_.iterations;
  check_memory(info_.name);
}

void Network::check_memory(const std::string& where) const {
  if (const auto shortage = need_.shortage("simulate a smaller part of the model"))
    throw InputError(where, *shortage);
}

std::optional<Statement> Network::next() {
  if (!tensors_.empty()) return std::exchange(tensors_, {});
  if (ops_.empty()) return std::nullopt;
  Statement op = std::move(ops_.front());
  ops_.pop_front();
  ++handed_out_;
  return op;
}

double Network::progress() const {
  return ops_.empty()
             ? 1
             : static_cast<double>(handed_out_) / static_cast<double>(handed_out_ + ops_.size());
}

}  // namespace millrace
