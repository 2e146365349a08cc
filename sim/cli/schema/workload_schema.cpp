#include "sim/cli/schema/documents.hpp"
#include "sim/cli/schema/parameter_fields.hpp"
#include "sim/cli/schema/trace_terms.hpp"
#include "sim/compile/passes/pass.hpp"
#include "sim/frontend/given_params.hpp"
#include "sim/io/quantity.hpp"
#include "sim/ir/tensor.hpp"
#include "sim/machine/compile_params.hpp"

namespace millrace::schema {
namespace trace {

Json count(std::uint64_t min, std::uint64_t max) {
  return any_of({whole_number(min, max), text_matching(R"([-+*/%(){}$\w. ]+)")});
}

Json size() {
  return any_of({count(0), quantity(size_units)});
}

Json text() {
  return of_type("string");
}

Json name(const Names& names) {
  return any_of({named(names), expression()});
}

namespace {

Json params(const Json& value) {
  Json all = map_of(value);
  all["propertyNames"] = text_matching(R"(\w+)");
  return all;
}

Json values() {
  const Field seed{"seed", count(0), "Of the draws; by default each tensor has its own."};
  return any_of(
      {defined("indices"),
       object_of({{"uniform", flag(), "All rows are equally likely."},
                  {"zipf", any_of({of_type("number"), text()}), "The exponent, from 0 to 16."},
                  {"file", text(), "A `.npy` or text file, by its path from this one."},
                  seed})});
}

Json tensor() {
  Json extents = list_of(count(1, max_elements));
  extents["maxItems"] = max_rank;
  const Field shape = required("shape", extents, "Row-major.");
  Json memory = text();
  memory["examples"] = Names{"host", "dram", "l2", "l1:0", automatic_memory};
  return any_of({
      object_of(
          {shape,
           required("dtype", name(data_type_names()), "The type of its elements."),
           {"role", name({role_names.begin(), role_names.end()}), "What it is for."},
           {"in", memory, "Its memory. By default `auto` with a `role`, and `dram` without."},
           {"mirror", text(), "For a tensor in `host`: the memory of its device copy."},
           {"registers", flag(),
            "For a tensor in an L1: whether engines use it in the registers of a tensor core."},
           {"address", size(), "Pins it there in its memory."},
           {"shard", list_of(any_of({count(1), list_of(count(0))})),
            "For a tensor in `l1`: the number of its parts along each dimension, or their starts."},
           {"values", values(), "For indices: a list, or where they come from."},
           {"reshapes", Json{{"const", nullptr}}}}),
      object_of({shape,
                 required("reshapes", text(), "A contiguous view whose bytes it shares."),
                 {"offset", size(), "The first of those bytes, if it shares only some."}}),
  });
}

Json document() {
  const Json value = any_of({of_type("number"), text(), of_type("boolean")});
  const Field ops = required("ops", list_of(defined("statement")), "The operations, in order.");
  const Json macro = object_of(
      {{"params", params(or_null(value)), "Defaults. A call must give those that are null."}, ops});
  return object_of(
      head_fields() +
      Fields{{"compiled", named(stage_names()),
              "The last stage of the compiler that it has been through."},
             {"chips", count(1), "The only number of chips that it may run on."},
             {"params", params(value), "Defaults, which `--param NAME=VALUE` overrides."},
             {"macros", map_of(macro), "Lists of operations, by the names that `call` takes."},
             {"tensors", defined("tensors"), "By name."},
             ops});
}

}  // namespace
}  // namespace trace

Json workload() {
  const Json choices = object_of(
      fields_of(Choices{}.parameters(), {.has_defaults = false, .has_expressions = true}));
  return {{"type", "object"},
          {"if", {{"required", Json::array({"model_type"})}}},
          {"then", {{"description", "A Hugging Face config, whose keys are not Millrace's."}}},
          {"else",
           {{"if", {{"required", Json::array({"tenants"})}}},
            {"then", tenant_set()},
            {"else", defined("trace")}}},
          {"definitions",
           {{"trace", trace::document()},
            {"statement", trace::statement()},
            {"tensors", map_of(trace::tensor())},
            {"indices", list_of(any_of({trace::count(0), defined("indices")}))},
            {"choices", any_of({choices, expression()})}}}};
}

}  // namespace millrace::schema
