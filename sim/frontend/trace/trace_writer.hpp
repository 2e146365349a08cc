#pragma once

#include <map>
#include <ostream>
#include <unordered_set>

#include "sim/ir/kinds/field.hpp"
#include "sim/ir/task.hpp"

namespace millrace {

// Writes a program in the trace language, at any stage of the compiler. A tensor whose views are
// bound is declared at its first use, pinned to its layout.
class TraceWriter : private ValueWriter {
 public:
  // A streamed trace has one statement on each line. Any other is kept until finish().
  TraceWriter(std::ostream& out, bool is_streamed, const Config& config, const MemoryMap& memories,
              const Labels& labels, std::string description);

  // Writes the head of the trace, which names the last stage that it has been through. Call it
  // first.
  void begin(std::string_view stage);

  // Declares tensors that are not placed yet, as their workload did.
  void add(const Declarations& tensors);
  void add(Operation op);
  // A task is written as the operation that gives just that task, with its unit named.
  void add(const Task& task);
  void finish();

 private:
  struct Declared {
    View whole;  // It keeps others from taking the addresses of the key.
    std::string name;
  };
  using TileKey = std::tuple<Address, Shape, DataType, bool>;

  std::string text_of(const View& view) override;
  std::string text_of(Label label) const override;
  Directives directives_for(const Task& task) const;
  void write_operation(const Operation& op);
  const std::string& name_of(const View& view);
  Json declaration_of(const View& whole, bool has_values);
  std::string unique_name(const Tensor& tensor);
  std::string declare_placed(const View& whole, bool has_values);
  void write_line(const std::string& line);

  std::ostream& out_;
  bool is_streamed_;
  const Config& config_;
  const MemoryMap& memories_;
  const Labels& labels_;
  std::string description_;
  std::map<std::pair<const Tensor*, const Layout*>, Declared> declared_;
  std::map<TileKey, std::string> tiles_;
  std::unordered_set<std::string> names_;
  std::string tensors_, ops_;
  std::string group_;  // The open operation has this name.
};

}  // namespace millrace
