#include "models/fabric/address_decoder.hpp"

#include <array>

#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

// The endpoint, its local address and the room.
using Decoded = std::array<std::uint64_t, 3>;

Decoded decoded(const AddressDecoder& decoder, std::uint64_t address) {
  const auto [endpoint, local, room] = decoder.decode(Address{address}).value();
  return {endpoint, local.value(), room.count()};
}

TEST_CASE("address decoder: a route of one endpoint gives offsets, and a gap gives nothing") {
  const AddressDecoder decoder("map", {{{Address{1000}, 100_B}}, {{Address{2000}, 50_B}}});
  CHECK(decoded(decoder, 1000) == Decoded{0, 0, 100});
  CHECK(decoded(decoder, 1099) == Decoded{0, 99, 1});
  CHECK(decoded(decoder, 2010) == Decoded{1, 10, 40});
  for (const std::uint64_t address : {0, 999, 1100, 1999, 2050}) {
    CHECK_FALSE(decoder.decode(Address{address}));
  }
}

TEST_CASE("address decoder: the endpoints of an interleaved route take its stripes in turn") {
  // Endpoints 1 to 3 share seven and a half stripes of 100 B.
  const AddressDecoder decoder(
      "map", {{{Address{}, 10_B}}, {{Address{1050}, 750_B}, 3, 100_B}, {{Address{5000}, 10_B}}});
  CHECK(decoder.endpoint_count() == 5);
  CHECK(decoded(decoder, 1050) == Decoded{1, 0, 100});
  CHECK(decoded(decoder, 1050 + 99) == Decoded{1, 99, 1});
  CHECK(decoded(decoder, 1050 + 100) == Decoded{2, 0, 100});
  CHECK(decoded(decoder, 1050 + 230) == Decoded{3, 30, 70});
  CHECK(decoded(decoder, 1050 + 300) == Decoded{1, 100, 100});
  CHECK(decoded(decoder, 1050 + 710) == Decoded{2, 210, 40});
  CHECK_FALSE(decoder.decode(Address{1050 + 750}));
  CHECK(decoded(decoder, 5000) == Decoded{4, 0, 10});
}

TEST_CASE("address decoder: a route needs an endpoint, and a stripe if it has several") {
  CHECK_THROWS_WITH(AddressDecoder("map", {{{Address{}, 4_KiB}, 0}}),
                    "map: route 0 has no endpoint");
  CHECK_THROWS_WITH(AddressDecoder("map", {{{Address{}, 4_KiB}}, {{Address{4096}, 4_KiB}, 2}}),
                    "map: route 1 has several endpoints but no stripe");
}

}  // namespace
}  // namespace millrace::test
