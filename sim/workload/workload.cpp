#include "sim/workload/workload.hpp"

#include <boost/algorithm/string/case_conv.hpp>

#include "sim/input/catalog.hpp"
#include "sim/input/errors.hpp"
#include "sim/workload/trace_reader.hpp"

namespace millrace {

std::unique_ptr<Workload> open_workload(const std::string& name,
                                        const std::vector<std::string>& params) {
  const std::filesystem::path file = workload_catalog.resolve(name, "WORKLOAD");
  const std::string extension = boost::to_lower_copy(file.extension().string());
  if (extension == ".json" || extension == ".jsonl") {
    return std::make_unique<TraceReader>(file, extension == ".jsonl", params);
  }
  throw InputError(file.string(), "there is no reader for '" + extension +
                                      "' files; a workload is a .json or .jsonl trace");
}

}  // namespace millrace
