#include "sim/frontend/trace/read_operation.hpp"

#include <algorithm>

#include "sim/ir/kinds/common_fields.hpp"

namespace millrace {
namespace {

void read_fields(const FieldValue& statement, const std::vector<OpField>& fields, Operation& op) {
  const Node& node = statement.node;
  op.origin.where = node.where();
  for (const OpField& field : fields) {
    std::optional<Node> value = field.is_required ? node.at(field.key) : node.find(field.key);
    if (value) field.read(statement.at(std::move(*value)), op);
  }
}

}  // namespace

Operation read_operation(const Node& node, const Scope& scope, Labels& labels) {
  const FieldValue statement{node, scope, labels};
  Operation op;
  const std::size_t name =
      find_operation(statement.at(node.at("op")), "operation", operation_names());
  op.kind = *std::ranges::find(ops::all(), operation_names()[name], &OpKind::name);
  const std::vector<OpField>& fields = fields_of(*op.kind);
  std::vector<std::string_view> keys{"op"};
  keys.reserve(fields.size() + 1);
  for (const OpField& field : fields) keys.push_back(field.key);
  node.allow_only(keys);

  read_fields(statement, fields, op);
  if (op.kind->complete != nullptr) op.kind->complete(node, op);
  check_operation(op);
  return op;
}

Operation read_order(const Node& node, const Scope& scope, Labels& labels) {
  Operation op;
  read_fields({node, scope, labels}, fields::order(), op);
  if (!op.origin.name.empty()) op.order.labels.push_back(labels.of(op.origin.name));
  return op;
}

}  // namespace millrace
