#include "tests/sim/frontend/onnx_census.hpp"
#include "tests/sim/support/lab.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

OnnxFile filtered(const std::string& type, const std::string& input, const std::string& weights,
                  const std::string& attributes = "") {
  return OnnxFile().input("x", input).weights("w", weights).node(type, "x w", "y", attributes);
}

OnnxFile resized(const std::string& input, const std::vector<std::int64_t>& sizes,
                 const std::string& attributes) {
  return OnnxFile(19)
      .input("x", input)
      .integers("sizes", sizes)
      .node("Resize", "x - - sizes", "y", attributes);
}

// The taps of all pools, over all their outputs.
std::uint64_t pooled_taps(const Census& net) {
  std::uint64_t taps = 0;
  for (const Operation& op : net.ops) {
    if (op.op_name() != "avg_pool") continue;
    taps += op.output.elements() * op.get<Window>().kernel[0] * op.get<Window>().kernel[1];
  }
  return taps;
}

std::uint64_t elements_of_result_written(const Census& net) {
  std::uint64_t written = 0;
  for (const Operation& op : net.ops) {
    if (op.output.tensor().role == Role::output) written += op.output.elements();
  }
  return written;
}

TEST_CASE("onnx windows: a transposed convolution uses each tap once for each input at most") {
  // With 2 channels the edges are convolutions of their own, and with 64 columns are added up.
  const int channels = GENERATE(2, 64);
  const int inputs = GENERATE(1, 3, 9);
  const int kernel = GENERATE(1, 4, 5);
  const int stride = GENERATE(1, 2, 3);
  const int dilation = GENERATE(1, 2);
  const int wanted_pad = GENERATE(0, 1);
  const int pad = std::min(wanted_pad, inputs + kernel - 2);  // so that a result is left
  const int extra = stride > 2 ? 1 : 0;
  const int outputs = (inputs - 1) * stride + (kernel - 1) * dilation + 1 + extra - 2 * pad;
  CAPTURE(channels, inputs, kernel, stride, dilation, pad);
  std::uint64_t landing = 0;  // the products that fall within the result
  for (int i = 0; i < inputs * kernel; ++i) {
    const int at = i / kernel * stride + i % kernel * dilation - pad;
    landing += at >= 0 && at < outputs ? 1 : 0;
  }
  const Census net =
      census_of(filtered("ConvTranspose", fmt::format("1 {} {}", channels, inputs),
                         fmt::format("{} 3 {}", channels, kernel),
                         fmt::format("group=2 strides={} dilations={} pads={},{} output_padding={}",
                                     stride, dilation, pad, pad, extra)));
  const std::uint64_t each = 3UL * channels;
  CHECK(net.macs >= each * landing);
  CHECK(net.macs <= each * inputs * kernel);
  CHECK(elements_of_result_written(net) == 6UL * outputs);
}

TEST_CASE("onnx windows: transposed convolutions of images run with those MACs") {
  const std::vector<OnnxFile> files{
      filtered("ConvTranspose", "4 10 1 1", "10 6 4 4"),
      filtered("ConvTranspose", "1 4 12 12", "4 6 3 3", "strides=2,2"),
      filtered("ConvTranspose", "1 96 3 3", "96 6 5 5", "strides=2,2")};
  CHECK(steps(files[0]) == "conv copy");
  CHECK(weights_read(census_of(files[0])) == 10UL * 6 * 16 * 4);
  CHECK(census_of(files[1]).elements(Role::weights) == 4UL * 6 * 9);
  CHECK(weights_read(census_of(files[2])) == 96UL * 6 * 25 * 4);
  std::vector<Experiment> experiments;
  for (const OnnxFile& file : files)
    experiments.push_back({.workload = file.save(), .verify = true});
  const std::vector<Result> results = run_all(experiments);
  CHECK(results[0].macs == 4UL * 10 * 6 * 16);
  CHECK(results[1].macs == 12UL * 12 * 4 * 6 * 9);
  CHECK(results[2].macs == 3UL * 3 * 96 * 6 * 25);
}

