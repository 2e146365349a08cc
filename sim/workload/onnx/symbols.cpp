#include "sim/workload/onnx/symbols.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/predicate.hpp>
#include <set>

namespace millrace::onnx {
namespace {

bool names_a_batch(const std::string& symbol) {
  static const std::set<std::string> names{"batch", "batchdim", "batchsize", "bs", "nbatch"};
  std::string word = boost::to_lower_copy(symbol);
  std::erase_if(word, [](char c) { return c == '_' || c == '-' || c == ' '; });
  return names.contains(word);
}

// Converters make such names up for dimensions that had none.
bool is_anonymous(const std::string& symbol) {
  return symbol.empty() || symbol == "?" || symbol == "None" || symbol.starts_with("unk__");
}

bool can_have_a_batch(const Input& input) {
  return !input.is_weights && !input.dims.empty();
}

// Which dimensions of the inputs are the batch.
struct BatchPlaces {
  std::vector<std::string> symbols;   // the first is the batch itself, and the others follow it
  std::optional<std::int64_t> saved;  // if the file has it as a number
};

// Also gives each open dimension a name, and takes those of the others away.
BatchPlaces find_batch(Graph& graph) {
  BatchPlaces places;
  std::vector<std::string> anonymous;
  for (Input& input : graph.inputs) {
    for (std::size_t i = 0; i < input.dims.size(); ++i) {
      std::string& symbol = input.symbols[i];
      if (input.dims[i] >= 0) {
        symbol.clear();
        continue;
      }
      const bool leads_anonymously = i == 0 && can_have_a_batch(input) && is_anonymous(symbol);
      if (symbol.empty() || symbol == "?") symbol = fmt::format("{}.{}", input.name, i);
      if (leads_anonymously) anonymous.push_back(symbol);
      if (names_a_batch(symbol)) places.symbols.push_back(symbol);
    }
  }
  const auto first = std::ranges::find_if(graph.inputs, can_have_a_batch);
  if (places.symbols.empty() && first != graph.inputs.end()) {
    const std::string& leading = first->symbols[0];
    if (leading.empty()) {
      places.saved = first->dims[0];
    } else if (!boost::icontains(leading, "seq") || leading == first->name + ".0") {
      places.symbols.push_back(leading);
    }
  }
  // An input that has its batch further in leads with something else.
  for (const Input& input : graph.inputs) {
    if (std::ranges::any_of(input.symbols, names_a_batch)) std::erase(anonymous, input.symbols[0]);
  }
  places.symbols.insert(places.symbols.end(), anonymous.begin(), anonymous.end());
  return places;
}

std::optional<std::uint64_t> choose_batch(const BatchPlaces& places, GivenParams& params) {
  const std::optional<std::uint64_t> stated = params.count("batch");
  if (places.saved) return stated.value_or(*places.saved);
  if (places.symbols.empty()) {
    if (stated) params.find("batch")->fail("no dimension of the inputs is a batch");
    return std::nullopt;
  }
  const std::string& symbol = places.symbols[0];
  const std::optional<std::uint64_t> own = params.count(symbol);
  if (own && stated && own != stated && std::ranges::count(places.symbols, "batch") == 0) {
    params.find(symbol)->fail(
        fmt::format("this is taken as the batch, and 'batch' says {}; give each symbol by its "
                    "name, and leave 'batch' out",
                    *stated));
  }
  return stated.value_or(own.value_or(1));
}

}  // namespace

std::optional<BatchChange> resolve_symbols(Graph& graph, GivenParams& params, WorkloadInfo& info) {
  const BatchPlaces places = find_batch(graph);
  const std::optional<std::uint64_t> batch = choose_batch(places, params);
  std::vector<std::string> missing;
  for (Input& input : graph.inputs) {
    for (std::size_t i = 0; i < input.dims.size(); ++i) {
      const std::string& symbol = input.symbols[i];
      if (symbol.empty()) continue;
      std::optional<std::uint64_t> extent = params.count(symbol, 0);
      if (!extent && std::ranges::count(places.symbols, symbol) != 0) extent = batch;
      const std::string flag = fmt::format("--param {}=N", symbol);
      if (!extent && std::ranges::count(missing, flag) == 0) missing.push_back(flag);
      input.dims[i] = static_cast<std::int64_t>(extent.value_or(1));
      info.params[symbol] = static_cast<long double>(input.dims[i]);
    }
  }
  params.check_all_known();
  if (!missing.empty()) {
    refuse("its inputs have symbolic dimensions; give them with {}", fmt::join(missing, " "));
  }
  if (!batch) return std::nullopt;
  info.params["batch"] = static_cast<long double>(*batch);
  const auto wanted = static_cast<std::int64_t>(*batch);
  if (places.saved.value_or(0) < 1 || places.saved == wanted) return std::nullopt;
  return BatchChange{*places.saved, wanted};
}

void change_batch(Graph& graph, const BatchChange& change) {
  for (Input& input : graph.inputs) {
    if (can_have_a_batch(input) && input.symbols[0].empty() && input.dims[0] == change.from) {
      input.dims[0] = change.to;
    }
  }
}

}  // namespace millrace::onnx
