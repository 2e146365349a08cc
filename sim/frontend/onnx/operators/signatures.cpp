#include "sim/frontend/onnx/operators/signatures.hpp"

#include <algorithm>
#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>

#include "sim/frontend/onnx/operators/operators.hpp"

namespace millrace::onnx {
namespace {

// Each list has spaces between its names.
struct Signature {
  std::string types;
  std::size_t inputs = 1;
  std::string read;      // The lowering reads these attributes.
  std::string harmless;  // These attributes change only the values of the result.
};

constexpr std::size_t any_number = SIZE_MAX;

std::vector<Signature> standard_signatures() {
  const std::string window = "auto_pad dilations kernel_shape pads strides ";
  const std::string recurrent = "activations clip direction hidden_size layout ";
  const std::string projecting =
      "do_rotary num_heads past_present_share_buffer qkv_hidden_sizes unidirectional";
  return {
      {"Conv", 3, window + "group"},
      {"ConvTranspose", 3, window + "group output_padding output_shape"},
      {"MaxPool", 1, window + "ceil_mode", "storage_order"},
      {"AveragePool", 1, window + "ceil_mode", "count_include_pad"},
      {"Gemm", 3, "alpha beta transA transB"},
      {"Einsum", any_number, "equation"},
      {"Attention", 7, "is_causal kv_num_heads q_num_heads qk_matmul_output_mode softcap",
       "scale softmax_precision"},
      {"RotaryEmbedding", 4, "num_heads rotary_embedding_dim", "interleaved"},
      {"RNN", 6, recurrent, "activation_alpha activation_beta"},
      {"GRU", 6, recurrent + "linear_before_reset", "activation_alpha activation_beta"},
      {"LSTM", 8, recurrent + "input_forget", "activation_alpha activation_beta"},

      {"BatchNormalization", 5, "training_mode", "epsilon momentum spatial"},
      {"LayerNormalization", 3, "axis", "epsilon stash_type"},
      {"RMSNormalization SimplifiedLayerNormalization", 2, "axis", "epsilon stash_type"},
      {"InstanceNormalization", 3, "", "epsilon"},
      {"GroupNormalization", 3, "num_groups", "epsilon stash_type"},
      {"LpNormalization", 1, "axis", "p"},
      // A running sum costs the same for any size.
      {"LRN", 1, "", "alpha beta bias size"},
      {"Softmax LogSoftmax", 1, "axis"},
      {"SoftmaxCrossEntropyLoss", 3, "ignore_index reduction"},

      {"Add Sub Mul Pow PRelu MatMul Equal Less LessOrEqual Greater GreaterOrEqual And Or Xor "
       "BitwiseAnd BitwiseOr BitwiseXor Expand Tile SequenceAt BiasGelu FastGelu",
       2},
      // Deeploy leaves the constants of its integer forms on Div and HardSwish.
      {"Div", 2, "", "Delta eps eta"},
      {"HardSwish", 1, "", "one_over_six six three"},
      {"Sum Mean Max Min SequenceConstruct", any_number},
      {"Where", 3},
      {"LeakyRelu ThresholdedRelu Elu Celu QuickGelu", 1, "", "alpha"},
      {"Selu", 1, "", "alpha gamma"},
      {"HardSigmoid", 1, "", "alpha beta"},
      {"Swish", 1, "alpha"},
      {"Gelu", 1, "", "approximate"},
      {"Clip", 3, "max min"},
      {"Mod", 2, "fmod"},
      {"BitShift", 2, "", "direction"},
      {"IsInf", 1, "", "detect_negative detect_positive"},
      {"Trilu", 2, "upper"},
      {"Cast", 1, "to", "round_mode saturate"},
      {"CastLike", 2, "", "round_mode saturate"},

      {"ReduceSum ReduceProd ReduceMean ReduceMax ReduceMin ReduceL1 ReduceL2 ReduceSumSquare "
       "ReduceLogSum ReduceLogSumExp",
       2, "axes keepdims noop_with_empty_axes"},
      {"ArgMax ArgMin", 1, "axis keepdims", "select_last_index"},
      {"CumSum", 2, "", "exclusive reverse"},

      {"Reshape", 2, "allowzero"},
      {"Flatten", 1, "axis"},
      {"Squeeze Unsqueeze", 2, "axes"},
      {"Transpose", 1, "perm"},
      {"Slice", 5, "axes ends starts"},
      {"Split", 2, "axis num_outputs split"},
      {"SplitToSequence", 2, "axis keepdims"},
      {"Concat", any_number, "axis"},
      {"Pad", 4, "mode pads", "value"},
      {"Resize", 4, "antialias axes coordinate_transformation_mode keep_aspect_ratio_policy mode",
       "cubic_coeff_a exclude_outside extrapolation_value nearest_mode"},
      {"Upsample", 2, "mode scales"},
      {"DepthToSpace", 1, "blocksize mode"},
      {"SpaceToDepth", 1, "blocksize"},
      {"Dropout", 3, "", "ratio seed"},

      {"Gather GatherElements", 2, "axis"},
      {"GatherND", 2, "batch_dims"},
      {"Scatter ScatterElements", 3, "axis reduction"},
      {"ScatterND", 3, "reduction"},
      {"OneHot", 3, "axis"},

      {"Constant", 0,
       "sparse_value value value_float value_floats value_int value_ints value_string "
       "value_strings"},
      {"ConstantOfShape", 1, "value"},
      {"Shape", 1, "end start"},
      {"Range", 3, "", "stash_type"},
      {"EyeLike", 1, "dtype k"},
      {"If", 1, "else_branch then_branch"},

      {"QuantizeLinear", 3, "axis block_size output_dtype", "precision saturate"},
      {"DequantizeLinear", 3, "axis block_size output_dtype"},
      {"QLinearConv", 9, window + "channels_last group"},
      {"QLinearMatMul QLinearAdd QLinearMul", 8},
      {"ConvInteger", 4, window + "group"},
      {"MatMulInteger", 4},

      {"FusedConv", 4, window + "activation group", "activation_params"},
      {"QGemm", 9, "alpha transA transB"},
      {"QLinearSigmoid DynamicQuantizeMatMul", 5},
      {"QLinearLeakyRelu", 5, "", "alpha"},
      {"QLinearSoftmax", 5, "axis opset"},
      {"QLinearAveragePool", 5, window + "ceil_mode channels_last", "count_include_pad"},
      {"QLinearGlobalAveragePool", 5, "channels_last"},
      {"QLinearReduceMean", 5, "axes keepdims"},
      {"QLinearConcat", any_number, "axis"},
      {"QLinearWhere", 9},
      {"MatMulIntegerToFloat", 7},
      // `accuracy_level` allows a runtime to narrow the first operand, but does not ask for it.
      {"MatMulNBits", 6, "K N bits block_size", "accuracy_level"},
      {"GatherBlockQuantized", 4, "bits block_size gather_axis quantize_axis"},
      // A whole head is costed as rotated.
      {"com.microsoft.Attention", 6, projecting, "mask_filter_value rotary_embedding_dim scale"},
      {"QAttention", 9, projecting, "mask_filter_value scale"},
      {"MultiHeadAttention", 8, "num_heads unidirectional", "mask_filter_value scale"},
      // Sinks and smoothing add one term to each row's sum.
      {"GroupQueryAttention", 12, "do_rotary kv_num_heads local_window_size num_heads softcap",
       "qk_output rotary_interleaved scale smooth_softmax"},
      {"com.microsoft.RotaryEmbedding", 4, "num_heads rotary_embedding_dim",
       "interleaved is_packed_batching scale"},
      {"EmbedLayerNormalization", 9, "", "epsilon mask_index_type"},
      {"SkipLayerNormalization", 5, "", "epsilon"},
      {"SkipSimplifiedLayerNormalization", 4, "", "epsilon"},
  };
}

std::vector<Signature> deeploy_signatures() {
  const std::string levels = "n_levels n_levels_out signed ";
  std::string of_operands = "rqsOut_add rqsOut_div rqsOut_mul";
  for (const char* name : {"add", "div", "mul", "n_levels", "n_levels_out", "signed"}) {
    of_operands += fmt::format(" rqs1_{0} rqs2_{0}", name);
  }
  return {
      {"RequantShift", 3, levels, "div"},
      {"RequantizedConv", 5, levels + "auto_pad dilations group kernel_shape pads strides",
       "div shift"},
      {"RequantizedGemm", 4, levels + "alpha beta transA transB", "div shift"},
      {"RequantizedAdd", 2, "rqsOut_n_levels rqsOut_n_levels_out rqsOut_signed", of_operands},
      {"RequantizediGELU", 4, levels, "D b div one"},
      {"RequantizediHardswish", 3, levels, "add div mul one_over_six shift six three"},
      {"RQIntegerDiv", 5, levels, "Delta div eps eta"},
      {"IntegerDiv", 2, "", "Delta eps eta"},
      {"TrueIntegerDiv", 1, "", "Delta eps eta y"},
      {"IntegerMean", 2, "axes keepdims"},
      {"iGELU", 1, "", "D b one"},
      {"iHardswish", 1, "", "one_over_six six three"},
      {"iSoftmax", 1, "axis n_levels", "coeffA coeffB coeffC log2"},
      {"ITAMax ITAPartialMax", 1, "axis n_levels", "group_width"},
      {"iLayerNorm", 3, "axis n_levels", "D"},
      {"iRMSNorm", 2, "axis n_levels", "D"},
      {"iNoNorm", 3, "", "D mul n_levels"},
      {"Quant", 1, "bit_width signed", "max_val min_val scale zero_point"},
      {"Dequant", 1, "", "bit_width scale signed zero_point"},
      {"RMSNorm", 2, "axis", "eps epsilon stash_type"},
      {"SGD", 2, "", "lr"},
      {"SoftmaxGrad", 2, "axis"},
      {"GeluGrad", 2},
      {"LayerNormalizationGrad", 5, "axis", "epsilon stash_type"},
      {"SoftmaxCrossEntropyLossGrad", 3, "", "reduction"},
  };
}

std::vector<std::string> names_in(const std::string& list) {
  std::vector<std::string> names;
  boost::split(names, list, boost::is_space());
  std::erase(names, "");
  return names;
}

struct Accepted {
  std::size_t inputs = 1;
  std::vector<std::string> attributes;
};

// An operator without a signature takes one input and no attribute.
const Accepted& accepted_by(const std::string& type) {
  static const Accepted unary;
  static const std::map<std::string, Accepted> by_type = [] {
    std::map<std::string, Accepted> all;
    for (const auto& family : {standard_signatures(), deeploy_signatures()}) {
      for (const Signature& each : family) {
        for (const std::string& name : names_in(each.types)) {
          all[name] = {each.inputs, names_in(each.read + " " + each.harmless)};
        }
      }
    }
    return all;
  }();
  const auto found = by_type.find(type);
  return found == by_type.end() ? unary : found->second;
}

// Tools leave such notes on any node.
bool is_annotation(const std::string& attribute) {
  return attribute == "description" || attribute.starts_with("__");
}

}  // namespace

std::size_t most_inputs(const std::string& type) {
  return accepted_by(type).inputs;
}

void check_signature(const GraphNode& node) {
  const Accepted& accepted = accepted_by(operator_key(node));
  for (const auto& [name, attribute] : node.attributes) {
    if (is_annotation(name) || std::ranges::count(accepted.attributes, name) != 0) continue;
    refuse("{} '{}': its attribute '{}' is not modelled, and may change the work", node.type,
           node.name, name);
  }
  for (std::size_t i = accepted.inputs; i < node.inputs.size(); ++i) {
    if (node.inputs[i].empty()) continue;
    refuse("{} '{}': its input {}, '{}', is not modelled, and may change the work", node.type,
           node.name, i, node.inputs[i]);
  }
}

}  // namespace millrace::onnx