TEST_CASE("onnx windows: a 3-D convolution runs where its windows do not overlap in depth") {
  const Census patches = census_of(filtered("Conv", "5 3 2 4 4", "7 3 2 4 4", "strides=2,4,4"));
  CHECK(steps(patches) == "matmul");
  CHECK(patches.macs == 5UL * 7 * 96);
  // The seventh frame is left over.
  const Census video = census_of(filtered("Conv", "2 3 7 8 12", "7 3 2 4 4", "strides=2,4,4"));
  CHECK(video.elements(Role::output) == 2UL * 7 * 3 * 2 * 3);
  CHECK(video.macs == video.elements(Role::output) * 96);
  const Census frames =
      census_of(filtered("Conv", "1 4 6 8 8", "6 2 1 3 3", "group=2 pads=0,1,1,0,1,1"));
  CHECK(steps(frames) == "conv");
  CHECK(frames.macs == 6UL * 8 * 8 * 6 * 2 * 9);
  CHECK_THROWS_WITH(census_of(filtered("Conv", "1 3 6 8 8", "7 3 3 3 3")),
                    Catch::Contains("neither overlap"));
}

TEST_CASE("onnx windows: Resize interpolates any axes, where they lie") {
  for (const Census& net : {census_of(resized("1 5 6 6", {1, 5, 12, 12}, "mode=linear")),
                            census_of(resized("1 6 6 5", {1, 12, 12, 5}, "mode=linear"))}) {
    CHECK(steps(net) == "broadcast avg_pool");
    CHECK(pooled_taps(net) == 12UL * 12 * 5 * 2 * 2);
  }
  CHECK(pooled_taps(census_of(resized("6 5", {12, 5}, "mode=cubic"))) == 12UL * 5 * 4);
  const Census volume = census_of(resized("1 2 3 3 3", {1, 2, 6, 6, 6}, "mode=linear"));
  CHECK(pooled_taps(volume) == 2UL * 216 * (4 + 2));
  CHECK_THROWS_WITH(census_of(resized("6 5", {12, 5}, "mode=lanczos")),
                    Catch::Contains("'mode' is 'lanczos'"));
}

TEST_CASE("onnx windows: Resize reads what its kernel meets") {
  const auto shrunk = [](const std::string& attributes) {
    return census_of(resized("1 3 64 64", {1, 3, 8, 8}, attributes));
  };
  const Census plain = shrunk("mode=linear");
  CHECK(pooled_taps(plain) == 3UL * 8 * 8 * 2 * 2);
  CHECK(plain.ops.at(0).inputs[0].elements() == 3UL * 16 * 64);
  // Shrinking by 8 stretches 2 taps to 16, first down the columns and then along the rows.
  const Census smooth = shrunk("mode=linear antialias=1");
  CHECK(pooled_taps(smooth) == 3UL * (8 * 64 + 8 * 8) * 16);
  CHECK(smooth.ops.at(0).inputs[0].elements() == 3UL * 64 * 64);
  CHECK(pooled_taps(shrunk("mode=cubic antialias=1")) == 2 * pooled_taps(smooth));
  CHECK(pooled_taps(census_of(resized("4 4", {8, 8}, "mode=linear antialias=1"))) == 8UL * 8 * 4);

  const Census cropped =
      census_of(OnnxFile(19)
                    .input("x", "9 4")
                    .floats("roi", {0, 0, 0.5, 1})
                    .integers("sizes", {3, 4})
                    .node("Resize", "x roi - sizes", "y",
                          "mode=linear coordinate_transformation_mode=tf_crop_and_resize"));
  CHECK(cropped.ops.at(0).inputs[0].elements() == 5UL * 4);
}

}  // namespace
}  // namespace millrace::test
