#include "sim/report/result_files.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

#include "sim/io/files/csv.hpp"
#include "sim/io/json/json_text.hpp"
#include "sim/result/verdict_keys.hpp"

namespace millrace {
namespace {

Json result_json(const ParamValue& value) {
  const auto* number = std::get_if<long double>(&value);
  if (number == nullptr) return std::get<std::string>(value);
  if (*number == std::floor(*number) && std::abs(*number) < 0x1p63L)
    return static_cast<std::int64_t>(*number);
  return static_cast<double>(*number);
}

Json result_json(const WorkloadInfo& workload) {
  Json params = Json::object();
  for (const auto& [name, value] : workload.params) params[name] = result_json(value);
  return {{"name", workload.name}, {"params", params}, {"sha256", workload.sha256}};
}

Json latency_of(const FlowResult& flow) {
  return {{"mean", flow.mean_ns},
          {"p50", to_ns(flow.p50)},
          {"p99", to_ns(flow.p99)},
          {"max", to_ns(flow.max)}};
}

// `figures` go between the bytes and the latencies.
Json result_json(const TrafficResult& traffic, const Json& figures) {
  Json json{{"read_bytes", traffic.reads.bytes.count()},
            {"write_bytes", traffic.writes.bytes.count()}};
  json.update(figures);
  json.update({{"read_latency_ns", latency_of(traffic.reads)},
               {"write_latency_ns", latency_of(traffic.writes)},
               {"read_requests", traffic.reads.completed},
               {"write_requests", traffic.writes.completed}});
  return json;
}

Json with_counters(Json json, const Counters& counters) {
  for (const Counter& counter : counters) {
    std::visit([&](auto value) { json[counter.name] = value; }, counter.value);
  }
  return json;
}

Json result_json(const MemoryResult& memory, Time time) {
  Json json = with_counters(
      result_json(memory.traffic, {{"bandwidth_gb_s", gb_per_s(memory.data_path_bytes, time)},
                                   {"peak_gb_s", memory.peak_gb_s}}),
      memory.counters);
  for (const Counters& channel : memory.channels) {
    json["channels"].push_back(with_counters(Json::object(), channel));
  }
  return json;
}

Json result_json(const LinkResult& link, Time time) {
  return result_json(link.traffic,
                     {{"read_bandwidth_gb_s", gb_per_s(link.traffic.reads.bytes, time)},
                      {"write_bandwidth_gb_s", gb_per_s(link.traffic.writes.bytes, time)},
                      {"peak_gb_s", link.peak_gb_s}});
}

Json result_json(const RequesterResult& requester, Time time) {
  const Bytes bytes =
      requester.is_dma() ? requester.traffic.writes.bytes : requester.traffic.bytes();
  return with_counters(
      result_json(requester.traffic, {{"bandwidth_gb_s", gb_per_s(bytes, time)},
                                      {"busy_ns", to_ns(requester.time.busy)},
                                      {"stalled_ns", to_ns(requester.time.stalled)},
                                      {"idle_ns", to_ns(requester.time.idle)}}),
      requester.counters);
}

template <class Part>
Json by_name(const std::vector<Part>& parts, Time time) {
  Json json = Json::object();
  for (const Part& part : parts) json[part.name] = result_json(part, time);
  return json;
}

Json result_json(const OperationResult& op, std::size_t id) {
  return {{"id", id},
          {"name", op.name},
          {"op", op.op},
          {"start_ns", to_ns(op.start)},
          {"end_ns", to_ns(op.end)},
          {"macs", op.macs},
          {"compute_cycles", op.compute_cycles.count()},
          {"bytes", op.bytes.count()},
          {"iteration", op.iteration}};
}

Json with_latencies(Json row, const OperationResult& op) {
  if (op.accesses) {
    row["read_latency_ns"] = latency_of(summarise(op.accesses->reads));
    row["write_latency_ns"] = latency_of(summarise(op.accesses->writes));
  }
  return row;
}

std::string operation_text(const Result& result, std::size_t row) {
  const OperationResult& op = result.ops[row];
  std::string text = json_text(with_latencies(result_json(op, row + 1), op));
  return text.insert(text.size() - 1, verdict_members(op));
}

}  // namespace

std::string program_version() {
  return "millrace " MILLRACE_VERSION;
}

Json head_json(const Result& result) {
  Json head{
      {"version", 1},
      {"program", program_version()},
      {"workload", result_json(result.workload)},
      {"config", *result.config},
      {"time_ns", to_ns(result.time)},
      {"cycles", result.cycles.count()},
      {"iterations_per_s", result.iterations.per_second},
      {"iteration_latency_ns",
       {{"first", to_ns(result.iterations.first_latency)},
        {"mean", result.iterations.mean_latency_ns},
        {"max", to_ns(result.iterations.worst_latency)},
        {"device", result.iterations.device_latency_ns}}},
      {"macs", result.macs},
  };
  add_verdict(head, result);
  head.update({
      {"memories", by_name(result.memories, result.time)},
      {"links", by_name(result.links, result.time)},
      {"requesters", by_name(result.requesters, result.time)},
      {"pcie", with_counters({{"to_device_bytes", 0}, {"to_host_bytes", 0}}, result.pcie)},
      {"residency", with_counters(Json::object(), result.residency)},
  });
  return head;
}

Json operation_json(const Result& result, std::size_t row) {
  return Json::parse(operation_text(result, row));
}

void write_json(std::ostream& out, const Result& result) {
  // The rows are streamed, one a line, since there may be millions.
  const std::string text = json_text(head_json(result), 2);
  out << std::string_view(text).substr(0, text.rfind('\n')) << ",\n  \"ops\": [";
  for (std::size_t i = 0; i < result.ops.size(); ++i) {
    out << (i == 0 ? "\n    " : ",\n    ") << operation_text(result, i);
  }
  out << "\n  ]\n}\n";
}

void write_ops_csv(std::ostream& out, const Result& result) {
  const auto columns = [](const OperationResult& op, std::size_t id) {
    Json row = result_json(op, id);
    add_verdict_columns(row, op);
    return row;
  };
  write_csv_header(out, columns({}, 0));
  for (std::size_t i = 0; i < result.ops.size(); ++i)
    write_csv_row(out, columns(result.ops[i], i + 1));
}

}  // namespace millrace
