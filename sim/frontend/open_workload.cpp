#include "sim/frontend/open_workload.hpp"

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>

#include "sim/frontend/address_trace/address_trace.hpp"
#include "sim/frontend/hugging_face/hugging_face.hpp"
#include "sim/frontend/inspect.hpp"
#include "sim/frontend/layer_table/layer_table.hpp"
#include "sim/frontend/onnx/reader.hpp"
#include "sim/frontend/packet_trace.hpp"
#include "sim/frontend/tenant_set.hpp"
#include "sim/frontend/trace/trace_reader.hpp"
#include "sim/io/errors.hpp"
#include "sim/io/files/catalog.hpp"
#include "sim/io/json/json_file.hpp"

namespace millrace {
namespace {

// Every chip runs the whole of a trace, and does the same work unless that refers to `$chip`.
Parallelism spread_of_trace(const std::filesystem::path& file,
                            const std::vector<std::string>& params, ChipPlace place) {
  if (place.chips <= 1) return {};
  bool ranks_differ = std::ranges::any_of(params, names_the_chip);
  for (TextFile text(file); !ranks_differ;) {
    const std::optional<std::string_view> line = text.next_line();
    if (!line) break;
    ranks_differ = names_the_chip(*line);
  }
  return {
      .chip = place.chip, .chips = place.chips, .group = place.chips, .ranks_differ = ranks_differ};
}

std::unique_ptr<Workload> open_tenant(const std::filesystem::path& file,
                                      const std::vector<std::string>& params);

std::unique_ptr<Workload> open_document(TextFile file, const std::vector<std::string>& params,
                                        ChipPlace place, Network::Keeps keeps, bool is_tenant) {
  const Node document = read_document(file);
  if (const std::optional<Node> tenants = document.find("tenants")) {
    if (is_tenant) tenants->fail("a tenant's workload cannot have tenants of its own");
    return std::make_unique<TenantSet>(file, document, params, open_tenant);
  }
  // `vocab_size` marks a Hugging Face config too, so that a missing `model_type` is reported.
  if (document.find("model_type") || document.find("vocab_size")) {
    return read_hugging_face(file, document, params, place, keeps);
  }
  const Parallelism spread = spread_of_trace(file.name(), params, place);
  return std::make_unique<TraceReader>(std::move(file), false, params, document, spread);
}

std::unique_ptr<Workload> open_by_extension(const std::filesystem::path& file,
                                            const std::vector<std::string>& params, ChipPlace place,
                                            Network::Keeps keeps = Network::Keeps::all,
                                            bool is_tenant = false) {
  const auto extension_of = [](const std::filesystem::path& path) {
    return boost::to_lower_copy(path.extension().string());
  };
  const std::filesystem::path unpacked = unpacked_name(file);
  const std::string extension = extension_of(unpacked);
  if (is_address_trace(file)) {
    return std::make_unique<AddressTrace>(file, unpacked.stem().string(), params);
  }
  if (extension == ".packets")
    return std::make_unique<PacketTrace>(file, unpacked.stem().string(), params);
  if (extension == ".csv" || extension == ".tsv") {
    return read_layer_table(TextFile(file), unpacked.stem().string(), params);
  }
  if (extension_of(file) == ".onnx") return read_onnx(file, params);
  if (extension == ".json") return open_document(TextFile(file), params, place, keeps, is_tenant);
  if (extension == ".jsonl")
    return std::make_unique<TraceReader>(TextFile(file), true, params, std::nullopt,
                                         spread_of_trace(file, params, place));
  throw InputError(file.string(),
                   "there is no reader for '" + extension +
                       "' files; a workload is a .json or .jsonl trace, a Hugging Face "
                       "config.json, a .csv or .tsv layer table, a .trace, .trc, .stl or .rstl "
                       "address trace, or a list of .packets, any of them also with .gz or .zst; "
                       "or an .onnx network");
}

std::unique_ptr<Workload> open_tenant(const std::filesystem::path& file,
                                      const std::vector<std::string>& params) {
  const auto open = [file, params](ChipPlace place) {
    return open_by_extension(file, params, place, Network::Keeps::all, true);
  };
  std::unique_ptr<Workload> workload = open({0, 1});
  if (std::error_code gone; std::filesystem::is_regular_file(file, gone)) workload->open_for = open;
  return workload;
}

}  // namespace

std::unique_ptr<Workload> open_workload(const std::string& name,
                                        const std::vector<std::string>& params, ChipPlace place) {
  const std::filesystem::path file = workload_catalog.resolve(name, "WORKLOAD");
  std::error_code gone;
  const bool can_reopen = std::filesystem::is_regular_file(file, gone);
  if (!can_reopen && place.chips > 1)
    throw InputError(name, "each of several chips reads the workload, so it must be a file");
  std::unique_ptr<Workload> workload = open_by_extension(file, params, place);
  if (can_reopen) {
    workload->open_for = [file, params](ChipPlace other) {
      return open_workload(file.string(), params, other);
    };
  }
  // A network that says nothing of chips runs whole on each.
  if (workload->parallelism.chips < place.chips)
    workload->parallelism = {.chip = place.chip, .chips = place.chips, .replicas = place.chips};
  return workload;
}

std::unique_ptr<Workload> open_to_inspect(const std::string& name,
                                          const std::vector<std::string>& params) {
  return open_by_extension(workload_catalog.resolve(name, "WORKLOAD"), params, {},
                           Network::Keeps::nothing);
}

}  // namespace millrace
