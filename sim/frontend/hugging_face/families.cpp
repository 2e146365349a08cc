#include "sim/frontend/hugging_face/families.hpp"

namespace millrace {

// An entry is named by its `model_type`, or with an underscore if it is only a part of others. It
// gives the properties in which it differs from the entry that it is `like`:
//
//   "hidden": 2048                a new default, for the same keys of the config
//   "hidden": ["d_model", 512]    the keys to try, and then the default
//   "hidden": [512]               a value that no key changes
//
// `when` changes properties if a key has some value. `needs` refuses other values of a key.
// The defaults are those of the classes in transformers.
const std::string_view family_descriptions = R"json({
"_any": {
  "layers": ["num_hidden_layers", null],
  "hidden": ["hidden_size", null],
  "inner": ["intermediate_size", null],            // The MLP's width; null is four times `hidden`.
  "vocabulary": ["vocab_size", null],
  "section": [null],                               // The part of the config that has these keys.
  "class": [null],                                 // It also stands for unknown types of this class.

  // What comes before and after the layers.
  "input": ["tokens"],                             // Or "image", "sound".
  "embedding_width": [null],                       // It is projected to `hidden`, and back.
  "token_types": [0],
  "channels": [null], "image_size": [null], "patch_size": [null], "patch_bias": [true],
  "embedding_norm": [false], "final_norm": [true],
  "head": ["language_model"],                      // Or "none", "projection".
  "head_width": [null], "pooler": [false], "logit_cap": [null],
  "ties_embeddings": ["tie_word_embeddings", false],
  "encoder": [null],                               // The entry of a stack that runs first.
  "cross_attention": [false],

  // Positions.
  "position_kind": ["rotary"],                     // Or "learned", "relative", "alibi", "none".
  "positions": ["max_position_embeddings", null],
  "position_offset": [0],                          // A learned table has so many further rows.
  "padding_position": [null],                      // The table's rows up to this one are unused.
  "buckets": [null],                               // These are the relative positions.
  "rotary_share": ["partial_rotary_factor", 1],

  // The layers.
  "norm": ["rms_norm"], "norm_weights": [true],
  "norm_place": ["before"],                        // Or "after" the residual sum, or "around".
  "parallel": [false], "shared_norm": [false],     // Attention and the MLP have the same input.
  "single_blocks": [false],                        // A layer is one block, and has no MLP besides.
  "layer_types": ["layer_types", null],
  "pattern": [null],                               // It has a letter for each layer.
  "local_type": ["sliding_attention"],             // This is the type of the other layers,
  "full_every": [null],                            // where each n-th has full attention,
  "local_layers": [null],                          // or where this list has a 0.
  "first_local": [0],
  "full_layers_rotate": [true],

  // Attention.
  "heads": ["num_attention_heads", null],
  "kv_heads": [null], "head_size": [null],
  "causal": ["is_causal", true], "caches": [true],
  "qkv_bias": [true], "key_bias": [true], "out_bias": [true],
  "may_slide": [true], "window": [null], "chunk": [null],
  "head_norm": [false], "head_norm_gain": ["shared"],     // Or "own" for each head, or "none".
  "output_gate": [false], "sinks": [false], "score_cap": [null],
  "latent": [null], "query_latent": [null], "latent_rotated": [null], "value_size": [null],

  // The MLP, and the experts that replace it.
  "activation": ["hidden_act", "gelu"], "gated": [false], "mlp_bias": [true], "clamps": [false],
  "experts": [0], "chosen": [null], "expert_inner": [null], "expert_latent": [null],
  "shared_experts": [0], "shared_inner": [null], "shared_gate": [false],
  "router_scores": ["softmax"], "router_bias": [false],
  "first_expert_layer": [0], "experts_every": [1], "expert_layers": [null], "dense_layers": [null],

  // State-space and linear-attention layers.
  "recurrence": [null],                            // "mamba2" or "gated_delta".
  "state_heads": [null], "expansion": [null],      // Without heads, `expansion` gives the width.
  "state_groups": [null],                          // The heads of a group share queries and keys.
  "state_key_size": [null], "state_value_size": [null],
  "state_dtype": ["mamba_ssm_cache_dtype", "mamba_ssm_dtype", null],
  "taps": [null], "tap_bias": [false], "state_bias": [false], "scan_chunk": [64],

  // The modules, as a quantisation scheme names them. Those of a layer follow its number.
  "prefixes": [["model."]],
  "names": {
    "layers": "layers", "words": "embed_tokens", "positions": "embed_positions", "head": "lm_head",
    "query": "self_attn.q_proj", "key": "self_attn.k_proj", "value": "self_attn.v_proj",
    "out": "self_attn.o_proj", "gate": "mlp.gate_proj", "up": "mlp.up_proj",
    "down": "mlp.down_proj", "pooler": "pooler.dense",
    "expert_gate": "mlp.experts.0.gate_proj", "expert_up": "mlp.experts.0.up_proj",
    "expert_down": "mlp.experts.0.down_proj", "shared_gate": "mlp.shared_experts.gate_proj",
    "shared_up": "mlp.shared_experts.up_proj", "shared_down": "mlp.shared_experts.down_proj"
  },
  "when": {}, "needs": {}
},

// Dense decoders.
"llama": {
  "like": "_any", "layers": 32, "hidden": 4096, "inner": 11008, "heads": 32, "vocabulary": 32000,
  "positions": 2048, "kv_heads": ["num_key_value_heads", null], "head_size": ["head_dim", null],
  "window": ["sliding_window", null], "activation": "silu", "gated": true,
  "qkv_bias": ["attention_bias", false], "out_bias": ["attention_bias", false],
  "mlp_bias": ["mlp_bias", false]
},
"mistral": {"like": "llama", "inner": 14336, "positions": 131072, "kv_heads": 8, "window": 4096},
"ministral": {"like": "mistral"},
"phi3": {
  "like": "llama", "hidden": 3072, "inner": 8192, "vocabulary": 32064, "positions": 4096,
  "names": {"query": "self_attn.qkv_proj", "key": "self_attn.qkv_proj",
            "value": "self_attn.qkv_proj", "gate": "mlp.gate_up_proj", "up": "mlp.gate_up_proj"}
},
"gemma": {
  "like": "llama", "layers": 28, "hidden": 3072, "inner": 24576, "heads": 16, "kv_heads": 16,
  "head_size": 256, "vocabulary": 256000, "positions": 8192, "activation": "gelu",
  "ties_embeddings": true
},
"gemma2": {
  "like": "gemma", "layers": 26, "hidden": 2304, "inner": 9216, "heads": 8, "kv_heads": 4,
  "activation": ["hidden_activation", "gelu"], "norm_place": "around", "window": 4096,
  "full_every": ["sliding_window_pattern", 2], "score_cap": ["attn_logit_softcapping", 50],
  "logit_cap": ["final_logit_softcapping", 30]
},
"gemma3_text": {
  "like": "gemma2", "vocabulary": 262208, "positions": 131072, "full_every": 6, "head_norm": true,
  "score_cap": null, "logit_cap": null
},
"_qwen": {
  "like": "llama", "inner": 22016, "vocabulary": 151936, "positions": 32768, "kv_heads": 32,
  "may_slide": ["use_sliding_window", false], "window": 4096,
  "first_local": ["max_window_layers", 28]
},
"qwen2": {"like": "_qwen", "qkv_bias": [true], "out_bias": [false]},
"qwen2_vl": {
  "like": "qwen2", "layers": 80, "hidden": 8192, "inner": 29568, "heads": 64, "kv_heads": 8,
  "vocabulary": 152064, "first_local": 80
},
"qwen2_5_vl": {"like": "qwen2_vl"},
"qwen3": {"like": "_qwen", "head_size": 128, "head_norm": true},
"qwen3_vl": {"like": "qwen3", "positions": 128000, "window": null, "first_local": 0},
"gpt2": {
  "like": "_any", "layers": ["num_hidden_layers", "n_layer", 12],
  "hidden": ["hidden_size", "n_embd", 768], "inner": ["n_inner", null],
  "heads": ["num_attention_heads", "n_head", 12], "vocabulary": 50257,
  "positions": ["max_position_embeddings", "n_positions", 1024], "position_kind": "learned",
  "norm": "layer_norm", "activation": ["activation_function", "gelu"], "ties_embeddings": true,
  "prefixes": [["transformer."]],
  "names": {"layers": "h", "words": "wte", "positions": "wpe", "query": "attn.c_attn",
            "key": "attn.c_attn", "value": "attn.c_attn", "out": "attn.c_proj", "up": "mlp.c_fc",
            "down": "mlp.c_proj"}
},
"gpt_bigcode": {"like": "gpt2", "kv_heads": 1, "when": {"multi_query=false": {"kv_heads": null}}},
"opt": {
  "like": "_any", "layers": 12, "hidden": 768, "inner": ["ffn_dim", 3072], "heads": 12,
  "vocabulary": 50272, "positions": 2048, "position_kind": "learned", "position_offset": 2,
  "embedding_width": ["word_embed_proj_dim", null], "norm": "layer_norm",
  "norm_weights": ["layer_norm_elementwise_affine", true],
  "activation": ["activation_function", "relu"], "ties_embeddings": true,
  "qkv_bias": ["enable_bias", true], "out_bias": ["enable_bias", true],
  "mlp_bias": ["enable_bias", true],
  "when": {"do_layer_norm_before=false": {"norm_place": "after", "final_norm": false},
           "_remove_final_layer_norm=true": {"final_norm": false}},
  "prefixes": [["model.decoder."]],
  "names": {"out": "self_attn.out_proj", "up": "fc1", "down": "fc2"}
},
"falcon": {
  "like": "_any", "layers": 32, "hidden": ["n_embed", "hidden_size", 4544],
  "inner": ["ffn_hidden_size", null], "heads": 71, "kv_heads": 1, "vocabulary": 65024,
  "positions": 2048, "norm": "layer_norm", "parallel": ["parallel_attn", true], "shared_norm": true,
  "activation": ["activation", "gelu"], "ties_embeddings": true,
  "qkv_bias": ["bias", false], "out_bias": ["bias", false], "mlp_bias": ["bias", false],
  "when": {
    "alibi=true": {"position_kind": "alibi"},
    "multi_query=false": {"kv_heads": null},
    "new_decoder_architecture=true": {"kv_heads": ["num_kv_heads", null], "shared_norm": false},
    "num_ln_in_parallel_attn=1": {"shared_norm": true}
  },
  "prefixes": [["transformer."]],
  "names": {"layers": "h", "words": "word_embeddings", "query": "self_attention.query_key_value",
            "key": "self_attention.query_key_value", "value": "self_attention.query_key_value",
            "out": "self_attention.dense", "up": "mlp.dense_h_to_4h", "down": "mlp.dense_4h_to_h"}
},

// Mixtures of experts.
"mixtral": {
  "like": "mistral", "window": null, "experts": ["num_local_experts", "num_experts", 8],
  "chosen": ["num_experts_per_tok", 2],
  "names": {"expert_gate": "block_sparse_moe.experts.0.w1",
            "expert_up": "block_sparse_moe.experts.0.w3",
            "expert_down": "block_sparse_moe.experts.0.w2"}
},
"olmoe": {
  "like": "llama", "layers": 16, "hidden": 2048, "inner": 2048, "heads": 16, "vocabulary": 50304,
  "positions": 4096, "head_norm": true, "head_norm_gain": "own",
  "experts": ["num_experts", "num_local_experts", 64], "chosen": ["num_experts_per_tok", 8],
  "needs": {"clip_qkv": null}
},
"qwen3_moe": {
  "like": "qwen3", "layers": 24, "hidden": 2048, "inner": 6144, "kv_heads": 4, "head_size": null,
  "first_local": [0], "experts": ["num_experts", "num_local_experts", 128],
  "chosen": ["num_experts_per_tok", 8], "expert_inner": ["moe_intermediate_size", 768],
  "experts_every": ["decoder_sparse_step", 1], "dense_layers": ["mlp_only_layers", null],
  "names": {"shared_gate": "mlp.shared_expert.gate_proj", "shared_up": "mlp.shared_expert.up_proj",
            "shared_down": "mlp.shared_expert.down_proj"}
},
"qwen3_vl_moe": {
  "like": "qwen3_moe", "inner": 5632, "heads": 16, "kv_heads": 16, "positions": 128000,
  "may_slide": [false], "experts": 60, "chosen": 4, "expert_inner": 1408
},
"qwen2_moe": {
  "like": "qwen3_vl_moe", "positions": 32768, "head_norm": false, "qkv_bias": ["qkv_bias", true],
  "out_bias": [false], "shared_inner": ["shared_expert_intermediate_size", 5632],
  "shared_gate": true, "needs": {"use_sliding_window": false}
},
"_deepseek_experts": {
  "like": "llama", "window": [null], "experts": ["n_routed_experts", 64],
  "chosen": ["num_experts_per_tok", null], "expert_inner": ["moe_intermediate_size", 1407],
  "shared_experts": ["n_shared_experts", 2], "first_expert_layer": ["first_k_dense_replace", 0],
  "needs": {"moe_layer_freq": 1}
},
"deepseek_v2": {
  "like": "_deepseek_experts", "class": "DeepseekV2ForCausalLM", "vocabulary": 102400,
  "latent": ["kv_lora_rank", 512], "query_latent": ["q_lora_rank", 1536],
  "head_size": ["qk_nope_head_dim", 128], "latent_rotated": ["qk_rope_head_dim", 64],
  "value_size": ["v_head_dim", 128], "rotary_share": [1],
  "names": {"query_down": "self_attn.q_a_proj", "query_up": "self_attn.q_b_proj",
            "latent_down": "self_attn.kv_a_proj_with_mqa", "latent_up": "self_attn.kv_b_proj"}
},
"deepseek_v3": {
  "like": "deepseek_v2", "class": "DeepseekV3ForCausalLM", "layers": 61, "hidden": 7168,
  "inner": 18432, "heads": 128, "vocabulary": 129280, "positions": 4096, "experts": 256,
  "chosen": 8, "expert_inner": 2048, "shared_experts": 1, "first_expert_layer": 3,
  "router_scores": "sigmoid"
},
"kimi_k2": {"like": "deepseek_v3", "class": null},
"glm4_moe": {
  "like": "_deepseek_experts", "layers": 46, "inner": 10944, "heads": 96, "kv_heads": 8,
  "vocabulary": 151552, "positions": 131072, "rotary_share": 0.5, "out_bias": [false],
  "head_norm": ["use_qk_norm", false], "experts": 128, "chosen": 8, "expert_inner": 1408,
  "shared_experts": 1, "first_expert_layer": 1, "router_scores": "sigmoid"
},
"gpt_oss": {
  "like": "llama", "layers": 36, "hidden": 2880, "inner": 2880, "heads": 64, "kv_heads": 8,
  "head_size": 64, "vocabulary": 201088, "positions": 131072, "window": 128, "full_every": 2,
  "qkv_bias": true, "out_bias": true, "sinks": true, "mlp_bias": [true], "clamps": true,
  "experts": ["num_local_experts", "num_experts", 128],
  "chosen": ["num_experts_per_tok", "experts_per_token", 4], "router_bias": true,
  "names": {"expert_gate": "mlp.experts.gate_up_proj", "expert_up": "mlp.experts.gate_up_proj",
            "expert_down": "mlp.experts.down_proj"}
},
"llama4_text": {
  "like": "llama", "layers": 48, "hidden": 5120, "inner": ["intermediate_size_mlp", 16384],
  "heads": 40, "kv_heads": 8, "head_size": 128, "vocabulary": 202048, "positions": 131072,
  "local_type": "chunked_attention", "chunk": ["attention_chunk_size", 8192],
  "full_every": ["no_rope_layer_interval", 4], "local_layers": ["no_rope_layers", null],
  "full_layers_rotate": false, "head_norm": ["use_qk_norm", true], "head_norm_gain": "none",
  "experts": ["num_local_experts", 16], "chosen": ["num_experts_per_tok", 1],
  "expert_inner": ["intermediate_size", 8192], "shared_experts": 1, "router_scores": "sigmoid",
  "experts_every": ["interleave_moe_layer_step", 1], "expert_layers": ["moe_layers", null],
  "names": {"gate": "feed_forward.gate_proj", "up": "feed_forward.up_proj",
            "down": "feed_forward.down_proj", "expert_gate": "feed_forward.experts.0.gate_proj",
            "expert_up": "feed_forward.experts.0.up_proj",
            "expert_down": "feed_forward.experts.0.down_proj",
            "shared_gate": "feed_forward.shared_expert.gate_proj",
            "shared_up": "feed_forward.shared_expert.up_proj",
            "shared_down": "feed_forward.shared_expert.down_proj"}
},

// State-space and linear-attention models.
"qwen3_next": {
  "like": "qwen3_moe", "layers": 48, "inner": 5632, "heads": 16, "kv_heads": 2, "head_size": 256,
  "rotary_share": 0.25, "output_gate": true, "may_slide": [false],
  "local_type": "linear_attention", "full_every": ["full_attention_interval", 4],
  "recurrence": "gated_delta", "state_heads": ["linear_num_value_heads", 32],
  "state_groups": ["linear_num_key_heads", 16], "state_key_size": ["linear_key_head_dim", 128],
  "state_value_size": ["linear_value_head_dim", 128], "taps": ["linear_conv_kernel_dim", 4],
  "state_dtype": "float32", "experts": 512, "chosen": 10, "expert_inner": 512,
  "shared_inner": ["shared_expert_intermediate_size", 512], "shared_gate": true,
  "needs": {"attn_output_gate": true},             // transformers has the gate whatever this says.
  "names": {"state_in": "linear_attn.in_proj_qkvz", "state_gate": "linear_attn.in_proj_qkvz",
            "state_rates": "linear_attn.in_proj_ba", "state_out": "linear_attn.out_proj"}
},
"qwen3_5_moe": {
  "like": "qwen3_next", "layers": 40, "vocabulary": 248320, "experts": 256, "chosen": 8,
  "names": {"state_in": "linear_attn.in_proj_qkv", "state_gate": "linear_attn.in_proj_z",
            "state_rates": "linear_attn.in_proj_a"}
},
"qwen3_5": {
  "like": "qwen3_5_moe", "layers": 32, "hidden": 4096, "inner": 12288, "kv_heads": 4, "experts": [0]
},
"mamba2": {
  "like": "_any", "layers": 64, "hidden": 4096, "heads": [1], "vocabulary": 32768,
  "position_kind": "none", "single_blocks": true, "local_type": "linear_attention",
  "activation": "silu", "recurrence": "mamba2", "expansion": ["expand", 2],
  "state_groups": ["n_groups", 8], "state_key_size": ["state_size", 128],
  "state_value_size": ["head_dim", 64], "taps": ["conv_kernel", 4],
  "tap_bias": ["use_conv_bias", true], "state_bias": ["use_bias", false],
  "scan_chunk": ["chunk_size", 256], "prefixes": [["backbone.", "model."]],
  "names": {"words": "embeddings", "state_in": "mixer.in_proj", "state_gate": "mixer.in_proj",
            "state_rates": "mixer.in_proj", "state_out": "mixer.out_proj"}
},
"nemotron_h": {
  "like": "mamba2", "layers": 4, "inner": 21504, "heads": ["num_attention_heads", 32],
  "kv_heads": ["num_key_value_heads", 8], "head_size": ["head_dim", "attention_head_dim", 128],
  "vocabulary": 131072, "positions": 4096, "layer_types": ["layers_block_type", "layer_types", null],
  "pattern": ["hybrid_override_pattern", "ME*-"], "qkv_bias": [false], "out_bias": [false],
  "activation": ["mlp_hidden_act", "relu2"], "mlp_bias": ["mlp_bias", false],
  "state_heads": ["mamba_num_heads", 128], "state_groups": ["mamba_n_groups", "n_groups", 8],
  "state_key_size": ["ssm_state_size", 128], "state_value_size": ["mamba_head_dim", 64],
  "taps": ["mamba_d_conv", "conv_kernel", 4], "state_dtype": "float32",
  "scan_chunk": ["mamba_chunk_size", "chunk_size", 128],
  "tap_bias": ["mamba_conv_bias", "use_conv_bias", true],
  "experts": ["n_routed_experts", 8], "chosen": ["num_experts_per_tok", 2],
  "expert_inner": ["moe_intermediate_size", 7688], "expert_latent": ["moe_latent_size", null],
  "shared_inner": ["moe_shared_expert_intermediate_size", 7688], "router_scores": "sigmoid",
  "names": {"query": "mixer.q_proj", "key": "mixer.k_proj", "value": "mixer.v_proj",
            "out": "mixer.o_proj", "up": "mixer.up_proj", "down": "mixer.down_proj",
            "expert_up": "mixer.experts.0.up_proj", "expert_down": "mixer.experts.0.down_proj",
            "shared_up": "mixer.shared_experts.up_proj",
            "shared_down": "mixer.shared_experts.down_proj",
            "experts_in": "mixer.fc1_latent_proj", "experts_out": "mixer.fc2_latent_proj"}
},

// Encoders.
"bert": {
  "like": "_any", "layers": 12, "hidden": 768, "inner": 3072, "heads": 12, "vocabulary": 30522,
  "positions": 512, "position_kind": "learned", "token_types": ["type_vocab_size", 2],
  "norm": "layer_norm", "norm_place": "after", "embedding_norm": true, "final_norm": false,
  "causal": [false], "head": "none", "pooler": true,
  "needs": {"position_embedding_type": "absolute", "is_decoder": false},
  "prefixes": [["bert.", ""]],
  "names": {"layers": "encoder.layer", "words": "embeddings.word_embeddings",
            "positions": "embeddings.position_embeddings",
            "types": "embeddings.token_type_embeddings", "query": "attention.self.query",
            "key": "attention.self.key", "value": "attention.self.value",
            "out": "attention.output.dense", "up": "intermediate.dense", "down": "output.dense"}
},
"xlm-roberta": {
  "like": "bert", "padding_position": ["pad_token_id", 1], "prefixes": [["roberta.", ""]]
},
"camembert": {"like": "xlm-roberta"},
"roberta": {"like": "xlm-roberta", "vocabulary": 50265},
"distilbert": {
  "like": "bert", "layers": ["num_hidden_layers", "n_layers", 6],
  "hidden": ["hidden_size", "dim", 768], "inner": ["hidden_dim", 3072],
  "heads": ["num_attention_heads", "n_heads", 12], "activation": ["activation", "gelu"],
  "token_types": [0], "pooler": false, "prefixes": [["distilbert.", ""]],
  "names": {"layers": "transformer.layer", "query": "attention.q_lin", "key": "attention.k_lin",
            "value": "attention.v_lin", "out": "attention.out_lin", "up": "ffn.lin1",
            "down": "ffn.lin2"}
},
"vit": {
  "like": "bert", "input": "image", "channels": ["num_channels", 3],
  "image_size": ["image_size", 224], "patch_size": ["patch_size", 16], "token_types": [0],
  "norm_place": "before", "embedding_norm": false, "final_norm": true,
  "qkv_bias": ["qkv_bias", true], "head_width": ["pooler_output_size", null],
  "prefixes": [["vit.", ""]],
  "names": {"query": "attention.attention.query", "key": "attention.attention.key",
            "value": "attention.attention.value"}
},
"clip_text_model": {
  "like": "_any", "layers": 12, "hidden": 512, "inner": 2048, "heads": 8, "vocabulary": 49408,
  "positions": 77, "position_kind": "learned", "norm": "layer_norm", "caches": false,
  "head": "none", "head_width": ["projection_dim", 512], "prefixes": [["text_model."]],
  "names": {"layers": "encoder.layers", "words": "embeddings.token_embedding",
            "positions": "embeddings.position_embedding", "out": "self_attn.out_proj",
            "up": "mlp.fc1", "down": "mlp.fc2"}
},
"clip_vision_model": {
  "like": "clip_text_model", "hidden": 768, "inner": 3072, "heads": 12, "causal": [false],
  "input": "image", "channels": ["num_channels", 3], "image_size": ["image_size", 224],
  "patch_size": ["patch_size", 32], "patch_bias": false, "embedding_norm": true,
  "prefixes": [["vision_model."]]
},
"_clip_images": {"like": "clip_vision_model", "section": "vision_config", "head": "projection"},
"clip": {
  "like": "clip_text_model", "section": "text_config", "head": "projection",
  "encoder": "_clip_images"
},

// Encoders with decoders.
"_t5_encoder": {
  "like": "_any", "layers": ["num_layers", 6], "hidden": ["d_model", 512], "inner": ["d_ff", 2048],
  "heads": ["num_heads", 8], "head_size": ["d_kv", 64], "vocabulary": 32128,
  "position_kind": "relative", "buckets": ["relative_attention_num_buckets", 32],
  "activation": ["feed_forward_proj", "relu"], "qkv_bias": false, "out_bias": false,
  "mlp_bias": false, "causal": [false], "head": "none", "prefixes": [["encoder."]],
  "names": {"layers": "block", "query": "layer.0.SelfAttention.q", "key": "layer.0.SelfAttention.k",
            "value": "layer.0.SelfAttention.v", "out": "layer.0.SelfAttention.o",
            "gate": "layer.1.DenseReluDense.wi_0", "up": "layer.1.DenseReluDense.wi",
            "down": "layer.1.DenseReluDense.wo"}
},
"t5": {
  "like": "_t5_encoder", "layers": ["num_decoder_layers", "num_layers", 6], "causal": [true],
  "head": "language_model", "ties_embeddings": true, "encoder": "_t5_encoder",
  "cross_attention": true, "prefixes": [["decoder."]],
  "names": {"cross_query": "layer.1.EncDecAttention.q", "cross_key": "layer.1.EncDecAttention.k",
            "cross_value": "layer.1.EncDecAttention.v", "cross_out": "layer.1.EncDecAttention.o",
            "gate": "layer.2.DenseReluDense.wi_0", "up": "layer.2.DenseReluDense.wi",
            "down": "layer.2.DenseReluDense.wo"}
},
"_whisper_encoder": {
  "like": "_any", "layers": ["encoder_layers", 4], "hidden": ["d_model", 384],
  "inner": ["encoder_ffn_dim", 1536], "heads": ["encoder_attention_heads", 6], "input": "sound",
  "channels": ["num_mel_bins", 80], "positions": ["max_source_positions", 1500],
  "position_kind": "learned", "norm": "layer_norm", "key_bias": false,
  "activation": ["activation_function", "gelu"], "causal": [false], "head": "none",
  "prefixes": [["model.encoder."]],
  "names": {"out": "self_attn.out_proj", "up": "fc1", "down": "fc2", "head": "proj_out"}
},
"whisper": {
  "like": "_whisper_encoder", "layers": ["decoder_layers", 4], "inner": ["decoder_ffn_dim", 1536],
  "heads": ["decoder_attention_heads", 6], "input": "tokens", "vocabulary": 51865,
  "positions": ["max_target_positions", 448], "causal": [true], "head": "language_model",
  "ties_embeddings": true, "encoder": "_whisper_encoder", "cross_attention": true,
  "prefixes": [["model.decoder."]],
  "names": {"cross_query": "encoder_attn.q_proj", "cross_key": "encoder_attn.k_proj",
            "cross_value": "encoder_attn.v_proj", "cross_out": "encoder_attn.out_proj"}
},

// A multimodal config whose `text_config` names no type has this one.
"_wrappers": {
  "llava": "llama", "llava_next": "llama", "llava_onevision": "qwen2", "idefics2": "mistral",
  "idefics3": "llama", "mistral3": "mistral", "paligemma": "gemma", "gemma3": "gemma3_text",
  "llama4": "llama4_text"
}
})json";

}  // namespace millrace
