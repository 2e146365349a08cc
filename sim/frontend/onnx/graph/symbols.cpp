#include "sim/frontend/onnx/graph/symbols.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <cctype>

#include "sim/io/errors.hpp"
#include "sim/io/files/text_file.hpp"

namespace millrace::onnx {
namespace {

bool is_one_of(const std::string& symbol, std::initializer_list<const char*> names) {
  return std::ranges::any_of(names, [&](const char* name) { return boost::iequals(symbol, name); });
}

bool mentions(const std::string& symbol, std::initializer_list<const char*> parts) {
  return std::ranges::any_of(parts,
                             [&](const char* part) { return boost::icontains(symbol, part); });
}

// Returns whether the symbol names a sequence's length. A number of sequences may be a batch.
bool names_a_sequence(const std::string& symbol) {
  return is_one_of(symbol, {"t", "l"}) || mentions(symbol, {"len", "time", "step"}) ||
         (mentions(symbol, {"seq"}) && !mentions(symbol, {"seqs", "sequences"}));
}

// PyTorch puts an input's name before `_dynamic_axes_`, and that says nothing of the dimension.
bool names_a_batch(const std::string& symbol) {
  return is_one_of(symbol, {"bs", "bsz"}) ||
         (mentions(symbol, {"batch"}) && !names_a_sequence(symbol) &&
          !mentions(symbol, {"*", "+", "_per_", "_dynamic_axes_"}));
}

// Exporters number the dimensions that had no name, as in `unk__12` and `s0`.
bool is_anonymous(const std::string& symbol) {
  return is_one_of(symbol, {"", "?", "None"}) || mentions(symbol, {"_dynamic_axes_"}) ||
         (std::isdigit(static_cast<unsigned char>(symbol.back())) != 0 &&
          !names_a_sequence(symbol));
}

bool can_have_a_batch(const Input& input) {
  return !input.is_weights && !input.dims.empty();
}

// Says which dimensions of the inputs are the batch.
struct BatchPlaces {
  std::vector<std::string> symbols;  // The first is the batch itself, and the others default to it.
  std::optional<std::int64_t> saved;  // It is set if the file fixes the batch as a number.
  bool defaults_to_one = true;

