#pragma once

#include "models/kit/base/parameters.hpp"

namespace millrace {

// Restricts the work that an engine may be given. Empty `ops` and `kernels` allow all that its kind
// can do.
struct EngineRules {
  static constexpr std::uint64_t unlimited = 65536;

  std::vector<std::string> ops;
  std::vector<std::string> kernels;
  std::uint64_t stride = unlimited;
  std::uint64_t dilation = unlimited;
  bool variable_weights = true;
  bool split_depth = true;
  std::vector<std::string> steps;

  Parameters parameters() {
    return {
        {"accepts.ops", param::Names{&ops},
         "The operations that it takes; none means all that its kind can do. A convolution is a "
         "`conv`, a `grouped_conv` or a `depthwise_conv`.",
         no_role},
        {"accepts.kernels", param::Names{&kernels},
         "The kernels of the convolutions and pools that it takes, such as `3x3`; none means all.",
         no_role},
        {"accepts.stride", param::Count{&stride, 1, unlimited}, "The largest that it takes.",
         no_role},
        {"accepts.dilation", param::Count{&dilation, 1, unlimited}, "The largest that it takes.",
         no_role},
        {"accepts.variable_weights", param::Flag{&variable_weights},
         "Whether it takes a product whose second operand does not have the role `weights`. A "
         "convolution's weights need no role if they name their memory.",
         no_role},
        {"accepts.split_depth", param::Flag{&split_depth},
         "Whether the compiler may give it a part of a reduction.", no_role},
        {"accepts.steps", param::Names{&steps},
         "The steps of a product's `then` that its output stage does at no cost: in this order, "
         "and with at most one operand for each channel. The rest need a vector engine.",
         no_role},
    };
  }
};

}  // namespace millrace
