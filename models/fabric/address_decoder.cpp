#include "models/fabric/address_decoder.hpp"

#include <stdexcept>

namespace millrace {

AddressDecoder::AddressDecoder(const std::string& owner, const std::vector<Route>& routes) {
  for (const Route& route : routes) {
    const auto refuse = [&](const char* fault) {
      throw std::invalid_argument(owner + ": route " + std::to_string(entries_.size()) + fault);
    };
    if (route.endpoints == 0) refuse(" has no endpoint");
    if (route.endpoints > 1 && route.stripe == 0_B) refuse(" has several endpoints but no stripe");
    if (!entries_.empty()) {
      const AddressRange before = entries_.back().range;
      if (route.range.begin < before.begin || route.range.begin - before.begin < before.size) {
        refuse(" begins before the previous one ends");
      }
    }
    entries_.push_back({route, endpoint_count_});
    endpoint_count_ += route.endpoints;
  }
}

}  // namespace millrace
