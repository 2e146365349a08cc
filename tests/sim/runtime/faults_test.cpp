#include "models/kit/tlm/target_port.hpp"
#include "sim/compile/compiler.hpp"
#include "sim/io/errors.hpp"
#include "sim/result/audit.hpp"
#include "sim/runtime/simulation.hpp"
#include "tests/sim/support/lab.hpp"
#include "tests/support/testing.hpp"
#include "tests/support/wiring.hpp"

namespace millrace::test {
namespace {

using Catch::Contains;

// Passes transactions on, if `tamper` agrees.
class Saboteur : public sc_core::sc_module {
 public:
  Saboteur(const sc_core::sc_module_name& name, std::function<bool(Payload&)> tamper)
      : sc_module(name),
        in("in", {[this, tamper = std::move(tamper)](Payload& payload, Time) {
             if (tamper(payload)) out.send(payload);
             return true;
           }}),
        out("out", {[this](Payload& payload) {
              in.respond(payload);
              return true;
            }}) {}

  TargetPort in;
  InitiatorPort out;
};

const std::string load_and_store = trace(
    tensor("a", "8192", "l2") + tensor("b", "8192", "l1:0") + tensor("c", "8192", "l2"),
    R"({"op": "copy", "name": "load", "from": "a", "to": "b"}, {"op": "copy", "name": "store", "from": "b", "to": "c"})");

// With a saboteur before each of L1's ports.
void run_sabotaged(const std::function<bool(Payload&)>& tamper,
                   const std::string& text = load_and_store) {
  std::deque<Saboteur> saboteurs;
  const Config config = load_config("generic");
  const std::unique_ptr<Workload> workload = open({text});
  const Topology topology(config);
  Compiler compiler(config, topology, *workload);
  Simulation simulation(config, topology, compiler, true,
                        [&](InitiatorSocket& from, TargetSocket& to) {
                          if (std::string(to.name()).find(".l1.") == std::string::npos) {
                            from.bind(to);
                            return;
                          }
                          Saboteur& saboteur = saboteurs.emplace_back(fresh_name(), tamper);
                          from.bind(saboteur.in.socket);
                          saboteur.out.socket.bind(to);
                        });
  sc_core::sc_start();
  simulation.take_result();
}

TEST_CASE("faults: a stall says what waits on what") {
  CHECK_THROWS_MATCHES(
      run_sabotaged([](Payload&) { return false; }), SimulationError,
      Catch::Predicate<SimulationError>([](const SimulationError& error) {
        return (Contains(
                    "operation 1 (copy 'load') on core0.dma waits for the answers to 2 requests") &&
                Contains("operation 2 (copy 'store') on core0.dma waits for it"))
            .match(error.what());
      }));
}

TEST_CASE("faults: one core's stall is found though the others end") {
  const std::string loads =
      trace(tensor("a", "4096", "l2") + tensor("b", "4096", "l1:0") + tensor("c", "64", "l1:3"), R"(
      {"op": "copy", "from": "a[:64]", "to": "c"},
      {"op": "repeat", "count": 100, "ops": [{"op": "copy", "from": "a", "to": "b"}]})");
  CHECK_THROWS_WITH(
      run_sabotaged([](Payload& payload) { return payload.get_data_length() != 64; }, loads),
      Contains("1 tasks unfinished") && Contains("on core3.dma waits"));
}

TEST_CASE("faults: verify catches one flipped bit") {
  CHECK_THROWS_WITH(
      run_sabotaged([](Payload& payload) {
        if (payload.is_write() && payload.get_address() == 4096) payload.get_data_ptr()[77] ^= 1U;
        return true;
      }),
      Contains("operation 1 (copy 'load') on core0.dma left other bytes than the reference"));
}

TEST_CASE("faults: verify catches a read from the wrong address") {
  CHECK_THROWS_WITH(run_sabotaged([](Payload& payload) {
                      if (payload.is_read()) payload.set_address(0);
                      return true;
                    }),
                    Contains("(copy 'store')"));
}

TEST_CASE("faults: the audit catches each broken invariant") {
  const Result sound = run_one({load_and_store});
  const auto audit_after = [&sound](const std::function<void(Result&)>& damage) {
    Result result = sound;
    damage(result);
    audit(result);
  };
  CHECK_NOTHROW(audit(sound));
  CHECK_THROWS_WITH(audit_after([](Result& r) { ++r.memories.back().traffic.reads.issued; }),
                    Contains("l1 completed 2 of 3 requests"));
  CHECK_THROWS_WITH(audit_after([](Result& r) { r.memories.back().traffic.writes.bytes += 1_B; }),
                    Contains("memories served"));
  CHECK_THROWS_WITH(audit_after([](Result& r) { r.requesters[0].index_bytes = 1_B; }),
                    Contains("but wrote"));
  CHECK_THROWS_WITH(audit_after([](Result& r) { r.ops[0].bytes += 1_B; }),
                    Contains("DMA engines moved"));
  CHECK_THROWS_WITH(audit_after([](Result& r) { r.memories.back().peak_gb_s = 1; }),
                    Contains("above its peak"));
  CHECK_THROWS_WITH(audit_after([](Result& r) { r.links.at(1).peak_gb_s = 1; }),
                    Contains("above its peak"));
  CHECK_THROWS_WITH(audit_after([](Result& r) { r.requesters[0].time.idle += 1_ps; }),
                    Contains("was busy"));
  CHECK_THROWS_WITH(audit_after([](Result& r) {
                      const Time too_long = r.time + 1_ps;
                      r.requesters[0].time = {.stalled = too_long, .idle = r.time - too_long};
                    }),
                    Contains("was busy"));
  CHECK_THROWS_WITH(audit_after([](Result& r) { r.ops[0].end += 1_ns; }),
                    Contains("the critical path of copy 'load' has"));
  CHECK_THROWS_WITH(audit_after([](Result& r) { r.ops[1].end += 1_ns; }),
                    Contains("copy 'store' ended at"));
}

const std::string copies_by_a_core = trace(
    tensor("a", "64, 128", "l2") + tensor("b", "128, 64", "l1:0") + tensor("c", "8192", "l2"),
    R"({"op": "copy", "name": "load", "from": "a", "to": "b", "permute": [1, 0], "via": "core:0"},
             {"op": "copy", "name": "store", "from": "b", "to": "c", "via": "core:0"})");

TEST_CASE("faults: verify passes a core's copies, and counts none that converts") {
  const std::vector<Result> results =
      run_all({{.workload = copies_by_a_core, .verify = true},
               {.workload = trace(tensor("a", "512", "l2") + tensor("b", "512", "l1:0", "bf16"),
                                  R"({"op": "copy", "from": "a", "to": "b", "via": "core:0"})"),
                .verify = true}});
  CHECK(*results[0].verified == 16_KiB);
  CHECK(*results[1].verified == 0_B);
}

TEST_CASE("faults: verify catches a core's store to the wrong address") {
  CHECK_THROWS_WITH(
      run_sabotaged(
          [](Payload& payload) {
            if (payload.is_write() && payload.get_address() == 100) payload.set_address(101);
            return true;
          },
          copies_by_a_core),
      Contains("(copy 'load') on core0.accesses left other bytes than the reference"));
}

TEST_CASE("faults: verify catches a core's load from the wrong address") {
  CHECK_THROWS_WITH(
      run_sabotaged(
          [](Payload& payload) {
            if (payload.is_read() && payload.get_address() == 64) payload.set_address(0);
            return true;
          },
          copies_by_a_core),
      Contains("(copy 'store') on core0.accesses left other bytes than the reference"));
}

}  // namespace
}  // namespace millrace::test
