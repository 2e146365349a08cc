#include "tests/sim/compile/compiled.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

using Catch::Contains;

std::string dma_for(const std::string& from, const std::string& to,
                    const std::vector<std::string>& settings = {}, const std::string& more = "") {
  const Compiled compiled({trace(tensor("a", "64", from) + tensor("b", "64", to),
                                 R"({"op": "copy", "from": "a", "to": "b")" + more + "}"),
                           settings});
  return compiled.tasks.at(0).unit.name(compiled.config);
}

TEST_CASE("routing: a copy goes to the engine that stands at its memories") {
  CHECK(dma_for("host", "dram") == "pcie.dma");
  CHECK(dma_for("dram", "l2") == "system0.dma");
  CHECK(dma_for("l1:2", "dram") == "core2.dma");
  CHECK(dma_for("dram", "l2", {"dma.system.count=0"}) == "core0.dma");
  CHECK(dma_for("dram", "dram", {}, R"(, "via": "pcie")") == "pcie.dma");
  CHECK(dma_for("dram", "l2", {}, R"(, "core": 3)") == "core3.dma");
  CHECK(dma_for("l1:0", "l1:1", {"cores.reaches_other_l1=true"}) == "core1.dma");
  CHECK(dma_for("host", "l1:1", {R"(host.reaches=["l1"])"}) == "pcie.dma");
}

TEST_CASE("routing: a refusal names the route that works") {
  CHECK_THROWS_WITH(dma_for("host", "l1:1"),
                    Contains("the host cannot address l1:1; copy along host -> dram -> l1:1"));
  CHECK_THROWS_WITH(dma_for("l2", "host"), Contains("copy along l2 -> dram -> host"));
  CHECK_THROWS_WITH(dma_for("l1:0", "l1:1"),
                    Contains("core 1 cannot address l1:0; copy along l1:0 -> l2 -> l1:1"));
  CHECK_THROWS_WITH(dma_for("l1:0", "l1:1", {"l2=null"}), Contains("l1:0 -> dram -> l1:1"));
  CHECK_THROWS_WITH(dma_for("host", "dram", {"host.reaches=[]"}), Contains("no chain of copies"));
  CHECK_THROWS_WITH(dma_for("dram", "l1:0", {}, R"(, "via": "system0")"),
                    Contains("system0.dma cannot address l1:0"));
  CHECK_THROWS_WITH(dma_for("dram", "l1:0", {}, R"(, "via": "core:1")"),
                    Contains("core 1 cannot address l1:0"));
  CHECK_THROWS_WITH(Compiled({trace(tensor("a", "64", "host") + tensor("b", "64", "l2"),
                                    R"({"op": "relu", "inputs": ["a"], "to": "b"})")}),
                    Contains("cannot address host; copy along host -> dram -> l1:0"));
}

TEST_CASE("placement: tensors are aligned and go around pinned ones") {
  const Compiled compiled({trace(
      tensor("a", "100", "dram") + tensor("b", "100", "dram") +
          tensor("pinned", "100", "dram", "i8", R"("address": "0x1010")"),
      R"({"op": "copy", "from": "a", "to": "b"}, {"op": "copy", "from": "pinned", "to": "a"})")});
  CHECK(compiled.offset_of(compiled.tasks[0].action.inputs[0]) == 0);
  CHECK(compiled.offset_of(compiled.tasks[0].action.output) == 0x2000);
  CHECK(compiled.offset_of(compiled.tasks[1].action.inputs[0]) == 0x1010);
}

TEST_CASE("placement: what does not fit is refused with the amount") {
  const auto declare = [](const std::string& tensors,
                          const std::vector<std::string>& settings = {}) {
    return Compiled({trace(tensors, ""), settings}).tasks.size();
  };
  CHECK(declare(tensor("a", "512, 1024", "l1:0") + tensor("b", "512, 1024", "l1:0")) == 0);
  CHECK_THROWS_WITH(declare(tensor("a", "1025, 1024", "l1:0")),
                    Contains("tensors.a: 'a' (1025 KiB) does not fit in l1:0"));
  CHECK_THROWS_WITH(declare(tensor("a", "64", "l2", "i8", R"("address": "16 MiB")")),
                    Contains("end 64 B beyond"));
  CHECK_THROWS_WITH(declare(tensor("a", "64", "l2"), {"l2=null"}), Contains("unknown memory 'l2'"));
  CHECK_THROWS_WITH(declare(tensor("a", "64", "l1:4")), Contains("unknown memory 'l1:4'"));
}

}  // namespace
}  // namespace millrace::test
