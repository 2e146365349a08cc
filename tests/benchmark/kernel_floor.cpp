// kernel_floor wake|hop COUNT
// Has the SystemC kernel do COUNT steps and nothing else, and prints how many it did.

#include <tlm_utils/peq_with_cb_and_phase.h>
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>

#include <iostream>
#include <string>
#include <systemc>

namespace {

// A method process that wakes itself by a timed event.
class Waker : public sc_core::sc_module {
 public:
  Waker(const sc_core::sc_module_name& name, long count) : sc_module(name), count_(count) {
    sc_core::sc_spawn_options options;
    options.spawn_method();
    options.set_sensitivity(&wakeup_);
    sc_core::sc_spawn([this] { wake(); }, "wake", &options);
  }

  long done = -1;  // the first call is the kernel's start

 private:
  void wake() {
    if (++done < count_) wakeup_.notify(step_);
  }

  long count_;
  sc_core::sc_time step_{1, sc_core::SC_NS};
  sc_core::sc_event wakeup_;
};

// Both ends of one hop. Each of the four phases goes through a stock payload event queue.
class Hop : public sc_core::sc_module {
 public:
  Hop(const sc_core::sc_module_name& name, long count) : sc_module(name), count_(count) {
    initiator_.register_nb_transport_bw(this, &Hop::to_initiator);
    target_.register_nb_transport_fw(this, &Hop::to_target);
    initiator_.bind(target_);
  }

  long done = 0;

 private:
  using Payload = tlm::tlm_generic_payload;

  void start_of_simulation() override { request(); }

  void request() {
    if (done < count_) forward(tlm::BEGIN_REQ);
  }
  void forward(tlm::tlm_phase phase) {
    sc_core::sc_time delay = step_;
    initiator_->nb_transport_fw(payload_, phase, delay);
  }
  void backward(tlm::tlm_phase phase, sc_core::sc_time delay) {
    target_->nb_transport_bw(payload_, phase, delay);
  }

  tlm::tlm_sync_enum to_target(Payload& payload, tlm::tlm_phase& phase, sc_core::sc_time& delay) {
    target_queue_.notify(payload, phase, delay);
    return tlm::TLM_ACCEPTED;
  }
  tlm::tlm_sync_enum to_initiator(Payload& payload, tlm::tlm_phase& phase,
                                  sc_core::sc_time& delay) {
    initiator_queue_.notify(payload, phase, delay);
    return tlm::TLM_ACCEPTED;
  }

  void at_target(Payload&, const tlm::tlm_phase& phase) {
    if (phase == tlm::BEGIN_REQ) {
      backward(tlm::END_REQ, step_);
      backward(tlm::BEGIN_RESP, step_ + step_);
    } else {
      ++done;
      request();
    }
  }
  void at_initiator(Payload&, const tlm::tlm_phase& phase) {
    if (phase == tlm::BEGIN_RESP) forward(tlm::END_RESP);
  }

  long count_;
  sc_core::sc_time step_{1, sc_core::SC_NS};
  Payload payload_;
  tlm_utils::simple_initiator_socket<Hop> initiator_{"initiator"};
  tlm_utils::simple_target_socket<Hop> target_{"target"};
  tlm_utils::peq_with_cb_and_phase<Hop> initiator_queue_{this, &Hop::at_initiator};
  tlm_utils::peq_with_cb_and_phase<Hop> target_queue_{this, &Hop::at_target};
};

template <class Steps>
int run(long count) {
  Steps steps("steps", count);
  sc_core::sc_start();
  std::cout << "steps done: " << steps.done << '\n';
  return 0;
}

}  // namespace

int sc_main(int argc, char** argv) {
  const std::string step = argc == 3 ? argv[1] : "";
  if (step == "wake") return run<Waker>(std::stol(argv[2]));
  if (step == "hop") return run<Hop>(std::stol(argv[2]));
  std::cerr << "Usage: kernel_floor wake|hop COUNT\n";
  return 2;
}
