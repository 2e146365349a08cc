#include "sim/frontend/address_trace/address_trace.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/case_conv.hpp>

#include "sim/frontend/address_trace/address_layout.hpp"
#include "sim/io/errors.hpp"
#include "sim/io/files/byte_file.hpp"

namespace millrace {
namespace {

std::string unpacked_extension(const std::filesystem::path& path) {
  return boost::to_lower_copy(unpacked_name(path).extension().string());
}

}  // namespace

bool is_address_trace(const std::filesystem::path& path) {
  const std::string extension = unpacked_extension(path);
  return extension == ".trace" || extension == ".trc" || extension == ".stl" ||
         extension == ".rstl";
}

AddressTrace::AddressTrace(const std::filesystem::path& path, std::string name,
                           const std::vector<std::string>& params)
    : params_(params),
      lines_(path),
      name_(std::move(name)),
      layout_(find_address_layout(lines_, params_)) {
  if (unpacked_extension(path) == ".rstl") layout_.is_relative = true;
}

std::optional<AddressLine> AddressTrace::next_request() {
  // A failed try is slow, so after a few every line is first rewritten as plain words.
  constexpr std::size_t most_failed_tries = 16;
  while (const std::optional<std::string_view> line = lines_.next_line()) {
    if (!holds_a_request(*line)) continue;
    try {
      if (failed_tries_ < most_failed_tries) return parse_address_line(*line, layout_);
    } catch (const AddressLineError&) {
      ++failed_tries_;
    }
    write_as_plain_words(*line, layout_.separator, plain_);
    try {
      if (!plain_.empty()) return parse_address_line(plain_, layout_);
    } catch (const AddressLineError& error) {
      fail(error.what());
    }
  }
  return std::nullopt;
}

void AddressTrace::fail(const std::string& message) const {
  throw InputError(lines_.where(), message);
}

std::optional<Statement> AddressTrace::next() {
  throw InputError(lines_.file().name(), "an address trace has no operations; it can only be run");
}

WorkloadInfo AddressTrace::info() const {
  ParamValues params{{"at", core() ? fmt::format("core:{}", *core()) : "dram"}};
  if (core()) params.emplace("in_flight", static_cast<long double>(params_.in_flight));
  if (params_.wraps) params.emplace("beyond", "wrap");
  if (!params_.columns.empty()) {
    params.emplace("columns", fmt::to_string(fmt::join(params_.columns, ",")));
  }
  if (params_.address_base != 0) {
    params.emplace("address_base", static_cast<long double>(params_.address_base));
  }
  return {name_, params, lines_.file().sha256()};
}

}  // namespace millrace
