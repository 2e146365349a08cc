#include "models/core/core.hpp"

#include <stdexcept>

namespace millrace {

// L1's ports are, in order: the reads of the DMA and of the core, their writes, one for each
// engine, and the fabric's reads and writes.
Core::Core(const sc_core::sc_module_name& name, const CoreParams& params, Address l1_base,
           bool l1_is_open, const Binder& bind)
    : sc_module(name),
      queue_depth_(params.queue),
      l1_("l1", params.l1, 4 + params.engines.size() + (l1_is_open ? 2 : 0), Sram::as_l1),
      dma_("dma", params.dma, AddressRange{l1_base, params.l1.size}),
      accesses_("accesses", params.clock, {l1_base, params.l1.size}, params.load_cache) {
  std::size_t port = 0;
  for (const bool writes : {false, true}) {
    bind(dma_.socket(Side::local, writes), l1_.socket(port++));
    bind(accesses_.socket(Side::local, writes), l1_.socket(port++));
  }
  for (const NamedEngine& named : params.engines) {
    Engine& engine =
        engines_.emplace_back(sc_core::sc_gen_unique_name("engine"), named.model, params.l1);
    bind(engine.socket(), l1_.socket(port++));
  }
}

void Core::submit(Descriptor descriptor, Completion completion) {
  dma_.submit(std::move(descriptor), enqueue(std::move(completion)));
}

void Core::submit(AccessJob job, Completion completion) {
  accesses_.submit(std::move(job), enqueue(std::move(completion)));
}

void Core::submit(std::size_t engine, const Work& work, Completion completion,
                  const PortLoads& ported) {
  engines_.at(engine).submit(work, enqueue(std::move(completion)), ported);
}

void Core::submit(std::size_t engine, const Work& work, const EngineCost& cost,
                  Completion completion, const PortLoads& ported) {
  engines_.at(engine).submit(work, cost, enqueue(std::move(completion)), ported);
}

Completion Core::enqueue(Completion completion) {
  if (!has_room()) throw std::logic_error(std::string(name()) + ": the command queue is full");
  return [this, slot = commands_.add(std::move(completion))](const Ending& ending) {
    commands_.remove(slot)(ending);
  };
}

}  // namespace millrace
