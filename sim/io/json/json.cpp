#include "sim/io/json/json.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <unordered_set>

#include "sim/io/errors.hpp"
#include "sim/io/json/json_syntax.hpp"
#include "sim/io/process/memory_limit.hpp"

namespace millrace {
namespace {

// The library's own builder keeps the last of two equal keys, and takes quadratic time on the
// keys of an ordered object.
class DocumentBuilder : public nlohmann::json_sax<Json> {
 public:
  DocumentBuilder(std::string_view text, const std::string& where) : text_(text), where_(where) {}

  // Returns null after a syntax error.
  JsonPtr build() {
    const bool is_valid = Json::sax_parse(text_, this, Json::input_format_t::json, /*strict=*/true,
                                          /*ignore_comments=*/true);
    if (document_.is_object()) document_.erase("$schema");  // only editors read this key
    return is_valid ? std::make_shared<Json>(std::move(document_)) : nullptr;
  }
  const std::string& syntax_error() const { return syntax_error_; }

  bool null() override { return add(nullptr); }
  bool boolean(bool value) override { return add(value); }
  bool number_integer(number_integer_t value) override { return add(value); }
  bool number_unsigned(number_unsigned_t value) override { return add(value); }
  bool number_float(number_float_t value, const string_t& /*text*/) override { return add(value); }
  bool string(string_t& value) override { return add(std::move(value)); }
  bool binary(binary_t& value) override { return add(std::move(value)); }
  bool start_object(std::size_t /*size*/) override { return open(Json::object()); }
  bool start_array(std::size_t /*size*/) override { return open(Json::array()); }
  bool end_array() override { return close(); }
  bool end_object() override { return close(); }

  bool key(string_t& name) override {
    Level& level = levels_.back();
    if (!level.keys.insert(name).second) {
      throw InputError(where_, fmt::format("{}{}: this key comes twice; keep one", path(), name));
    }
    level.members.emplace_back(std::move(name), nullptr);
    return true;
  }

  bool parse_error(std::size_t position, const std::string& /*token*/,
                   const Json::exception& error) override {
    syntax_error_ = describe_syntax_error(text_, position, error.what());
    return false;
  }

 private:
  struct Level {
    Json value;
    std::vector<std::pair<std::string, Json>> members;
    std::unordered_set<std::string> keys;
  };
  static constexpr std::size_t deepest = 64;

  bool add(Json value) {
    if (levels_.empty()) {
      document_ = std::move(value);
    } else if (levels_.back().value.is_array()) {
      levels_.back().value.push_back(std::move(value));
    } else {
      levels_.back().members.back().second = std::move(value);
    }
    return true;
  }

  bool open(Json container) {
    if (levels_.size() == deepest) {
      throw InputError(where_, fmt::format("nested deeper than the limit of {} levels", deepest));
    }
    levels_.push_back({std::move(container)});
    return true;
  }

  bool close() {
    Level level = std::move(levels_.back());
    levels_.pop_back();
    if (level.value.is_object()) {
      level.value = Json::object_t(std::make_move_iterator(level.members.begin()),
                                   std::make_move_iterator(level.members.end()));
    }
    return add(std::move(level.value));
  }

  std::string path() const {
    std::string text;
    for (std::size_t i = 0; i + 1 < levels_.size(); ++i) {
      const Level& level = levels_[i];
      text += level.value.is_array() ? fmt::format("[{}]", level.value.size())
                                     : (i == 0 ? "" : ".") + level.members.back().first;
    }
    return text.empty() ? text : text + ".";
  }

  std::string_view text_;
  const std::string& where_;
  Json document_;
  std::string syntax_error_;
  std::vector<Level> levels_;
};

// A parsed document takes many times the memory of its text. Its commas and colons tell about how
// many values and keys it has.
void check_room_to_parse(std::string_view text, const std::string& where) {
  constexpr std::size_t short_text = 1U << 20U;
  if (text.size() < short_text) return;
  const auto values = static_cast<std::size_t>(std::ranges::count(text, ','));
  const auto keys = static_cast<std::size_t>(std::ranges::count(text, ':'));
  const std::size_t size = text.size() + values * sizeof(Json) + keys * sizeof(std::string);
  if (const auto shortfall = memory_shortfall(static_cast<double>(size))) {
    throw InputError(where, "parsing it would take " + *shortfall +
                                "; write a long trace as .jsonl, and indices as a .npy file");
  }
}

}  // namespace

JsonPtr parse_json(std::string_view text, const std::string& where) {
  check_room_to_parse(text, where);
  if (JsonPtr document = DocumentBuilder(text, where).build()) return document;
  const std::string strict = to_strict_json(text);
  DocumentBuilder builder(strict, where);
  if (JsonPtr document = builder.build()) return document;
  throw InputError(where, builder.syntax_error());
}

JsonPtr parse_argument(std::string_view text, const std::string& where) {
  return Json::accept(text) ? parse_json(text, where) : std::make_shared<Json>(text);
}

}  // namespace millrace
