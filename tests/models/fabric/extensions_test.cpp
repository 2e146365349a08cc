// Extensions on their way through crossbars, in both directions.

#include <tlm_utils/simple_target_socket.h>

#include "models/fabric/crossbar.hpp"
#include "tests/models/kit/foreign_platform.hpp"

namespace millrace::test::foreign {
namespace {

// It counts its instances, and takes nothing back from a clone.
template <int kind, bool clones>
struct Note : tlm::tlm_extension<Note<kind, clones>> {
  explicit Note(int number) : value(number) { ++alive; }
  ~Note() override { --alive; }
  tlm::tlm_extension_base* clone() const override { return clones ? new Note(value) : nullptr; }
  void copy_from(const tlm::tlm_extension_base& /*other*/) override {}

  static inline int alive = 0;
  int value;
};
using UniqueNote = Note<0, false>;
using ClonedNote = Note<1, true>;
using AddedNote = Note<2, false>;
using AutomaticNote = Note<3, false>;

// A processor, two crossbars in a row, and a blocking target that does what the test says.
struct Relay : sc_core::sc_module {
  Relay(const sc_core::sc_module_name& name, std::function<void(Payload&)> on_call)
      : sc_module(name), serve(std::move(on_call)) {
    socket.register_b_transport(this, &Relay::b_transport);
    processor.socket.bind(near.input(0));
    near.output(0, 0).bind(far.input(0));
    far.output(0, 0).bind(socket);
  }
  void b_transport(Payload& payload, sc_time& /*delay*/) {
    serve(payload);
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
  }

  std::function<void(Payload&)> serve;
  Processor processor{"processor"};
  Crossbar near{"near", FabricParams{}, 1, {{{Address{}, 4_KiB}, 1}}};
  Crossbar far{"far", FabricParams{}, 1, {{{Address{}, 4_KiB}, 1}}};
  tlm_utils::simple_target_socket<Relay> socket{"socket"};
};

TEST_CASE("fabric: extensions reach the target, and its changes and additions come back") {
  Relay relay("relay", [](Payload& payload) {
    if (auto* note = payload.get_extension<UniqueNote>()) note->value += 10;
    if (auto* note = payload.get_extension<ClonedNote>()) note->value += 10;
    payload.set_extension(new AddedNote(3));
    payload.set_auto_extension(new AutomaticNote(4));
  });
  const auto value_in = []<class Kind>(const Kind* note) { return note ? note->value : 0; };
  run_threads({[&] {
    for (const bool blocks : {true, false}) {
      Access access(reading, 0, Data(4));
      access.set_extension(new UniqueNote(1));
      access.set_extension(new ClonedNote(2));
      if (blocks) {
        relay.processor.call(access);
      } else {
        relay.processor.begin(access);
      }
      sc_core::wait(1, sc_core::SC_US);
      CHECK(value_in(access.get_extension<UniqueNote>()) == 11);
      CHECK(value_in(access.get_extension<ClonedNote>()) == 12);
      CHECK(value_in(access.get_extension<AddedNote>()) == 3);
      CHECK(value_in(access.get_extension<AutomaticNote>()) == 4);
    }
    CHECK(UniqueNote::alive + ClonedNote::alive + AddedNote::alive + AutomaticNote::alive == 0);

    // In a pooled payload, only the automatic one goes when the payload returns to its pool.
    PacketPool pool;
    Packet& pooled = pool.make(false, Address{}, 4_B, 0);
    pooled.acquire();
    relay.processor.call(pooled);
    CHECK(value_in(pooled.get_extension<AutomaticNote>()) == 4);
    pooled.release();
    CHECK(AutomaticNote::alive == 0);
    CHECK(AddedNote::alive == 1);
  }});
}

TEST_CASE("fabric: a killed caller's request goes on with clones of its extensions") {
  std::vector<int> seen;
  Relay relay("relay", [&](Payload& payload) {
    if (auto* note = payload.get_extension<UniqueNote>()) seen.push_back(note->value);
    if (auto* note = payload.get_extension<ClonedNote>()) seen.push_back(note->value);
    payload.set_extension(new AddedNote(3));
  });
  sc_core::sc_process_handle thread = sc_core::sc_spawn([&] {
    Access access(writing, 0, Data(4));
    access.set_extension(new UniqueNote(1));
    access.set_extension(new ClonedNote(2));
    relay.processor.call(access);
  });
  run_threads({[&] {
    sc_core::wait(1, sc_core::SC_NS);
    thread.kill();
  }});
  CHECK(seen == std::vector{2});
  CHECK(UniqueNote::alive + ClonedNote::alive + AddedNote::alive == 0);
}

}  // namespace
}  // namespace millrace::test::foreign
