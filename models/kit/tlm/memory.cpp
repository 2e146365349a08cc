#include "models/kit/tlm/memory.hpp"

#include "models/kit/tlm/attributes.hpp"
#include "models/kit/tlm/rows.hpp"

namespace millrace {

Memory::Port::Port(Memory& memory, std::size_t index)
    : target(sc_core::sc_gen_unique_name("port"),
             {.on_request = [&memory, index](
                                Payload& payload,
                                Time offered) { return memory.offer({&payload, index, offered}); },
              .on_delivered =
                  [this, &memory] {
                    if (held-- == memory.depth_) target.retry();
                  },
              .on_debug = [&memory](Payload& payload) { return memory.debug(payload); }}) {}

Memory::Memory(const sc_core::sc_module_name& name, Bytes capacity, std::size_t ports,
               std::size_t depth)
    : sc_module(name), capacity_(capacity), depth_(depth) {
  for (std::size_t index = 0; index < ports; ++index)
    ports_.push_back(std::make_unique<Port>(*this, index));
}

bool Memory::offer(const Request& request) {
  Port& port = *ports_[request.port];
  if (port.held == depth_) return false;

  Payload& payload = *request.payload;
  if (!(is_plain(payload) && holds(payload)) && answer_at_once(port, payload)) return true;

  if (request.breakdown != nullptr && now() > request.offered) {
    request.breakdown->enter_slot(full_port_cause());
  }
  if (!accept(request)) return false;
  ++port.held;
  ++traffic_.of(request.is_write()).issued;
  if (carries_data(payload)) move_data(payload);
  return true;
}

bool Memory::holds(const Payload& payload) const {
  const Bytes start{payload.get_address()};
  return start < capacity_ && length_of(payload) <= capacity_ - start;
}

bool Memory::answer_at_once(Port& port, Payload& payload) {
  const std::optional<tlm::tlm_response_status> status =
      holds(payload) ? immediate_status(payload, payload.is_read() || masks_writes())
                     : tlm::TLM_ADDRESS_ERROR_RESPONSE;
  if (!status) return false;
  ++port.held;
  payload.set_response_status(*status);
  port.target.respond(payload);
  return true;
}

// The debug interface has neither byte enables nor streaming, and may stop short.
unsigned Memory::debug(Payload& payload) {
  const Bytes start{payload.get_address()};
  if (start >= capacity_ || payload.get_data_ptr() == nullptr) return 0;
  if (payload.get_command() == tlm::TLM_IGNORE_COMMAND) return 0;
  const Bytes length = std::min(length_of(payload), capacity_ - start);
  prepare_contents({address_of(payload), length}, payload.is_write());
  copy(payload, address_of(payload), 0, length.count());
  return static_cast<unsigned>(length.count());
}

void Memory::copy(const Payload& payload, Address address, std::size_t first, std::size_t count) {
  const std::span data(payload.get_data_ptr() + first, count);

  if (payload.is_write()) {
    contents_.write(address, data);
  } else {
    contents_.read(address, data);
  }
}

void Memory::move_data(const Payload& payload) {
  const StridedRange rows = rows_of(payload);
  const std::size_t length = rows.first.size.count();
  for (std::uint64_t row = 0; row < rows.count; ++row) {
    prepare_contents(rows[row], payload.is_write());
    if (payload.get_byte_enable_ptr() == nullptr) {
      copy(payload, rows[row].begin, row * length, length);
      continue;
    }
    for (std::size_t byte = 0; byte < length; ++byte) {
      if (is_enabled(payload, row * length + byte))
        copy(payload, rows[row].begin + Bytes{byte}, row * length + byte, 1);
    }
  }
}

void Memory::respond(const Request& request) {
  traffic_.of(request.is_write()).complete(request.length(), now() - request.offered);
  if (request.breakdown != nullptr) request.breakdown->leave_slot();
  request.payload->set_response_status(tlm::TLM_OK_RESPONSE);
  ports_[request.port]->target.respond(*request.payload);
}

}  // namespace millrace
