#include "sim/frontend/trace/trace_reader.hpp"

#include <fmt/core.h>

#include <boost/algorithm/string/predicate.hpp>

#include <cctype>
#include <ranges>
#include <utility>

#include "sim/frontend/trace/read_operation.hpp"
#include "sim/frontend/trace/read_tensor.hpp"
#include "sim/io/errors.hpp"
#include "sim/io/files/cells.hpp"
#include "sim/io/json/json_file.hpp"

namespace millrace {
namespace {

constexpr std::uint64_t most_rounds = 1'000'000'000;
constexpr double most_entries = 1e10;
// Repeats and calls that come to nothing would otherwise keep the reader busy for hours.
constexpr std::uint64_t most_idle_entries = 1'000'000;

// Seeds the draws whose trace names no seed. The first seed is 0, and the others lie far above the
// seeds that people type, so that no two draw the same.
std::uint64_t next_default_seed(std::uint64_t& given_out) {
  constexpr std::uint64_t far = 1ULL << 40U;
  const std::uint64_t number = given_out++;
  return number == 0 ? 0 : far + number;
}

}  // namespace

bool names_the_chip(std::string_view text) {
  constexpr std::string_view name = "chip";
  const auto continues_a_name = [text](std::size_t at) {
    return at < text.size() &&
           (std::isalnum(static_cast<unsigned char>(text[at])) != 0 || text[at] == '_');
  };
  for (std::size_t at = 1; (at = text.find(name, at)) != std::string_view::npos;
       at += name.size()) {
    if (continues_a_name(at - 1) || continues_a_name(at + name.size())) continue;
    // Within ${...} a name needs no $ of its own.
    const std::size_t brace = text.find_last_of("{}\"", at);
    const bool is_in_braces =
        brace != std::string_view::npos && text.substr(0, brace + 1).ends_with("${");
    if (text[at - 1] == '$' || is_in_braces) return true;
  }
  return false;
}

double TraceReader::Loop::progress() const {
  const auto length = static_cast<double>(ops.size());
  return start + share * (static_cast<double>(round) * length + static_cast<double>(position)) /
                     (static_cast<double>(rounds) * length);
}

TraceReader::TraceReader(TextFile file, bool is_streamed, const std::vector<std::string>& params,
                         std::optional<Node> head, const Parallelism& place)
    : file_(std::move(file)),
      folder_(std::filesystem::path(file_.name()).parent_path()),
      name_(std::filesystem::path(file_.name()).stem().string()) {
  if (!head) head = is_streamed ? next_line() : read_document(file_);
  if (!head) throw InputError(file_.name(), "the file is empty");
  if (is_streamed && (head->find("op") || head->find("ops"))) {
    head->fail(
        "the first line holds 'version', 'params' and 'tensors'; operations follow, one a line");
  }
  check_version(*head);
  head->allow_only(
      {"version", "description", "compiled", "chips", "params", "macros", "tensors", "ops"});
  if (const auto chips = head->find("chips");
      chips && chips->number() != static_cast<long double>(place.chips)) {
    chips->fail(fmt::format(
        "the trace is for {} chips, and the machine has {}; compile its source for this machine",
        static_cast<double>(chips->number()), place.chips));
  }
  if (const auto stage = head->find("compiled")) compiled = std::make_shared<Node>(*stage);
  if (const auto macros = head->find("macros")) macros_ = Macros(*macros);

  GivenParams given(params);
  parallelism = place;
  of_machine_["chips"] = static_cast<long double>(place.chips);
  if (place.chips == 1 || place.ranks_differ)
    of_machine_["chip"] = static_cast<long double>(place.chip);
  // A trace that has parameters of these names gives them meanings of its own.
  const std::optional<Node> declared = head->find("params");
  std::erase_if(of_machine_,
                [&](const auto& entry) { return declared && declared->find(entry.first); });
  parallelism.ranks_differ = place.chips > 1 && of_machine_.contains("chip");
  scope_.params = of_machine_;
  scope_.define_params(declared, given);
  params_ = scope_.params;
  // A trace that has a parameter of this name gives it a meaning of its own.
  if (!params_.contains("iterations")) {
    if (const auto iterations = given.count("iterations", 1, most_iterations)) {
      iterations_ = *iterations;
      params_["iterations"] = static_cast<long double>(iterations_);
    }
  }
  given.check_all_known();
  need_.iterations = iterations_;
  is_held_whole_ = iterations_ > 1;
  if (const auto tensors = head->find("tensors")) first_tensors_ = read_tensors(*tensors);
  if (!is_streamed) loops_.push_back({head->at("ops"), 1, "", 0, 1});
}

WorkloadInfo TraceReader::info() const {
  ParamValues params = params_;
  for (const auto& [name, value] : of_machine_) params.erase(name);
  return {name_, params, file_.sha256(), iterations_};
}

std::optional<Statement> TraceReader::next() {
  if (first_tensors_) return *std::exchange(first_tensors_, std::nullopt);
  for (std::uint64_t idle = 0;; ++idle) {
    const double start = progress_;
    std::optional<Node> node = next_in_loops();
    if (!node) {
      node = next_line();
      progress_ = file_.fraction_read();
      if (!node) {
        groups_.check_at_end();
        return std::nullopt;
      }
    }
    if (const auto tensors = node->find("tensors")) {
      node->allow_only({"tensors"});
      return read_tensors(*tensors);
    }
    if (idle == most_idle_entries) {
      node->fail(fmt::format(
          "{} repeats and calls in a row have given no operation, which is the limit", idle));
    }
    if (node->find("call")) {
      enter_call(*node, start);
    } else if (boost::iequals(scope_.text(node->at("op")), "repeat")) {
      enter_repeat(*node, start);
    } else {
      return operation_of(*node);
    }
  }
}

std::optional<Node> TraceReader::next_line() {
  while (const auto line = file_.next_line()) {
    if (!line->starts_with('{') && trimmed(without_comment(*line)).empty()) continue;
    std::string where = file_.where();
    JsonPtr document = parse_json(*line, where);
    return Node(std::move(document), std::move(where));
  }
  return std::nullopt;
}

Declarations TraceReader::read_tensors(const Node& tensors) {
  Declarations declared;
  for (const Node& node : tensors.members()) {
    Tensor& tensor = *declared.emplace_back(read_tensor(node, scope_, folder_));
    if (tensor.values && tensor.values->kind != Values::Kind::listed &&
        !node.at("values").find("seed")) {
      Values values = *tensor.values;
      values.seed = next_default_seed(seeded_tensors_);
      tensor.values = std::make_shared<Values>(std::move(values));
    }
    scope_.declare(node, declared.back());
    is_held_whole_ = is_held_whole_ || tensor.is_automatic() || tensor.is_short_lived;
    need_.count(tensor, times_to_count());
    check_memory(node);
  }
  groups_.check(declared);
  return declared;
}

Operation TraceReader::operation_of(const Node& node) {
  Operation op = read_operation(node, scope_, labels);
  if (op.is_access() && !node.find("seed") &&
      op.get<Accesses>().draws_places_in(op.accessed().bytes())) {
    op.edit<Accesses>().seed = next_default_seed(seeded_accesses_);
  }
  if ((op.is(ops::send) || op.is(ops::receive)) && parallelism.chips > 1 &&
      !parallelism.ranks_differ)
    op.fail("every chip runs the trace, so one would name itself; let it depend on $chip");
  inherit_from_loops(op);
  if (const double times = times_to_count(); times > 0) {
    if (is_held_whole_) need_.operations += times;
    if (op.origin.part_of.empty() && !op.origin.joins_last_row && op.origin.piece.number == 0 &&
        !groups_.is_open())
      need_.rows += times;
    check_memory(node);
  }
  groups_.apply(op);
  op.label_by_names(labels);
  return op;
}

void TraceReader::enter_repeat(const Node& node, double start) {
  node.allow_only(
      {"op", "count", "index", "ops", "name", "part_of", "stream", "after", "not_before"});
  Loop loop{node.at("ops"), scope_.count(node.at("count"), 0, most_rounds), "", start,
            progress_ - start};
  loop.varies = may_depend_on_index(node.at("count"));
  if (const std::optional<Node> index = node.find("index")) {
    loop.index = trimmed(index->text());
    check_param_name(*index, loop.index);
    if (of_machine_.erase(loop.index) != 0) {
      params_.erase(loop.index);
      scope_.params.erase(loop.index);
    }
    if (scope_.params.contains(loop.index)) index->expected("a name that no parameter has yet");
  }
  loop.inherited = read_order(node, scope_, labels);
  const auto entries = static_cast<double>(loop.ops.size());
  if (loop.rounds != 0 && entries != 0) enter(node, std::move(loop), entries);
}

void TraceReader::enter_call(const Node& node, double start) {
  node.allow_only({"call", "with", "name", "part_of", "stream", "after", "not_before"});
  const Node name = node.at("call");
  const Node& macro = macros_.named(name, scope_.text(name));
  if (auto first = std::ranges::find(loops_, macro.key(), &Loop::macro); first != loops_.end()) {
    std::string chain;
    for (; first != loops_.end(); ++first) {
      if (!first->macro.empty()) chain += first->macro + " -> ";
    }
    name.fail(fmt::format("'{0}' may not call itself: {1}{0}", macro.key(), chain));
  }
  Loop loop{macro.at("ops"), 1, "", start, progress_ - start};
  loop.varies = may_depend_on_index(name);
  loop.inherited = read_order(node, scope_, labels);
  ParamValues inner = scope_.params_of_call(node, macro.find("params"), params_);
  if (loop.ops.size() == 0) return;
  loop.macro = macro.key();
  loop.callers_params = std::exchange(scope_.params, std::move(inner));
  enter(node, std::move(loop), macros_.entries_of(macro));
}

void TraceReader::enter(const Node& node, Loop loop, double entries) {
  if (loops_.size() > deepest_unrolling) {
    node.fail(
        fmt::format("repeats and calls are nested deeper than the limit of {}", deepest_unrolling));
  }
  entries *= static_cast<double>(loop.rounds);
  for (const Loop& outer : loops_) entries *= static_cast<double>(outer.rounds);
  if (entries > most_entries) {
    node.fail(fmt::format(
        "with the repeats around it, this unrolls to {:.3g} entries; the limit is {:.3g}", entries,
        most_entries));
  }
  progress_ = loop.start;
  loops_.push_back(std::move(loop));
}

void TraceReader::inherit_from_loops(Operation& op) const {
  for (const Loop& loop : std::views::reverse(loops_)) {
    const Ordering& outer = loop.inherited.order;
    if (op.origin.part_of.empty()) op.origin.part_of = loop.inherited.origin.part_of;
    if (!op.order.stream) op.order.stream = outer.stream;
    if (outer.not_before && op.order.not_before &&
        outer.not_before->index() != op.order.not_before->index()) {
      op.fail(
          "not_before: give it here and on the repeat or call around it both in cycles, or both as "
          "times");
    }
    op.order.not_before = std::max(op.order.not_before, outer.not_before);
    op.order.after.insert(op.order.after.end(), outer.after.begin(), outer.after.end());
    op.order.labels.insert(op.order.labels.end(), outer.labels.begin(), outer.labels.end());
  }
}

bool TraceReader::may_depend_on_index(const Node& node) const {
  if (!node.is_text() || node.text().find('$') == std::string::npos) return false;
  // A call can pass an index on under any name.
  bool is_in_call = false;
  for (const Loop& loop : std::views::reverse(loops_)) {
    if (!loop.index.empty() && (is_in_call || node.text().find(loop.index) != std::string::npos))
      return true;
    is_in_call = is_in_call || !loop.macro.empty();
  }
  return false;
}

// The entry that was just read is counted in its first round for all the rounds that are sure to
// follow, so that a trace that is too large is refused at its start.
double TraceReader::times_to_count() const {
  double times = 1;
  for (const Loop& loop : std::views::reverse(loops_)) {
    if (loop.round != 0) return 0;
    times *= static_cast<double>(loop.rounds);
    if (loop.varies) break;
  }
  return times;
}

void TraceReader::check_memory(const Node& node) const {
  if (const auto shortage = need_.shortage("shorten the trace, or lower a repeat's 'count'"))
    node.fail(*shortage);
}

std::optional<Node> TraceReader::next_in_loops() {
  while (!loops_.empty()) {
    Loop& loop = loops_.back();
    if (loop.position == loop.ops.size()) {
      loop.position = 0;
      ++loop.round;
    }
    if (loop.round == loop.rounds) {
      scope_.params.erase(loop.index);
      if (!loop.macro.empty()) scope_.params = std::move(loop.callers_params);
      loops_.pop_back();
      continue;
    }
    if (!loop.index.empty()) scope_.params[loop.index] = static_cast<long double>(loop.round);
    Node node = loop.ops.item(loop.position++);
    progress_ = loop.progress();
    return node;
  }
  return std::nullopt;
}

}  // namespace millrace
