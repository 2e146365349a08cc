#include <map>

#include "tests/sim/frontend/census.hpp"
#include "tests/sim/support/lab.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

// Folding a batch norm leaves one of its two parameters for each channel.
std::uint64_t unfolded_parameters(const Census& network) {
  std::uint64_t count = network.elements(Role::weights);
  for (const Operation& op : network.ops) {
    if (op.is(ops::conv)) count += op.output.shape().back();
  }
  return count;
}

// The figures of torchvision's models, and of Ultralytics' with batch norm folded.
TEST_CASE("shipped networks: parameters and MACs are the published ones") {
  CHECK(unfolded_parameters(Census("resnet18")) == 11'689'512);
  CHECK(unfolded_parameters(Census("resnet50")) == 25'557'032);
  CHECK(Census("resnet50").bytes(Role::input) == 3ULL * 224 * 224);
  CHECK(unfolded_parameters(Census("mobilenetv2")) == 3'504'872);
  CHECK(Census("mobilenetv2", {"batch=2"}).macs == 2 * 300'774'272ULL);
  const Census yolo("yolov8s");
  CHECK(yolo.elements(Role::weights) == 11'156'544);
  CHECK(2 * static_cast<double>(yolo.macs) == Approx(28.6e9).margin(0.05e9));
  CHECK(yolo.elements(Role::output) == 84ULL * 8400);
}

TEST_CASE("shipped networks: each activation is written once, and each tensor is used") {
  for (const char* name : {"resnet18", "resnet50", "mobilenetv2", "yolov8s"}) {
    const Census network(name);
    std::map<const Tensor*, std::uint64_t> written;
    std::map<const Tensor*, std::uint64_t> read;
    for (const Operation& op : network.ops) {
      op.for_each_read([&](const View& view) { read[&view.tensor().root()] += view.elements(); });
      written[&op.output.tensor().root()] += op.output.elements();
    }
    for (const auto& tensor : network.tensors) {
      INFO(name << ": " << tensor->name);
      const bool is_result = tensor->role == Role::temporary || tensor->role == Role::output;
      CHECK(written[tensor.get()] == (is_result ? elements_of(tensor->shape) : 0));
      CHECK(read[tensor.get()] >= (tensor->role == Role::output ? 0 : elements_of(tensor->shape)));
    }
  }
}

TEST_CASE("shipped networks: MobileNetV2 and a small YOLOv8s run") {
  const std::vector<std::string> small{"size=64", "batch=2", "dtype=i4"};
  const std::vector<Result> results =
      run_all({{"mobilenetv2"}, {.workload = "yolov8s", .params = small}});
  CHECK(results[0].macs == 300'774'272);
  CHECK(results[1].macs == 2 * Census("yolov8s").macs / 100);
}

}  // namespace
}  // namespace millrace::test
