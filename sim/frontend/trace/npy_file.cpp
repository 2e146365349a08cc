#include "sim/frontend/trace/npy_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/tokenizer.hpp>

#include "sim/io/errors.hpp"
#include "sim/io/files/text_file.hpp"
#include "sim/io/process/memory_limit.hpp"
#include "sim/io/quantity.hpp"

namespace millrace {
namespace {

std::uint64_t unsigned_of(std::string_view bytes, bool big_endian) {
  std::uint64_t value = 0;
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    value = value << 8U | static_cast<unsigned char>(bytes[big_endian ? i : bytes.size() - 1 - i]);
  }
  return value;
}

// A header reads: {'descr': '<i8', 'fortran_order': False, 'shape': (3, 4), }
struct NpyHeader {
  std::string type;
  bool column_major = false;
  std::vector<long double> shape;

  explicit NpyHeader(const std::string& text) {
    std::string key;
    const boost::char_separator<char> marks(" \n{}()':,\"");
    for (const std::string& token : boost::tokenizer<boost::char_separator<char>>(text, marks)) {
      if (token == "descr" || token == "fortran_order" || token == "shape") {
        key = token;
      } else if (key == "descr") {
        type += token;
      } else if (key == "fortran_order") {
        column_major = token == "True";
      } else {
        shape.push_back(parse_number(token).value_or(0));
      }
    }
  }
};

}  // namespace

std::vector<std::int64_t> read_npy(const std::filesystem::path& path) {
  const auto require = [&path](bool holds, const std::string& message) {
    if (!holds) throw InputError(path.string(), message);
  };
  ByteFile file(path);
  std::string content;
  while (file.append_to(content)) {
    require(std::max<std::uint64_t>(content.size(), file.size()) <= largest_document,
            "it is larger than the limit of " + to_text(Bytes{largest_document}));
  }
  require(content.size() >= 12 && content.starts_with("\x93NUMPY"), "this is not a .npy file");
  const std::size_t header_start = content[6] == 1 ? 10 : 12;
  const std::size_t header_size = unsigned_of(content.substr(8, header_start - 8), false);
  require(header_start + header_size <= content.size(), "the file is cut short in its header");
  const NpyHeader header(content.substr(header_start, header_size));

  const std::string& type = header.type;
  require(type.size() == 3 && (type[1] == 'i' || type[1] == 'u') &&
              std::string_view("1248").find(type[2]) != std::string::npos,
          "its type is '" + type.substr(0, 40) + "'; expected integers");
  require(!header.column_major || header.shape.size() <= 1,
          "it is in Fortran order; save numpy.ascontiguousarray of it");
  const std::size_t size = type[2] - '0';
  const std::string_view data = std::string_view(content).substr(header_start + header_size);
  long double expected = size;
  for (const long double extent : header.shape) expected *= extent;
  require(expected == data.size(), fmt::format("its shape needs {} bytes of data, but it has {}",
                                               static_cast<double>(expected), data.size()));

  const std::size_t count = data.size() / size;
  const auto shortfall =
      memory_shortfall(static_cast<double>(content.size() + count * sizeof(std::int64_t)));
  require(!shortfall, fmt::format("its {} indices would take {}", count, shortfall.value_or("")));

  std::vector<std::int64_t> values;
  values.reserve(count);
  const std::size_t spare_bits = type[1] == 'i' ? 64 - 8 * size : 0;
  for (std::size_t at = 0; at < data.size(); at += size) {
    const std::uint64_t bits = unsigned_of(data.substr(at, size), type[0] == '>');
    if (type[1] == 'u' && bits > INT64_MAX) {
      throw InputError(path.string(),
                       fmt::format("value {} is {}; expected less than 2^63", values.size(), bits));
    }
    values.push_back(static_cast<std::int64_t>(bits << spare_bits) >> spare_bits);
  }
  return values;
}

}  // namespace millrace
