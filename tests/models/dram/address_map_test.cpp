#include "models/dram/address_map.hpp"

#include <set>

#include "models/kit/base/random.hpp"
#include "tests/models/dram/devices.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

// A small memory with counts of any kind, its fields in any order and split anywhere.
DramParams random_memory(Random& random) {
  DramParams params = device("ddr4-3200");
  const bool powers_of_two = random.below(3) == 0;
  const std::array<std::pair<std::string, std::uint64_t*>, 7> fields = {{
      {"channel", &params.channels},
      {"pseudo_channel", &params.pseudo_channels},
      {"rank", &params.ranks},
      {"bank_group", &params.bank_groups},
      {"bank", &params.banks_per_group},
      {"row", &params.rows},
      {"column", &params.columns},
  }};
  std::vector<std::string> order;
  for (const auto& [name, count] : fields) {
    *count = powers_of_two ? 1U << random.below(3) : 1 + random.below(name == "channel" ? 7 : 4);
    auto place = order.begin() + static_cast<std::ptrdiff_t>(random.below(order.size() + 1));
    const std::ptrdiff_t before = place - order.begin();
    order.insert(place, name);
    if (*count % 2 == 0 && random.below(2) == 0) {
      order.insert(order.begin() + static_cast<std::ptrdiff_t>(random.below(before + 1)),
                   name + ":1");
    }
  }
  params.columns *= params.burst_length;
  params.mapping = {"byte"};
  params.mapping.insert(params.mapping.end(), order.begin(), order.end());

  const auto whole_bits = static_cast<std::uint64_t>(std::countr_zero(params.capacity().count()));
  for (std::uint64_t terms = random.below(5); terms > 0; --terms) {
    if (whole_bits > 6 && random.below(2) == 0) {
      const std::uint64_t target = 6 + random.below(whole_bits - 6);
      params.hash.push_back(std::to_string(target) + "^" +
                            std::to_string(target + 1 + random.below(4)) + "^" +
                            std::to_string(target + 5 + random.below(4)));
    } else {
      const std::uint64_t target = random.below(2) * random.below(7);
      params.hash.push_back(fields[target].first + "^" +
                            fields[(target + 1 + random.below(6)) % 7].first);
    }
  }
  if (random.below(2) == 0) params.hash.emplace_back("auto");
  return params;
}

TEST_CASE("dram: every mapping is one-to-one, and keeps a stripe in one channel") {
  Random random(GENERATE(range(0, 500)));
  const DramParams params = random_memory(random);
  CAPTURE(params.mapping, params.hash, params.channels);
  const AddressMap map(params);
  const std::uint64_t bursts = params.capacity().count() / 64;
  std::set<DramLocation> places;
  bool in_range = true;
  bool striped = true;
  Locator locator(map);
  bool located_alike = true;
  for (std::uint64_t burst = 0; burst < bursts; ++burst) {
    const DramLocation place = map.locate(burst);
    places.insert(place);
    located_alike &= locator.locate(burst) == place;
    in_range &= place.channel < params.channels && place.bank < params.banks_per_channel() &&
                place.row < params.rows && place.column < params.columns / params.burst_length;
    striped &= place.channel == map.locate(burst - burst % map.stripe()).channel;
  }
  CHECK(places.size() == bursts);
  CHECK(in_range);
  CHECK(striped);
  CHECK(located_alike);
}

TEST_CASE("dram: fields lie where the mapping says") {
  // Bit 5 pseudo-channel, 6-7 group, 8-10 channel, 11-15 column, 16-17 bank, 18 up row.
  const AddressMap stack(device("hbm2-2000", "channels=8"));
  const std::uint64_t address = 77U << 18U | 3U << 16U | 9U << 11U | 5U << 8U | 2U << 6U | 1U << 5U;
  CHECK(stack.locate(address / 32) == DramLocation{5, 16 + 2 * 4 + 3, 77, 9});

  // The eighth stripe of 256 B is the third of channel 1.
  const AddressMap three(device("hbm2-2000", "channels=3"));
  CHECK(three.locate(7 * 256 / 32) == DramLocation{1, 0, 0, 2});
}

