# CTest reads this. scripts/sanitize leaves these out: each runs many whole networks, which takes
# too long in a build that is checked and not optimised.
set_tests_properties(
  "compile: the tiles of a random network compute what the network does"
  "compile: random networks keep their order and their bounds, and so do their compiled traces"
  "tiling: tiles fit L1 and do all the work and store each output once"
  "mapping: a large product keeps the arrays busy"
  "verify: real bytes arrive and change no timing"
  "fast-forward: short, exact and verified runs are simulated in full"
  "not_before: it counts the time that fast-forward leaves out"
  "experts: only the chosen weights move, and fast-forward keeps their bytes and time"
  "attention: fast-forward leaves out most of a prefill, and holds its figures"
  "dram: a log changes nothing, and every channel of a group keeps the rules"
  "cli: logging and recording change no figure, though joins are forced"
  "explain: the cure ranks first in L2 and the fabric"
  "soc: forced joins keep the figures of a long run within their bounds"
  "soc: ResNet-50 slows down when channels or L1 or cores are taken away"
  "property: a random machine ends a random network, loses no byte and passes no peak"
  "effects: changing a key changes the run as its row says"
  "sweep: the table is the same after kill -9"
  "explain: the cure ranks first in a core"
  "explain: the cure ranks first in DMA and DRAM"
  "explain: the cure ranks first in PCIe and the host"
  PROPERTIES LABELS slow)
