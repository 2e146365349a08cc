#include "sim/frontend/tenant_set.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string.hpp>
#include <boost/crc.hpp>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "models/kit/base/random.hpp"
#include "sim/frontend/packet_trace.hpp"
#include "sim/frontend/trace/expression.hpp"
#include "sim/frontend/trace/scope.hpp"
#include "sim/frontend/trace/trace_reader.hpp"
#include "sim/io/errors.hpp"
#include "sim/io/files/catalog.hpp"
#include "sim/io/json/json_text.hpp"
#include "sim/io/quantity.hpp"
#include "sim/io/sha256.hpp"

namespace millrace {
namespace {

// Reads one entry of `tenants`. The command line's NAME.KEY=VALUE replaces its KEY.
class TenantReader {
 public:
  TenantReader(Node entry, const Scope& scope, GivenParams& given, std::string file)
      : entry_(std::move(entry)), scope_(scope), given_(given), file_(std::move(file)) {}

  // `params` are those of the command line for its workload.
  Tenant read(const std::vector<std::string>& params, const TenantSet::Opener& open);

 private:
  std::optional<Node> find(const std::string& key);
  std::optional<AllotmentRequest::Numbers> numbers(const std::string& key);
  AllotmentRequest::Share share(const Node& node) const;
  AllotmentRequest request();
  Bandwidth cap(const std::string& key);
  std::vector<std::string> workload_params(const std::optional<Node>& requests,
                                           const std::vector<std::string>& settings) const;
  std::unique_ptr<Workload> open_workload(const std::vector<std::string>& params,
                                          const TenantSet::Opener& open);
  std::vector<Time> arrivals(std::uint64_t count);

