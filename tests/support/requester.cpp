#include "tests/support/requester.hpp"

#include <algorithm>

namespace millrace::test {

Requester::Requester(const sc_core::sc_module_name& name)
    : sc_module(name),
      port_("port", {.on_response =
                         [this](const Payload& response) {
                           Request& request = requests_[PacketPool::tag_of(response)];
                           request.done = now();
                           request.status = response.get_response_status();
                           return true;
                         },
                     .on_accepted =
                         [this] {
                           requests_[sent_ - 1].accepted = now();
                           wakeup_.fire_by(now());
                         }}) {}

std::size_t Requester::read(std::uint64_t address, Bytes length, Time when) {
  requests_.push_back({false, Address{address}, length, when});
  return requests_.size() - 1;
}

std::size_t Requester::write(std::uint64_t address, Bytes length, Time when) {
  requests_.push_back({true, Address{address}, length, when});
  return requests_.size() - 1;
}

Time Requester::all_done_at() const {
  return std::ranges::max_element(requests_, {}, &Request::done)->done;
}

void Requester::send_next() {
  if (sent_ == requests_.size()) return;
  const Request& request = requests_[sent_];
  if (request.when > now()) {
    wakeup_.fire_by(request.when);
    return;
  }
  port_.send(pool_.make(request.is_write, request.address, request.length, sent_++));
}

}  // namespace millrace::test
