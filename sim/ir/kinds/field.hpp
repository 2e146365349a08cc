#pragma once

#include <functional>

#include "sim/io/json/node.hpp"
#include "sim/ir/operation.hpp"

namespace millrace {

// Reads the values of a trace, which may refer to its parameters and tensors.
class ValueReader {
 public:
  virtual ~ValueReader() = default;

  virtual std::uint64_t count(const Node& node, std::uint64_t min, std::uint64_t max) const = 0;
  // A size is a number of bytes, or has its unit.
  virtual Bytes size(const Node& node) const = 0;
  virtual std::string text(const Node& node) const = 0;
  // "x", or "x[0:64, 3, ::2]".
  virtual View view(const Node& node) const = 0;
};

// The value that a trace gives for a field.
struct FieldValue {
  Node node;
  const ValueReader& reader;
  Labels& labels;

  FieldValue at(Node other) const { return {std::move(other), reader, labels}; }
  std::uint64_t count(std::uint64_t min, std::uint64_t max = max_elements) const {
    return reader.count(node, min, max);
  }
  std::string text() const { return reader.text(node); }
  View view() const { return reader.view(node); }
  Label label() const { return labels.of(text()); }
  // A single value stands for a list of one.
  std::vector<FieldValue> items() const;
  std::vector<View> views() const;
  // The place of its text among `names`.
  std::size_t choice(std::string_view what, const std::vector<std::string_view>& names) const;
  // Its strings have their parameters replaced, and are then read as `--set` reads a value.
  Node with_params() const;
};

// Spells views and labels for a trace that is being written.
class ValueWriter {
 public:
  virtual ~ValueWriter() = default;

  virtual std::string text_of(const View& view) = 0;
  virtual std::string text_of(Label label) const = 0;
  Json texts_of(std::span<const View> views);
};

// The form of a field's value, which the schema shows to editors.
struct FieldType {
  enum class Form {
    flag,
    count,
    counts,
    sides,  // One count, or a list of up to `most_sides`.
    size,
    time,
    delay,  // A time, or cycles.
    bandwidth,
    name,  // One of `names`.
    text,
    texts,  // One text, or a list of them.
    count_or_text,
    flag_or_text,
    text_or_counts,
    steps,    // One fused step, or a list of them, whose functions are among `names`.
    choices,  // The keys of the config's `compile` block that apply to one operation.
  };

  Form form;
  std::uint64_t least = 0;
  std::size_t most_sides = 0;
  std::vector<std::string_view> names;
};

// One key of an operation in a trace: what it may hold, how it is read, and how it is written.
struct OpField {
  std::string_view key;
  FieldType type;
  std::string description;
  std::function<void(const FieldValue&, Operation&)> read;
  // It returns null if the key is to be left out.
  std::function<Json(const Operation&, ValueWriter&)> write;
  bool is_required = false;
};

std::vector<OpField> operator+(std::vector<OpField> first, const std::vector<OpField>& second);

// The kind's own fields, and then those that every operation has.
const std::vector<OpField>& fields_of(const OpKind& kind);

// The names that an operation's `op` may have, with `repeat`.
const std::vector<std::string_view>& operation_names();

// The place of an operation's name among `names`.
std::size_t find_operation(const FieldValue& name, std::string_view what,
                           const std::vector<std::string_view>& names);

// A name from another format may hold what the trace language would take for a parameter.
std::string without_parameters(std::string name);

}  // namespace millrace
