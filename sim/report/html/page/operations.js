// The roofline and the table of operations.

const MOST_DOTS = 2000;

// Each row becomes an object whose keys are paths: "read_latency_ns.mean". There may be very many,
// so they read their values from the row.
function operationsOf({ keys, rows }) {
  class Operation {
    constructor(row) {
      this.row = row;
      this.duration = this.end_ns - this.start_ns;
    }
  }
  keys.forEach((key, i) =>
    Object.defineProperty(Operation.prototype, key.slice(1).replaceAll('/', '.'), {
      get() {
        return this.row[i];
      },
    }),
  );
  return rows.map((row) => new Operation(row));
}

function nameOf(op) {
  return op.name || `${op.op} #${op.id}`;
}

function tmacRate(macs, ns) {
  return macs === 0 || ns === 0 ? null : macs / ns / 1e3;
}

function intensity(op) {
  return op.macs === 0 || op.bytes === 0 ? null : op.macs / op.bytes;
}

function peakTmacRate(cores) {
  return sum(
    cores.flatMap((core) => core.engines),
    (engine) => engine.peak_tmac_s,
  );
}

function rooflineChart(ops, peak, memories) {
  const longest = largest(ops, (op) => op.duration).duration;
  const dotOf = (op) => ({ x: intensity(op), y: tmacRate(op.macs, op.duration), op });
  const dots = ops.map(dotOf);
  const ridgeOf = (memory) => (1e3 * peak) / memory.peak_gb_s;
  const x = logAxis('Intensity', metric('report.intensity').unit, [
    ...dots.map((dot) => dot.x),
    ...memories.map(ridgeOf),
  ]);
  const y = logAxis('Rate', metric('report.mac_rate').unit, [...dots.map((dot) => dot.y), peak]);
  const kinds = [...groupBy(dots, (dot) => dot.op.op)].map(([kind, data], i) => {
    const colour = [BLUE, PALETTE[2], PALETTE[3]][i % 3];
    return curve(kind, colour, data, {
      showLine: false,
      backgroundColor: `${colour}66`,
      pointRadius: data.map((dot) => 3 + 7 * Math.sqrt(dot.op.duration / longest)),
    });
  });
  const slopes = memories.map((memory) =>
    limit(
      `${memory.name}: ${peakRate(memory.peak_gb_s)} GB/s`,
      [
        { x: x.min, y: (x.min * memory.peak_gb_s) / 1e3 },
        { x: ridgeOf(memory), y: peak },
      ],
      partColour(memory.name),
    ),
  );
  const roof = limit(
    `engines: ${rounded(peak)} TMAC/s`,
    [
      { x: Math.min(x.max, ...memories.map(ridgeOf)), y: peak },
      { x: x.max, y: peak },
    ],
    '#1b2430',
  );
  if (memories.length === 0) roof.data[0].x = x.min;
  return xyChart('Roofline', 380, [...kinds, ...slopes, roof], { x, y }, (dot, label) =>
    dot.op
      ? `${shortened(nameOf(dot.op), 60)}: ${rounded(dot.y)} TMAC/s at ${rounded(dot.x)} MAC/B, for ${quantity(dot.op.duration, 'ns')}`
      : label,
  );
}

function addRoofline({ result, cores }, ops) {
  const placed = ops.filter((op) => intensity(op) !== null && op.duration > 0);
  if (placed.length === 0) return;
  const shown = placed.sort((a, b) => b.duration - a.duration).slice(0, MOST_DOTS);
  const sources = named(result.memories).filter(
    ({ name, read_bytes: bytes }) => bytes > 0 && name !== 'l1' && name !== 'host',
  );
  addSection(
    'Roofline',
    'Operations that multiply and move data' +
      (shown.length < placed.length
        ? `: the ${grouped(shown.length)} longest of ${grouped(placed.length)}`
        : '') +
      '. A larger dot took longer. The roof is that of the fastest data type.',
    () => rooflineChart(shown, peakTmacRate(cores), sources),
  );
}

function operationColumns({ time_ns: time, critical_path_ns: path }, ops) {
  const pathOf = (op) => Object.keys(path).map((part) => [part, op[`critical_path_ns.${part}`]]);
  const waits = (op) => splitBar(Object.fromEntries(pathOf(op)), 'ns');
  const shares = (op) =>
    pathOf(op)
      .filter(([, amount]) => amount > 0)
      .map(([part, amount]) => `${part} ${percent(amount / op.duration)}`)
      .join(', ');
  const span = (op) => `${quantity(op.start_ns, 'ns')} to ${quantity(op.end_ns, 'ns')}`;
  const bottleneck = (op) =>
    op.bottleneck && `${op.bottleneck}: ${op.bottleneck_cause.replaceAll('_', ' ')}`;
  const when = (op) =>
    stackedBar([
      { share: ratio(op.start_ns, time), colour: 'none' },
      { share: ratio(op.duration, time), colour: BLUE },
    ]);
  const latency = (label, way) =>
    column(label, `op.${way}_latency_ns`, (op) => op[`${way}_latency_ns.mean`] || null);
  const columns = [
    column('#', 'op.id', (op) => op.id, { isKey: true }),
    { ...textColumn('Name', 'op.name', (op) => op.name), isKey: true },
    textColumn('Kind', 'op.op', (op) => op.op),
    ...(ops.some((op) => op.iteration)
      ? [column('Iteration', 'op.iteration', (op) => op.iteration)]
      : []),
    ...(ops.some((op) => op.chip) ? [textColumn('Chip', 'op.chip', (op) => `${op.chip}`)] : []),
    column('Start', 'op.start_ns', (op) => op.start_ns),
    column('Duration', 'report.duration', (op) => op.duration),
    column('Lower bound', 'op.lower_bound_ns', (op) => op.lower_bound_ns || null),
    textColumn('Set by', 'op.lower_bound_by', (op) => op.lower_bound_by),
    column('When', 'op.end_ns', (op) => op.end_ns, { draw: when, text: span, saved: span }),
    column('Critical path', 'op.critical_path_ns.*', (op) => op.duration, {
      draw: waits,
      text: shares,
      saved: shares,
    }),
    textColumn('Waits most for', 'op.bottleneck', bottleneck),
    column('Work', 'op.macs', (op) => op.macs || null),
    column('Rate', 'report.mac_rate', (op) => tmacRate(op.macs, op.duration)),
    column('Moved', 'op.bytes', (op) => op.bytes),
    column('Bandwidth', 'report.op_gb_s', (op) =>
      op.duration === 0 ? null : op.bytes / op.duration,
    ),
    column('Energy', 'op.energy_pj', (op) => op.energy_pj),
    latency('Read latency', 'read'),
    latency('Write latency', 'write'),
  ];
  return columns.filter(({ value }) => ops.some((op) => value(op)));
}

function addOperations({ result, ops: { count } }, ops) {
  if (ops.length === 0) return;
  const note =
    ops.length < count
      ? `The ${grouped(ops.length)} longest of ${grouped(count)}; \`ops.csv\` has all.`
      : 'As written, not their tiles.';
  addSection('Operations', `${note} Click a heading to sort.`, () => [
    legend(
      Object.keys(result.critical_path_ns)
        .filter((part) => ops.some((op) => op[`critical_path_ns.${part}`] > 0))
        .map((part) => [partTitle(part), partColour(part)]),
    ),
    table(operationColumns(result, ops), ops),
  ]);
}