TEST_CASE("dram: three ranks can lie in two separate bits") {
  // Of a burst's number, bits 0 and 3 are the rank, 1 the channel, and 2 and 4 the row.
  const std::string sizes = "channels=2 ranks=3 bank_groups=1 banks_per_group=1 rows=4 columns=8 ";
  const AddressMap map(device("ddr4-3200", sizes + "mapping=byte/rank:1/channel/row:1/rank/row"));
  CHECK(map.locate(0b00111) == DramLocation{1, 1, 1, 0});
  CHECK(map.locate(0b01100) == DramLocation{0, 2, 1, 0});
  CHECK(map.locate(0b01001) == DramLocation{0, 2, 2, 0});
  CHECK(map.locate(0b10001) == DramLocation{0, 1, 2, 0});
  std::set<DramLocation> places;
  for (std::uint64_t burst = 0; burst < 24; ++burst) {
    const DramLocation place = map.locate(burst);
    if (place.bank < 3 && place.row < 4) places.insert(place);
  }
  CHECK(places.size() == 24);

  CHECK_THROWS_WITH(AddressMap(device("ddr4-3200", sizes + "mapping=byte/rank:1/channel/rank/row")),
                    Catch::Contains("second highest address bit"));
}

TEST_CASE("dram: every device changes channel at bit 8") {
  const DramParams params = device(GENERATE(from_range(shipped_devices)), "channels=4");
  CHECK(params.burst_size() * AddressMap(params).stripe() == 256_B);
}

constexpr const char* blocks_of_256 =
    " mapping=byte/column:256B/channel/pseudo_channel/bank_group/column/bank/rank/row";

TEST_CASE("dram: a width in bytes keeps a block of that size in one row of any device") {
  const DramParams params =
      device(GENERATE(from_range(shipped_devices)), std::string("channels=5") + blocks_of_256);
  const AddressMap map(params);
  const auto bursts = static_cast<std::uint32_t>(256 / params.burst_size().count());
  CHECK(map.locate(bursts - 1) == DramLocation{0, 0, 0, bursts - 1});
  CHECK(map.locate(bursts) == DramLocation{1, 0, 0, 0});
  CHECK_THROWS_WITH(AddressMap(device("hbm2-2000", "mapping=byte/column:96B")),
                    Catch::Contains("power of two of bytes"));
}

TEST_CASE("dram: the hash auto spreads every stride of a power of two evenly") {
  const AddressMap map(device("hbm2-2000", std::string("channels=8 hash=auto") + blocks_of_256));
  for (std::uint64_t stride = 256; stride <= 64U << 20U; stride *= 2) {
    // There are 8 channels of 8 bank groups.
    std::set<std::pair<std::uint32_t, std::uint32_t>> groups;
    for (std::uint64_t i = 0; i < 64; ++i) {
      const DramLocation place = map.locate(i * stride / 32);
      groups.emplace(place.channel, place.bank / 4);
    }
    CAPTURE(stride);
    CHECK(groups.size() == 64);
  }
}

TEST_CASE("dram: hash terms change what they name") {
  const AddressMap bits(device("hbm2-2000", "channels=8 hash=9^13^21"));
  CHECK(bits.locate((1U << 13U) / 32).channel == 2);
  CHECK(bits.locate((1U << 13U | 1U << 21U) / 32).channel == 0);

  // Row 0b100111 folds to 10 ^ 01 ^ 11 = 0, and row 0b100110 to 1.
  const AddressMap fields(device("ddr4-3200", "hash=bank^row"));
  CHECK(fields.locate((0b100111U << 17U) / 64).bank == 0);
  CHECK(fields.locate((0b100110U << 17U) / 64).bank == 1);
}

}  // namespace
}  // namespace millrace::test