  Node entry_;
  const Scope& scope_;
  GivenParams& given_;
  std::string file_;
};

std::optional<Node> TenantReader::find(const std::string& key) {
  const std::optional<Node> given = given_.find(entry_.key() + "." + key);
  if (!given) return entry_.find(key);
  return given->is_null() ? std::nullopt : given;
}

// Reads a number, a text such as "0-3,6", or a list of those.
std::optional<AllotmentRequest::Numbers> TenantReader::numbers(const std::string& key) {
  constexpr std::uint64_t largest = 65535;
  const std::optional<Node> node = find(key);
  if (!node) return std::nullopt;
  std::set<std::size_t> values;
  for (const Node& item : node->is_list() ? node->items() : std::vector{*node}) {
    if (!item.is_text()) {
      values.insert(whole_number(item, item.number(), 0, largest));
      continue;
    }
    std::vector<std::string> ranges;
    for (const std::string& range :
         boost::split(ranges, scope_.text(item), boost::is_any_of(","))) {
      const std::size_t dash = range.find('-');
      const auto first = parse_number(trimmed(range.substr(0, dash)));
      const auto last = dash == range.npos ? first : parse_number(trimmed(range.substr(dash + 1)));
      if (!first || !last || *first > *last)
        item.expected(R"(numbers and ranges, such as "0-3,6")");
      const std::uint64_t end = whole_number(item, *last, 0, largest) + 1;
      for (std::uint64_t each = whole_number(item, *first, 0, largest); each < end; ++each)
        values.insert(each);
    }
  }
  return {{*node, {values.begin(), values.end()}}};
}

AllotmentRequest::Share TenantReader::share(const Node& node) const {
  using enum AllotmentRequest::Share::Unit;
  const std::string text = node.is_text() ? boost::to_lower_copy(scope_.text(node)) : "";
  for (const auto& [suffix, unit] : {std::pair("%", percent), {"ways", ways}, {"way", ways}}) {
    if (!text.ends_with(suffix)) continue;
    const auto amount = parse_number(trimmed(text.substr(0, text.rfind(suffix))));
    if (!amount || *amount < 0 ||
        (unit == percent ? *amount > 100 : *amount != std::floor(*amount)))
      node.expected(R"(a size, a share up to "100%", or a whole number of ways, as in "4 ways")");
    return {node, unit, static_cast<double>(*amount)};
  }
  return {node, bytes, scope_.size(node).real()};
}

AllotmentRequest TenantReader::request() {
  AllotmentRequest request{entry_.key(), entry_, numbers("cores"), numbers("system_dmas")};
  if (const std::optional<Node> l2 = find("l2")) request.cache_or_l2 = share(*l2);
  if (const std::optional<Node> dram = find("dram")) request.memories.emplace("dram", share(*dram));
  if (const std::optional<Node> memories = find("memories")) {
    for (const Node& memory : memories->members()) {
      if (!memory.is_null() && !request.memories.emplace(memory.key(), share(memory)).second)
        memory.fail("'dram' gives this already");
    }
  }
  return request;
}

Bandwidth TenantReader::cap(const std::string& key) {
  constexpr std::uint64_t least = 1'000'000;
  const std::optional<Node> node = find(key);
  if (!node) return {};
  const auto rate = node->is_text() ? bandwidth_units.parse(scope_.text(*node)) : std::nullopt;
  if (!rate || *rate < least) node->expected(R"(a bandwidth from 1 MB/s on, such as "50 GB/s")");
  return Bandwidth{*rate};
}

std::vector<std::string> TenantReader::workload_params(
    const std::optional<Node>& requests, const std::vector<std::string>& settings) const {
  std::vector<std::string> params;
  const std::optional<Node> own = entry_.find("params");
  for (const Node& param : own ? own->members() : std::vector<Node>{}) {
    if (param.is_null()) continue;
    std::string value = json_text(param.json());
    if (param.is_text() && param.text().find('$') != std::string::npos) {
      try {
        value = to_text(ParamValue(evaluate(param.text(), scope_.params)));
      } catch (const ExpressionError&) {
        value = scope_.text(param);
      }
    }
    params.push_back(param.key() + "=" + value);
  }
  if (requests)
    params.push_back(fmt::format("iterations={}", scope_.count(*requests, 1, most_iterations)));
  for (const std::string& setting : settings) {
    const std::size_t equals = setting.find('=');
    const std::string name = trimmed(setting.substr(0, equals));
    const auto sets_it = [&name](const std::string& param) {
      return param.starts_with(name + "=");
    };
    if (equals == std::string::npos || trimmed(setting.substr(equals + 1)) != "null") {
      params.push_back(setting);
    } else if (std::erase_if(params, sets_it) == 0) {
      entry_.fail(fmt::format("its 'params' have no '{}' for null to remove", name));
    }
  }
  return params;
}

std::unique_ptr<Workload> TenantReader::open_workload(const std::vector<std::string>& params,
                                                      const TenantSet::Opener& open) {
  const std::optional<Node> named = find("workload");
  const Node node = named ? *named : entry_.at("workload");
  std::function<std::unique_ptr<Workload>()> make = [file = file_, params, node] {
    return std::make_unique<TraceReader>(TextFile(file, ""), false, params, node);
  };
  if (!node.is_object()) {
    const std::filesystem::path path = workload_catalog.resolve(
        scope_.text(node), node.where(), std::filesystem::path(file_).parent_path());
    make = [open, path, params] { return open(path, params); };
  }
  std::unique_ptr<Workload> workload;
  try {
    workload = make();
  } catch (const InputError& error) {
    // A reader blames the command line for every parameter.
    constexpr std::string_view flag = "--param ";
    const std::string message = error.what();
    if (!message.starts_with(flag)) throw;
    entry_.fail("its workload's parameter " + message.substr(flag.size()));
  }
  if (node.is_object()) workload->open_for = [make](ChipPlace /*place*/) { return make(); };
  if (dynamic_cast<const PacketTrace*>(workload.get()) != nullptr)
    node.fail("a list of packets has no cores, so it cannot be a tenant");
  return workload;
}

std::vector<Time> TenantReader::arrivals(std::uint64_t count) {
  const std::optional<Node> rate = find("rate");
  const std::optional<Node> pattern = find("arrivals");
  const std::optional<Node> seed = find("seed");
  if (!rate) {
    if (pattern) pattern->fail("it needs a 'rate'");
    if (seed) seed->fail("it needs a 'rate'");
    return {};
  }
  const auto per_second = static_cast<double>(scope_.number(*rate));
  if (per_second <= 0) rate->expected("a number of requests a second, above 0");
  if (count < 2) rate->fail("it needs 'requests', at least 2");
  const bool is_poisson = pattern && find_name(*pattern, "kind of arrivals", scope_.text(*pattern),
                                               {"even", "poisson"}) == 1;
  // The name is the default seed, so that the order of the tenants changes nothing.
  boost::crc_32_type name;
  name.process_bytes(entry_.key().data(), entry_.key().size());
  Random random(Random(seed ? scope_.count(*seed, 0) : name.checksum()).at(0));
  std::vector<Time> times;
  for (double gaps = 0; times.size() < count;
       gaps += is_poisson ? -std::log1p(-random.fraction()) : 1) {
    const double time = gaps * picoseconds_per_second / per_second;
    if (time >= longest_run.real()) rate->fail("its requests would arrive for more than 100 days");
    times.emplace_back(std::llround(time));
  }
  return times;
}

Tenant TenantReader::read(const std::vector<std::string>& params, const TenantSet::Opener& open) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '-';
  };
  if (entry_.key().empty() || !std::ranges::all_of(entry_.key(), is_plain))
    entry_.fail("a tenant's name has only letters, digits, _ and -");
  entry_.allow_only({"workload", "params", "cores", "system_dmas", "l2", "dram", "memories",
                     "priority", "weight", "bandwidth", "dram_bandwidth", "requests", "rate",
                     "arrivals", "seed"});
  const std::optional<Node> requests = find("requests");
  const std::vector<std::string> all_params = workload_params(requests, params);

