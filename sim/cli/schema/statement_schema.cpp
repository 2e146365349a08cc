#include <algorithm>

#include "sim/cli/schema/parameter_fields.hpp"
#include "sim/cli/schema/trace_terms.hpp"
#include "sim/io/quantity.hpp"
#include "sim/ir/operation.hpp"

namespace millrace::schema::trace {
namespace {

// The operations that take the same keys.
struct Form {
  Names names;
  Fields fields;
};

Json texts() {
  return one_or_list_of(text());
}

Field view(const char* key, const std::string& what) {
  return required(key, text(), what + " A tensor, or a part of one such as `x[0:64, :]`.");
}

Names functions_that(bool (*is_wanted)(VectorForm)) {
  Names names;
  for (const VectorFunction& function : vector_functions) {
    if (is_wanted(function.form)) names.push_back(function.name);
  }
  return names;
}

Names operation_names() {
  Names names = functions_that([](VectorForm) { return true; });
  std::ranges::remove_copy(op_names, std::inserter(names, names.begin()), "");
  names.emplace_back("repeat");
  return names;
}

Fields order_fields() {
  return {{"name", text(), "For the result and for `after`."},
          {"part_of", text(), "Reports it in the row of that name."},
          {"after", texts(), "It waits for all earlier operations of these names."},
          {"stream", any_of({whole_number(0), text()}),
           "It waits for the operation before it in this stream."}};
}

Fields report_fields() {
  return {{"as", named(operation_names()), "The kind to report."},
          {"same_row", flag(), "Whether it joins the row before it."},
          {"within", texts(), "Further names that `after` knows it by."},
          {"iteration", count(0), "The iteration that it counts for."}};
}

Field core() {
  return {"core", count(0), "Runs it on this core alone."};
}

Fields access_limits() {
  return {{"size", size(), "Of each of the core's accesses; by default 64 B."},
          {"in_flight", count(1), "The core's accesses at a time."}};
}

Json sides(std::uint64_t min, std::size_t most) {
  Json list = list_of(count(min));
  list.update({{"minItems", 1}, {"maxItems", most}});
  return any_of({count(min), list});
}

Fields window_fields() {
  return {{"stride", sides(1, 2), "One number, or height and width."},
          {"dilation", sides(1, 2), "One number, or height and width."},
          {"pad", sides(0, 4), "One number; height and width; or top, left, bottom and right."}};
}

Field permute(bool is_required) {
  return {"permute", list_of(count(0)),
          "Dimension i of the result is dimension `permute[i]` of the source.", is_required};
}

std::vector<Form> moves() {
  const Fields route{core(), {"via", text(), "The DMA engine, or for a copy `core:N`."}};
  const Field from = view("from", "The source.");
  const Field to = view("to", "The destination.");
  const Fields look_up{view("table", "The rows."), view("indices", "With known `values`.")};
  const Fields pooling{{"pool", count(1), "Sums each so many rows."},
                       {"offsets", any_of({text(), list_of(count(0))}),
                        "Sums the bags that start there: a tensor or a list."}};
  const Fields accesses{
      view("tensor", "What the core accesses."),
      core(),
      {"pattern", name({pattern_names.begin(), pattern_names.end()}), "The order of the places."},
      {"stride", size(), "Between the places; by default `size`."},
      {"count", count(1), "Accesses; by default one for each place."},
      {"rate", any_of({quantity(bandwidth_units), expression()}), "Paces the accesses."},
      {"seed", count(0), "For `random` and `dependent`."}};
  return {{{"copy"}, Fields{from, to, permute(false)} + route + access_limits()},
          {{"gather"}, look_up + Fields{to} + pooling + route},
          {{"scatter"}, look_up + Fields{from} + route},
          {{"read", "write"}, accesses + access_limits()}};
}

std::vector<Form> computations() {
  const Json step =
      name(functions_that([](VectorForm form) { return form <= VectorForm::rowwise; }));
  const Json step_with_inputs = object_of(
      {required("op", step, "The function."), {"inputs", texts(), "Besides the result."}});
  const Fields any{
      view("to", "The result."),
      core(),
      {"engine", text(), "The name of the engine."},
      {"accumulate", any_of({flag(), text()}), "`true` adds to `to`; a view adds that instead."},
      {"then", one_or_list_of(any_of({step, step_with_inputs})),
       "Steps on the result before it leaves L1."},
      {"compile", defined("choices"), "The compiler's choices for this operation."}};
  const Fields product =
      any + Fields{{"scales", texts(), "The scales and zero points of the second operand."},
                   {"keep_sums", flag(), "The sums stay in the engine for its next tile."},
                   {"follows", flag(), "It is not the first tile of its operation."}};
  const Fields conv{view("input", "NHWC."),
                    view("weights", "Output channels, height, width, input channels of a group."),
                    {"groups", count(1), "By default 1."}};
  const Fields matmul{
      view("a", "M x K."), view("b", "K x N."), {"transpose_b", flag(), "Whether `b` is N x K."}};
  const Fields vector = Fields{required("inputs", texts(), "Tensors, or parts of them.")} + any;
  const Field kernel = required("kernel", sides(1, 2), "One number, or height and width.");
  return {
      {{"conv"}, conv + window_fields() + product},
      {{"matmul"}, matmul + product},
      {functions_that([](VectorForm form) { return form == VectorForm::window; }),
       vector + Fields{kernel} + window_fields()},
      {functions_that([](VectorForm form) { return form == VectorForm::permuting; }),
       vector + Fields{permute(true)}},
      {functions_that([](VectorForm form) {
         return form != VectorForm::window && form != VectorForm::permuting;
       }),
       vector},
  };
}

// Those that take no unit.
std::vector<Form> markers() {
  const Json side = name({"device", "host"});
  const Fields touches{{"reads", texts(), "It is ordered as if it read these views."},
                       {"writes", text(), "It is ordered as if it wrote this view."}};
  const Fields pause{
      required("time", any_of({quantity(time_units), whole_number(0, 0), expression()}),
               "What it takes."),
      {"on", side, "`host` counts it as the host's time."}};
  const Field mirrored = required("tensor", text(), "One that has a `mirror`.");
  return {{{"barrier", "end"}, {}},
          {{"wait", "begin"}, touches},
          {{"pause"}, pause + touches},
          {{"prefetch", "fetch"}, {mirrored, required("to", side, "The side that needs it.")}},
          {{"written"},
           {mirrored,
            required("on", side, "The side that now has a current copy."),
            {"exclusive", flag(), "Whether that is the only one; by default it is."}}},
          {{"allocate", "cache", "free"}, {mirrored}}};
}

Json having(const char* key) {
  return {{"required", Json::array({key})}};
}

Json rule(const Json& condition, const Fields& fields) {
  return {{"if", condition}, {"then", object_of(fields)}};
}

Json rule_for(const Names& names, const Fields& fields) {
  Json condition = having("op");
  condition["properties"]["op"] = named(names);
  return rule(condition, Fields{{"op", anything()}} + fields + order_fields());
}

}  // namespace

// The keys of an operation whose `op` comes from a parameter are not checked.
Json statement() {
  const Field op{"op", name(operation_names()), "What it does."};
  const Field call{"call", text(), "The macro that it stands for."};
  const Field tensors{"tensors", defined("tensors"), "Declares further tensors."};
  Json schema = object_of({op, call, tensors});
  schema.erase("additionalProperties");
  schema["anyOf"] = {having("op"), having("call"), having("tensors")};

  Json& rules = schema["allOf"];
  rules.push_back(rule(having("tensors"), {{"tensors", anything()}}));
  rules.push_back(rule(
      having("call"),
      Fields{call, {"with", of_type("object"), "Values for its parameters."}} + order_fields()));
  rules.push_back(rule_for(
      {"repeat"}, {required("count", count(0), "Rounds."),
                   required("ops", list_of(defined("statement")), "Those of each round."),
                   {"index", text(), "Names a parameter that counts the rounds from 0."}}));
  for (const std::vector<Form>& forms : {moves(), computations(), markers()}) {
    for (const Form& form : forms)
      rules.push_back(rule_for(form.names, form.fields + report_fields()));
  }
  return schema;
}

}  // namespace millrace::schema::trace
