#include <nlohmann/json.hpp>

#include "sim/cli/commands.hpp"
#include "sim/cli/outputs.hpp"
#include "sim/cli/warnings.hpp"
#include "sim/frontend/address_trace/address_trace.hpp"
#include "sim/frontend/inspect.hpp"
#include "sim/io/errors.hpp"
#include "sim/report/model_summary.hpp"
#include "sim/report/summary.hpp"
#include "sim/result/model/model_figures.hpp"

namespace millrace {

void inspect_command(const Arguments& arguments) {
  const std::unique_ptr<Workload> workload = open_to_inspect(arguments.workload, arguments.params);
  if (dynamic_cast<AddressTrace*>(workload.get()) != nullptr) {
    throw InputError(arguments.workload, "an address trace has no weights and no operations");
  }
  print_warnings(*workload);
  prepare_outputs(arguments);
  const ModelInfo model = inspect(*workload);
  const WorkloadInfo info = workload->info();
  Json json{{"version", 1}, {"workload", info.name}};
  json.update(model_size_figures().json(model));
  report(arguments, title_of(info.name, info) + size_summary(model), [&](std::ostream& out) {
    out << json.dump(2, ' ', false, Json::error_handler_t::replace) << '\n';
  });
}

}  // namespace millrace
