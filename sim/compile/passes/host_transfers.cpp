#include "sim/compile/passes/host_transfers.hpp"

#include <map>

#include "sim/compile/made_names.hpp"
#include "sim/compile/passes/uses.hpp"

namespace millrace {

void add_host_transfers(Program& program, const PassContext& context) {
  if (!context.config.host_side) return;
  const UsesByTensor uses = find_uses(program.ops);
  // Each transfer comes before the operation whose position is its key.
  std::multimap<std::size_t, Operation> transfers;
  for (const std::shared_ptr<Tensor>& device : Declarations(program.tensors)) {
    const auto found = uses.find(device.get());
    if (!device->is_automatic() || found == uses.end()) continue;
    const Uses& use = found->second;
    const bool is_input = device->role == Role::input;
    if (!is_input && (device->role != Role::output || use.writes == 0)) continue;
    const auto host = program.tensors.emplace_back(std::make_shared<Tensor>(*device));
    host->name += ".host";
    host->in = host_memory;
    device->values.reset();
    Operation transfer{copy_action(View(is_input ? host : device), View(is_input ? device : host)),
                       {.where = device->where, .name = transfer_name(*device)}};
    transfer.origin.iteration = program.ops[use.first].origin.iteration;
    transfer.label_by_names(context.labels);
    transfers.emplace(is_input ? use.first : use.last_write + 1, std::move(transfer));
  }

  std::vector<Operation> ops;
  for (std::size_t i = 0; i <= program.ops.size(); ++i) {
    for (auto [at, end] = transfers.equal_range(i); at != end; ++at)
      ops.push_back(std::move(at->second));
    if (i < program.ops.size()) ops.push_back(std::move(program.ops[i]));
  }
  program.ops = std::move(ops);
}

}  // namespace millrace
