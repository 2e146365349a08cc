#include "models/link/link_port.hpp"

#include <stdexcept>
#include <string>

#include "models/link/interconnect.hpp"
#include "models/link/link_causes.hpp"

namespace millrace {
namespace {

// The credits limit what is under way. This only bounds what a requester may have waiting.
constexpr std::size_t link_port_depth = 65536;

}  // namespace

LinkPort::LinkPort(const sc_core::sc_module_name& name, const LinkParams& params, std::size_t ports)
    : Memory(name, LinkWindow::size_of_all, ports, link_port_depth),
      peak_gb_s_(params.peak_gb_s()) {}

const CounterTable<LinkPort>& LinkPort::counter_table() {
  static const CounterTable<LinkPort> table{
      {"wire_bytes", "B",
       "What was sent, with its packet overhead, once for each hop that it took on a ring.",
       [](const LinkPort& port) { return port.wire_bytes_.count(); }},
  };
  return table;
}

bool LinkPort::accept(const Request& request) {
  if (interconnect_ == nullptr)
    throw std::logic_error(std::string(name()) + " is attached to no interconnect");
  interconnect_->take(chip_, request);
  return true;
}

Cause LinkPort::full_port_cause() const {
  return cause::link_credits;
}

}  // namespace millrace