  Tenant tenant{request(), open_workload(all_params, open)};
  const std::uint64_t iterations = tenant.workload->info().iterations;
  if (requests && iterations != scope_.count(*requests, 1))
    requests->fail("they are its workload's `iterations`, which something else sets too");
  if (const std::optional<Node> priority = find("priority"))
    tenant.priority = scope_.count(*priority, 0, Tenant::highest_priority);
  if (const std::optional<Node> weight = find("weight"))
    tenant.weight = scope_.count(*weight, 1, Tenant::largest_weight);
  tenant.cap = cap("bandwidth");
  tenant.dram_cap = cap("dram_bandwidth");
  tenant.arrivals = arrivals(iterations);
  return tenant;
}

// Takes the settings that begin with `prefix` out of the list, and returns them without it.
std::vector<std::string> take_with_prefix(std::vector<std::string>& settings,
                                          const std::string& prefix) {
  std::vector<std::string> taken;
  std::erase_if(settings, [&](const std::string& setting) {
    if (setting.starts_with(prefix)) taken.push_back(setting.substr(prefix.size()));
    return setting.starts_with(prefix);
  });
  return taken;
}

ParamValue value_as_given(const std::string& text) {
  const std::optional<long double> number = parse_number(text);
  return number ? ParamValue(*number) : ParamValue(text);
}

}  // namespace

TenantSet::TenantSet(const TextFile& file, const Node& document,
                     const std::vector<std::string>& params, const Opener& open)
    : file_(file.name()),
      own_info_{.name = std::filesystem::path(file_).stem().string(), .sha256 = file.sha256()} {
  check_version(document);
  document.allow_only({"version", "description", "params", "slowdown", "tenants"});
  const std::vector<Node> entries = document.at("tenants").members();
  if (entries.empty()) document.at("tenants").fail("give at least one tenant");

  std::vector<std::string> own_params = params;
  std::vector<std::vector<std::string>> passed_on;
  for (const Node& entry : entries)
    passed_on.push_back(take_with_prefix(own_params, entry.key() + ".params."));
  GivenParams given(own_params);
  Scope scope;
  scope.define_params(document.find("params"), given);
  for (const std::optional<Node>& node : {document.find("slowdown"), given.find("slowdown")}) {
    if (node) wants_slowdown_ = node->flag();
  }
  for (std::size_t i = 0; i < entries.size(); ++i)
    tenants_.push_back(TenantReader(entries[i], scope, given, file_).read(passed_on[i], open));
  given.check_all_known();

  for (const std::string& setting : params) {
    const std::size_t equals = setting.find('=');
    own_info_.params[trimmed(setting.substr(0, equals))] =
        value_as_given(trimmed(setting.substr(equals + 1)));
  }
  for (const auto& [name, value] : scope.params) own_info_.params[name] = value;
}

std::optional<Statement> TenantSet::next() {
  throw InputError(file_,
                   "it has 'tenants', which only a run takes together; give this command "
                   "the workload of one of them");
}

WorkloadInfo TenantSet::info() const {
  WorkloadInfo all = own_info_;
  Sha256 digest;
  digest.add(all.sha256);
  for (const Tenant& tenant : tenants_) {
    const WorkloadInfo one = tenant.workload->info();
    digest.add(one.sha256);
    for (const std::string& warning : one.warnings)
      all.warnings.push_back(fmt::format("tenant '{}': {}", tenant.name(), warning));
  }
  all.sha256 = digest.hex();
  return all;
}

}  // namespace millrace
