#include "sim/frontend/trace/read_tensor.hpp"

#include <fmt/core.h>

#include <limits>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include "sim/frontend/trace/values_file.hpp"
#include "sim/ir/shards.hpp"

namespace millrace {
namespace {

Shape read_shape(const Node& node, const Scope& scope) {
  if (node.size() > max_rank) node.expected(fmt::format("at most {} dimensions", max_rank));
  Shape shape;
  for (const Node& item : node.items()) {
    const std::uint64_t extent = scope.count(item, 1);
    if (extent > max_elements / elements_of(shape)) {
      node.expected(fmt::format("at most {} elements in all", max_elements));
    }
    shape.push_back(extent);
  }
  if (shape.empty()) shape.push_back(1);
  return shape;
}

DataType read_dtype(const Node& node, const Scope& scope) {
  return static_cast<DataType>(find_name(node, "data type", scope.text(node), data_type_names()));
}

// A dimension has a number of equal parts, or a list of where its parts start.
std::vector<std::uint64_t> read_starts(const Node& node, const Scope& scope, std::uint64_t extent,
                                       std::uint64_t unit) {
  constexpr std::uint64_t most_parts = 1024;
  if (!node.is_list())
    return even_starts(extent, scope.count(node, 1, std::min(ceil_div(extent, unit), most_parts)),
                       unit);
  std::vector<std::uint64_t> starts;
  for (const Node& item : node.items()) starts.push_back(scope.count(item, 0, extent - 1));
  if (starts.empty() || starts[0] != 0 || starts.size() > most_parts ||
      std::ranges::adjacent_find(starts, std::greater_equal{}) != starts.end() ||
      std::ranges::any_of(starts, [unit](std::uint64_t start) { return start % unit != 0; }))
    node.expected("a number of parts, or their rising starts from 0 on, each on a byte");
  return starts;
}

Cuts read_shard(const Node& node, const Tensor& tensor, const Scope& scope) {
  if (tensor.is_automatic() || !tensor.mirror.empty() || tensor.values)
    node.fail(R"(a sharded tensor is "in": "l1", and has no 'mirror' or 'values')");
  if (!node.is_list() || node.size() != tensor.shape.size())
    node.expected(fmt::format("a number of parts for each dimension of {}", to_text(tensor.shape)));
  Cuts cuts;
  for (const Node& item : node.items()) {
    const bool splits_bytes = tensor.is_packed() && cuts.size() + 1 == tensor.shape.size();
    cuts.push_back(read_starts(item, scope, tensor.shape[cuts.size()],
                               splits_bytes ? 8 / info(tensor.dtype).bits : 1));
  }
  return cuts;
}

void check_list(const Node& node, const std::vector<std::int64_t>& list, const Tensor& tensor) {
  if (list.size() != elements_of(tensor.shape)) {
    const bool has_spare = node.is_object() && list.size() > elements_of(tensor.shape);
    node.fail(fmt::format("got {} values; the shape {} needs {}{}", list.size(),
                          to_text(tensor.shape), elements_of(tensor.shape),
                          has_spare
                              ? ". Each comma or space parts two values, so the file can have "
                                "no thousands separators, decimal commas or row numbers"
                              : ""));
  }
  const auto most = static_cast<std::int64_t>(largest_index(tensor.dtype));
  for (std::size_t i = 0; i < list.size(); ++i) {
    if (list[i] < 0 || list[i] > most) {
      node.fail(fmt::format("value {} is {}; an {} index is from 0 to {}", i, list[i],
                            info(tensor.dtype).name, most));
    }
  }
}

void flatten(const Node& list, const Scope& scope, std::vector<std::int64_t>& into) {
  for (std::size_t i = 0; i < list.size(); ++i) {
    const Node item = list.item(i);
    if (item.is_list()) {
      flatten(item, scope, into);
    } else {
      into.push_back(static_cast<std::int64_t>(scope.count(item, 0, 1ULL << 62U)));
    }
  }
}

Values read_generator(const Node& node, const Scope& scope) {
  Values values;
  if (const std::optional<Node> zipf = node.find("zipf")) {
    node.allow_only({"zipf", "seed"});
    values.kind = Values::Kind::zipf;
    values.exponent = static_cast<double>(scope.number(*zipf));
    if (values.exponent < 0 || values.exponent > 16) zipf->expected("an exponent from 0 to 16");
  } else {
    node.allow_only({"uniform", "zipf", "file", "seed"});
    if (!node.at("uniform").flag()) node.at("uniform").expected("true");
    values.kind = Values::Kind::uniform;
  }
  if (const std::optional<Node> seed = node.find("seed")) {
    values.seed = scope.count(*seed, 0, std::numeric_limits<std::uint64_t>::max());
  }
  return values;
}

Values read_values(const Node& node, const Tensor& tensor, const Scope& scope,
                   const std::filesystem::path& folder) {
  if (!info(tensor.dtype).is_integer || tensor.is_packed()) {
    node.fail(
        fmt::format("only indices have values, and {} cannot be one; use i8, u8, i16, i32 or i64",
                    info(tensor.dtype).name));
  }
  Values values;
  if (node.is_list()) {
    flatten(node, scope, values.list);
  } else if (!node.is_object()) {
    node.expected(R"(a list, {"uniform": true}, {"zipf": S} or {"file": PATH})");
  } else if (const std::optional<Node> file = node.find("file")) {
    node.allow_only({"file"});
    values.list = read_values_file(folder / scope.text(*file));
  } else {
    return read_generator(node, scope);
  }
  check_list(node, values.list, tensor);
  return values;
}

}  // namespace

std::shared_ptr<Tensor> read_tensor(const Node& node, const Scope& scope,
                                    const std::filesystem::path& folder) {
  auto tensor = std::make_shared<Tensor>();
  tensor->name = scope.text(node.replaced_by(std::make_shared<Json>(node.key())));
  tensor->where = node.where();
  if (tensor->name.empty() || tensor->name.find_first_of("[]$") != std::string::npos) {
    node.fail("a tensor needs a name without [, ] or $");
  }
  if (const std::optional<Node> source = node.find("reshapes")) {
    node.allow_only({"shape", "reshapes", "offset"});
    tensor->shape = read_shape(node.at("shape"), scope);
    const std::optional<Node> offset = node.find("offset");
    make_reshape(*tensor, scope.view(*source),
                 offset ? std::optional(scope.size(*offset)) : std::nullopt);
    return tensor;
  }
  node.allow_only({"shape", "dtype", "in", "role", "mirror", "address", "shard", "registers",
                   "values", "reshapes"});
  tensor->shape = read_shape(node.at("shape"), scope);
  tensor->dtype = read_dtype(node.at("dtype"), scope);
  tensor->in = "dram";
  if (const std::optional<Node> role = node.find("role")) {
    tensor->role = static_cast<Role>(
        find_name(*role, "role", scope.text(*role), {role_names.begin(), role_names.end()}));
    tensor->in = automatic_memory;
  }
  if (const std::optional<Node> in = node.find("in")) tensor->in = scope.text(*in);
  if (boost::iequals(tensor->in, automatic_memory)) tensor->in = automatic_memory;
  if (tensor->in == automatic_memory && (node.find("mirror") || node.find("address"))) {
    node.fail("with 'mirror' or 'address', 'in' must name a memory");
  }
  if (const auto mirror = node.find("mirror")) tensor->mirror = scope.text(*mirror);
  if (const auto address = node.find("address")) tensor->pinned_at = scope.size(*address);
  if (const auto values = node.find("values")) {
    tensor->values = std::make_shared<Values>(read_values(*values, *tensor, scope, folder));
  }
  if (const auto shard = node.find("shard")) tensor->shard = read_shard(*shard, *tensor, scope);
  if (const auto registers = node.find("registers"); registers && registers->flag()) {
    if (!boost::istarts_with(tensor->in, "l1") || !tensor->shard.empty())
      registers->fail("registers belong to one core, so 'in' must name its L1, such as l1:0");
    tensor->is_in_registers = true;
  }
  tensor->is_short_lived = node.find("role") && tensor->role == Role::temporary &&
                           !tensor->pinned_at && tensor->mirror.empty() && !tensor->values;
  return tensor;
}

}  // namespace millrace
