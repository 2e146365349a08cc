#include "sim/ir/kinds/accesses.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "sim/io/quantity.hpp"
#include "sim/ir/kinds/common_fields.hpp"

namespace millrace {
namespace {

constexpr std::uint64_t most_accesses = 1ULL << 40U;
constexpr auto pattern_names =
    std::to_array<std::string_view>({"sequential", "strided", "random", "dependent"});

void read_accessed(const FieldValue& value, Operation& op) {
  const View tensor = value.view();
  if (!tensor.is_contiguous())
    value.node.expected("a contiguous view; 'stride' spaces the accesses");
  (op.is(ops::write) ? op.output : op.inputs.emplace_back()) = tensor;
}

void read_rate(const FieldValue& value, Operation& op) {
  const std::uint64_t rate =
      value.node.is_text() ? bandwidth_units.parse(value.text()).value_or(0) : 0;
  if (rate == 0)
    value.node.expected("a bandwidth above zero, with its unit (" + bandwidth_units.unit_names() +
                        ")");
  op.edit<Accesses>().rate = Bandwidth{rate};
}

std::vector<OpField> access_fields() {
  using fields::Form;
  const std::vector<std::string_view> patterns(pattern_names.begin(), pattern_names.end());
  OpField tensor = fields::output("tensor", "What the core accesses.");
  tensor.read = read_accessed;
  tensor.write = [](const Operation& op, ValueWriter& writer) {
    return Json(writer.text_of(op.accessed()));
  };
  const OpField pattern{
      "pattern",
      {.form = Form::name, .names = patterns},
      "The order of the places.",
      [patterns](const FieldValue& value, Operation& op) {
        op.edit<Accesses>().pattern = static_cast<Pattern>(value.choice("pattern", patterns));
      },
      [](const Operation& op, ValueWriter&) {
        return Json(pattern_names[static_cast<std::size_t>(op.get<Accesses>().pattern)]);
      }};
  const OpField size{
      "size",
      {Form::size},
      "Of each of the core's accesses; by default 64 B.",
      [](const FieldValue& value, Operation& op) {
        op.edit<Accesses>().size =
            read_size_within(value, std::min(largest_access, op.accessed().bytes()));
      },
      [](const Operation& op, ValueWriter&) { return Json(op.get<Accesses>().size.count()); }};
  const OpField stride{
      "stride",
      {Form::size},
      "Between the places; by default `size`.",
      [](const FieldValue& value, Operation& op) {
        op.edit<Accesses>().stride = read_size_within(value, MemoryMap::largest_memory);
      },
      [](const Operation& op, ValueWriter&) { return Json(op.get<Accesses>().stride.count()); }};
  OpField seed = fields::count("seed", &Accesses::seed, "For `random` and `dependent`.", 0,
                               std::numeric_limits<std::uint64_t>::max());
  // A seed of zero is written too, since the reader would give a new one where there is none.
  seed.write = [](const Operation& op, ValueWriter&) { return Json(op.get<Accesses>().seed); };
  const OpField rate{"rate",
                     {Form::bandwidth},
                     "Paces the accesses.",
                     read_rate,
                     [](const Operation& op, ValueWriter&) {
                       const std::optional<Bandwidth> pace = op.get<Accesses>().rate;
                       return pace ? Json(bandwidth_units.format(pace->count())) : Json();
                     }};
  return {tensor,
          fields::core(),
          pattern,
          size,
          stride,
          fields::count("count", &Accesses::count, "Accesses; by default one for each place.", 1,
                        most_accesses),
          fields::count("in_flight", &Accesses::in_flight, "The core's accesses at a time.", 1,
                        most_accesses_in_flight),
          seed,
          rate};
}

// The fields that were left out are still zero.
void complete_accesses(const Node& statement, Operation& op) {
  Accesses& accesses = op.edit<Accesses>();
  const Bytes room = op.accessed().bytes();
  if (accesses.stride != 0_B && !statement.find("pattern")) accesses.pattern = Pattern::strided;
  if (accesses.size == 0_B) accesses.size = std::min(AccessLimits{}.size, room);
  // This fails if the key is missing.
  if (accesses.pattern == Pattern::strided) statement.at("stride");
  if (accesses.stride == 0_B) accesses.stride = accesses.size;
  if (accesses.pattern == Pattern::sequential && accesses.stride != accesses.size) {
    statement.fail_at("stride", "sequential accesses follow each other; use the pattern 'strided'");
  }
  if (accesses.count == 0) accesses.count = std::min(accesses.places_in(room), most_accesses);
  if (accesses.in_flight == 0)
    accesses.in_flight = accesses.pattern == Pattern::dependent ? 1 : AccessLimits{}.in_flight;
  if (accesses.rate && op.moved_bytes().count() / accesses.rate->count() > 86'400)
    statement.at("rate").expected("a rate at which the accesses take under a day");
}

}  // namespace

Bytes read_size_within(const FieldValue& value, Bytes most) {
  const Bytes size = value.reader.size(value.node);
  if (size == Bytes{} || size > most)
    value.node.expected(fmt::format("a size from 1 B to {}", to_text(most)));
  return size;
}

const OpKind ops::read{"read", OpKind::Category::access, access_fields, complete_accesses};
const OpKind ops::write{"write", OpKind::Category::access, access_fields, complete_accesses};

}  // namespace millrace