  bool has(const std::string& symbol) const { return std::ranges::count(symbols, symbol) != 0; }
};

// Names each open dimension, and clears the names of the fixed ones. Returns the leading dimensions
// whose names are meaningless.
std::vector<std::string> name_open_dimensions(Graph& graph) {
  std::vector<std::string> anonymous;
  for (Input& input : graph.inputs) {
    for (std::size_t i = 0; i < input.dims.size(); ++i) {
      std::string& symbol = input.symbols[i];
      if (input.dims[i] >= 0) {
        symbol.clear();
        continue;
      }
      const bool leads_anonymously =
          i == input.batch_axis && can_have_a_batch(input) && is_anonymous(symbol);
      const bool repeats_none = i > 0 && symbol == "None" && input.symbols[0] == symbol;
      if (symbol.empty() || symbol == "?" || repeats_none) {
        symbol = fmt::format("{}.{}", input.name, i);
      }
      if (leads_anonymously) anonymous.push_back(symbol);
    }
  }
  return anonymous;
}

// Where no symbol is named as the batch, it is an input's first axis or, in a sequence, its second.
std::optional<std::size_t> likely_batch_axis(const Input& input, bool leads_anonymously,
                                             GivenParams& params) {
  const std::size_t rank = input.dims.size();
  const std::string& first = input.symbols[0];
  const std::string second = rank > 1 ? input.symbols[1] : "";
  if (input.batch_axis == 1 || is_one_of(second, {"b"})) return 1;
  if (first.empty() || leads_anonymously || is_one_of(first, {"n", "b"})) return 0;
  const std::optional<std::uint64_t> stated = params.count("batch");
  const auto is_ruled_out = [&](const std::string& symbol) {
    return names_a_sequence(symbol) ||
           (stated && params.count(symbol, 0).value_or(*stated) != *stated);
  };
  if (!names_a_sequence(first) && (second.empty() || rank > 3 || is_ruled_out(second))) return 0;
  const bool may_be_second = !second.empty() && (rank == 3 || is_one_of(second, {"n"}));
  if (may_be_second && is_ruled_out(first) && !is_ruled_out(second)) return 1;
  return std::nullopt;
}

BatchPlaces find_batch(Graph& graph, GivenParams& params, WorkloadInfo& info) {
  std::vector<std::string> anonymous = name_open_dimensions(graph);
  BatchPlaces places;
  for (const Input& input : graph.inputs) {
    for (const std::string& symbol : input.symbols) {
      // A generated name, `INPUT.AXIS`, may have the word "batch" only from its input's name.
      if (names_a_batch(symbol) && !symbol.starts_with(input.name + '.')) {
        places.symbols.push_back(symbol);
      }
    }
  }
  const auto first = std::ranges::find_if(graph.inputs, can_have_a_batch);
  if (places.symbols.empty() && first != graph.inputs.end()) {
    const std::vector<std::string>& symbols = first->symbols;
    const bool leads_anonymously = std::ranges::count(anonymous, symbols[0]) != 0;
    const std::optional<std::size_t> axis = likely_batch_axis(*first, leads_anonymously, params);
    if (axis && symbols[*axis].empty()) {
      places.saved = first->dims[*axis];
    } else if (axis) {
      places.symbols.push_back(symbols[*axis]);
      places.defaults_to_one = *axis == first->batch_axis;
    }
    if (axis == 0U && leads_anonymously && (symbols.size() == 2 || symbols.size() == 3) &&
        !symbols[1].empty() && !params.find(symbols[0])) {
      info.warnings.push_back(printable(fmt::format(
          "'{0}' is taken as the batch since it comes first; if it is not, give it with "
          "--param {0}=N, and leave 'batch' out",
          symbols[0])));
    }
  }
  // If an input has its batch on a later axis, its first axis is something else.
  for (const Input& input : graph.inputs) {
    if (std::ranges::any_of(input.symbols,
                            [&](const auto& symbol) { return places.has(symbol); })) {
      std::erase(anonymous, input.symbols[input.batch_axis]);
    }
  }
  places.symbols.insert(places.symbols.end(), anonymous.begin(), anonymous.end());
  return places;
}

std::optional<std::uint64_t> choose_batch(const BatchPlaces& places, GivenParams& params) {
  const std::optional<std::uint64_t> stated = params.count("batch");
  if (places.saved) return stated.value_or(*places.saved);
  if (places.symbols.empty()) {
    if (stated) {
      params.find("batch")->fail(
          "no dimension of the inputs is known to be the batch; leave 'batch' out, and give each "
          "symbol by its name");
    }
    return std::nullopt;
  }
  const std::optional<std::uint64_t> own = params.count(places.symbols[0]);
  if (!stated) return own || !places.defaults_to_one ? own : std::optional<std::uint64_t>(1);
  const auto takes_it = [&](const std::string& symbol) {
    return params.count(symbol, 0).value_or(*stated) == *stated;
  };
  if (std::ranges::none_of(places.symbols, takes_it)) {
    params.find(places.symbols[0])
        ->fail(
            fmt::format("this is taken as the batch, and 'batch' says {}; give each symbol by its "
                        "name, and leave 'batch' out",
                        *stated));
  }
  return stated;
}

}  // namespace

std::optional<BatchChange> resolve_symbols(Graph& graph, GivenParams& params, WorkloadInfo& info) {
  const BatchPlaces places = find_batch(graph, params, info);
  const std::optional<std::uint64_t> batch = choose_batch(places, params);
  std::vector<std::string> missing;
  for (Input& input : graph.inputs) {
    for (std::size_t i = 0; i < input.dims.size(); ++i) {
      const std::string& symbol = input.symbols[i];
      if (symbol.empty()) continue;
      std::optional<std::uint64_t> extent = params.count(symbol, 0);
      if (!extent && places.has(symbol)) extent = batch;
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
    const std::size_t axis = input.batch_axis;
    if (can_have_a_batch(input) && input.symbols[axis].empty() && input.dims[axis] == change.from) {
      input.dims[axis] = change.to;
    }
  }
}

}  // namespace millrace::onnx
