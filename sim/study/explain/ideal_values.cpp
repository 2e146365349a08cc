#include "sim/study/explain/ideal_values.hpp"

namespace millrace::ideal_values {
namespace {

constexpr const char* fastest_clock = "1000GHz";
constexpr const char* widest_path = "1MiB";
constexpr const char* deepest_queue = "65536";

KeyValues shortest_timings() {
  KeyValues values{{"commands.activate", "1"},
                   {"commands.precharge", "0.5"},
                   {"commands.column", "1"},
                   {"commands.row_bus", "true"},
                   {"commands.clock_sync", "false"}};
  for (const std::string key : {"burst", "CL", "CWL"}) values.push_back({"timing." + key, "1"});
  for (const std::string key :
       {"burst_L", "RCD_RD", "RCD_WR", "RP",    "RP_AB",    "RAS",      "RC",    "RRD_S",
        "RRD_L",   "FAW",    "CCD_S",  "CCD_L", "CCD_S_WR", "CCD_L_WR", "WTR_S", "WTR_L",
        "RTW",     "RTRS",   "WR",     "RTP",   "PPD",      "AAD"}) {
    values.push_back({"timing." + key, "0"});
  }
  return values;
}

}  // namespace

const KeyValues engine{{"clock", fastest_clock}};
const KeyValues core{{"queue", deepest_queue}};

const KeyValues sram{
    {"banks", "4096"}, {"latency", "0"}, {"clock", fastest_clock}, {"queue", deepest_queue}};
const KeyValues cache{{"miss_registers", "1048576"}, {"write_buffers", "1048576"}};

const KeyValues fabric{
    {"width", widest_path}, {"latency", "0"}, {"clock", fastest_clock}, {"queue", deepest_queue}};
const KeyValues engine_ports{{"ports.width", widest_path}};

const KeyValues dma{{"outstanding", deepest_queue}, {"buffer", "0B"},     {"startup", "0"},
                    {"width", widest_path},         {"aligned", "false"}, {"l1_duplex", "true"},
                    {"clock", fastest_clock}};

const KeyValues dram{{"controller.latency", "0"},
                     {"controller.refresh", "off"},
                     {"controller.scheduler", "fr_fcfs"},
                     {"controller.page_policy", "open"},
                     {"controller.port_queue", deepest_queue},
                     {"controller.read_queue", "4096"},
                     {"controller.write_queue", "4096"},
                     {"controller.partial_writes", "masked"},
                     {"controller.partial_writes_block", "false"},
                     {"controller.min_access", "0B"}};
const KeyValues dram_timings = shortest_timings();

const KeyValues pcie{{"lanes", "16"},
                     {"generation", "6"},
                     {"tags", "16384"},
                     {"max_payload", "4KiB"},
                     {"max_read_request", "4KiB"},
                     {"completion_split", "max_payload"},
                     {"ecrc", "false"},
                     {"latency", "0"},
                     {"read_interval", "0"},
                     {"write_interval", "0"},
                     {"credits.posted_headers", "0"},
                     {"credits.posted_data", "0"},
                     {"credits.non_posted_headers", "0"},
                     {"credits.completion_headers", "0"},
                     {"credits.completion_data", "0"}};

const KeyValues host{
    {"latency", "0"}, {"bandwidth", "1000TB/s"}, {"launch", "0"},         {"notice", "0"},
    {"call", "0"},    {"call_start", "0"},       {"queue", deepest_queue}};

}  // namespace millrace::ideal_values
