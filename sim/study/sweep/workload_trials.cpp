#include "sim/study/sweep/workload_trials.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sim/compile/made_names.hpp"
#include "sim/compile/memory/placement.hpp"
#include "sim/compile/options.hpp"
#include "sim/frontend/address_trace/address_trace.hpp"
#include "sim/frontend/open_workload.hpp"
#include "sim/frontend/packet_trace.hpp"
#include "sim/frontend/tenant_set.hpp"
#include "sim/io/errors.hpp"
#include "sim/io/quantity.hpp"

namespace millrace {
namespace {

// These bound the check's cost. Beyond them, a typo is found only when its point runs.
constexpr std::size_t most_statements = 100'000;
constexpr std::size_t most_names = 20'000;
constexpr std::size_t most_effort = 1'000'000;
constexpr std::size_t effort_of_opening = 1'000;

std::vector<std::string> words_of(const Job& job, const Config& config) {
  std::vector<std::string> words;
  for (const std::string& param : job.params) {
    if (!parse_number(param.substr(param.find('=') + 1))) words.push_back("params." + param);
  }
  for (const auto& choices : config.compile.ops) words.push_back("compile.ops." + choices.pattern);
  return words;
}

void check_memories(const Tensor& tensor, const MemoryMap& memories) {
  if (!tensor.base && !tensor.is_automatic()) declared_memory(memories, tensor);
  if (!tensor.mirror.empty()) find_memory(memories, tensor.mirror, tensor.where + ".mirror");
}

}  // namespace

void WorkloadTrials::add(std::size_t point, const Job& job, const Config& config) {
  std::vector<std::string> words = words_of(job, config);
  std::erase_if(words, [this](const std::string& word) { return valid_words_.contains(word); });
  if (words.empty() && !collects_names_) return;
  const std::string trial_key = fmt::format(
      "{}\n{}\n{}\n{}\n{}", job.workload, fmt::join(job.params, "\n"), fmt::join(words, "\n"),
      fmt::join(MemoryMap(config).names(), " "), fmt::join(config.engine_names(), " "));
  if (!tried_.insert(trial_key).second) return;
  try {
    effort_ += effort_of_opening;
    if (effort_ < most_effort) {
      read_through(job, config);
    } else {
      collects_names_ = false;
    }
    valid_words_.insert(words.begin(), words.end());
  } catch (const InputError& error) {
    collects_names_ = false;
    for (const std::string& word : words) failed_words_.emplace(word, Failure{point, error.what()});
  }
}

void WorkloadTrials::read_through(const Job& job, const Config& config) {
  const std::unique_ptr<Workload> workload =
      open_workload(job.workload, job.params, {0, config.chips});
  if (dynamic_cast<const AddressTrace*>(workload.get()) != nullptr ||
      dynamic_cast<const PacketTrace*>(workload.get()) != nullptr)
    return;
  if (dynamic_cast<const TenantSet*>(workload.get()) != nullptr) {
    collects_names_ = false;
    return;
  }
  const MemoryMap memories(config);

  const std::vector<std::string> engines = config.engine_names();
  OperationOptions options(config);
  bool is_compiled = workload->compiled != nullptr;
  const auto note = [this](std::string_view name) {
    if (collects_names_ && !name.empty()) row_names_.emplace(name);
    if (row_names_.size() > most_names) collects_names_ = false;
  };
  for (std::size_t count = 0; count < most_statements; ++count, ++effort_) {
    const std::optional<Statement> statement = workload->next();
    if (!statement) {
      if (!is_compiled) options.check_all_used();
      return;
    }
    if (const auto* op = std::get_if<Operation>(&*statement)) {
      is_compiled = is_compiled || op->is(ops::begin);
      if (op->needs_a_unit()) options.of(*op);
      if (!op->directives.engine.empty() &&
          std::ranges::count(engines, op->directives.engine) == 0) {
        op->fail(unknown_name("engine", op->directives.engine, engines));
      }
      note(op->origin.name);
      note(op->origin.part_of);
      note(op->op_name());
      continue;
    }
    for (const std::shared_ptr<Tensor>& tensor : std::get<Declarations>(*statement)) {
      check_memories(*tensor, memories);
      if (tensor->role == Role::input || tensor->role == Role::output) note(transfer_name(*tensor));
    }
  }
  collects_names_ = false;
}

std::optional<WorkloadTrials::Failure> WorkloadTrials::first_failure() const {
  std::optional<Failure> first;
  for (const auto& [word, failure] : failed_words_) {
    if (!valid_words_.contains(word) && (!first || failure.point < first->point)) first = failure;
  }
  return first;
}

std::optional<std::set<std::string>> WorkloadTrials::row_names() const {
  if (!collects_names_) return std::nullopt;
  std::set<std::string> names = row_names_;
  names.insert({host_call_name, resident_weights_name});
  return names;
}

}  // namespace millrace
