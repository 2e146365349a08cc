#pragma once

#include <map>
#include <ostream>
#include <unordered_map>
#include <unordered_set>

#include "sim/io/json/json.hpp"
#include "sim/ir/task.hpp"
#include "sim/machine/memory_map.hpp"

namespace millrace {

// Writes the compiler's tasks in the trace language, with every tensor pinned and every unit named.
class TraceWriter {
 public:
  // A streamed trace declares each tensor before its first use. Any other is kept until finish().
  TraceWriter(std::ostream& out, bool is_streamed, const Config& config, const MemoryMap& memories,
              const std::string& description);

  void add(const Task& task);
  void finish();

 private:
  struct Declared {
    std::shared_ptr<const Tensor> tensor;  // so that no other takes its address
    std::string name;
  };
  using TileKey = std::tuple<Address, Shape, DataType>;

  Json json_of(const Task& task);
  void add_operands(const Task& task, Json& json);
  void add_compute(const Task& task, Json& json);
  std::string text_of(const View& view);
  Json texts_of(const std::vector<View>& views);
  const std::string& name_of(const std::shared_ptr<const Tensor>& tensor);
  std::string declare(const Tensor& tensor, bool has_values = false);
  void write_line(const std::string& line);

  std::ostream& out_;
  bool is_streamed_;
  const Config& config_;
  const MemoryMap& memories_;
  std::unordered_map<const Tensor*, Declared> declared_;
  std::map<TileKey, std::string> tiles_;
  std::unordered_set<std::string> names_;
  std::string tensors_, ops_;
  std::string group_;  // the name of the open operation
};

}  // namespace millrace
