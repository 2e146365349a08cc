// The report of the memory stress benchmarks.

const BANDWIDTH = { title: 'Bandwidth', key: 'bandwidth_gb_s' };
const LATENCY = { title: 'Mean latency', key: 'latency_ns' };

// Where points make curves, `label` finds in a point's name its `x` and which `curve` it is on.
// The other benchmarks are drawn as bars.
const SIZE = '(?<x>\\d+(?:[KMG]i)?B)';
const PLOTS = new Map(
  Object.entries({
    'idle-latency': { note: 'A pointer chase in each memory.', y: LATENCY },
    peak: { note: 'Sequential reads and writes, and a copy within each memory.', isShare: true },
    'working-set': { note: 'A pointer chase.', y: LATENCY, x: 'Size of the region', label: SIZE },
    'loaded-latency': {
      note: 'Random accesses at rising load, for each percentage of writes.',
      y: LATENCY,
      x: BANDWIDTH,
      label: '(?<curve>writes\\d+)-load(?<x>\\d+)',
    },
    'transfer-size': { note: 'DMA loads into L1.', x: 'Size of a transfer', label: SIZE },
    stride: { note: 'Reads of 256 B.', x: 'Stride', label: SIZE },
    alignment: { note: 'Reads of 256 B, by their offset.' },
    'bank-conflicts': { note: 'Single words, in all banks and in one.' },
    'row-conflicts': { note: 'Bursts within DRAM rows, and in a new row each time.', y: LATENCY },
    gather: { note: 'Rows read by index.', x: 'Size of a row', label: `${SIZE}-(?<curve>.+)` },
    scatter: { note: 'Rows written by index.', x: 'Size of a row', label: `${SIZE}-(?<curve>.+)` },
    scaling: { note: 'A stream from each core.', x: 'Cores', label: 'cores(?<x>\\d+)' },
    neighbours: {
      note: 'A pointer chase while other cores stream.',
      y: LATENCY,
      x: 'Streaming cores',
      label: 'neighbours(?<x>\\d+)',
    },
    'l1-contention': { note: 'An engine, the DMA engine, and both, within one L1.' },
    pcie: {
      note: 'One transfer up, one down, and one each way.',
      x: 'Size of a transfer',
      label: `(?<curve>.+)-${SIZE}`,
    },
    'network-distance': {
      note: 'A pointer chase from cores that are ever further from the memory.',
      y: LATENCY,
      x: 'Hops there and back',
      label: 'hops(?<x>\\d+)',
    },
    'network-load': {
      note: 'Random reads by all cores, at a rising share of their ports.',
      y: LATENCY,
      x: BANDWIDTH,
      label: 'load(?<x>\\d+)',
    },
    'all-to-all': { note: 'Each core writes to the others.', x: 'Size of a transfer', label: SIZE },
    'hot-spot': { note: 'All cores write to one node.', isShare: true },
    multicast: { note: 'One block to several L1s.', x: 'Destinations', label: 'cores(?<x>\\d+)' },
    everything: { note: 'All parts at work at once.', isShare: true },
  }),
);

function amountOf(text) {
  return parseInt(text, 10) * 1024 ** ('KMG'.indexOf(/[KMG]/.exec(text)?.[0]) + 1);
}

function shareOfPeak(point) {
  return point.status === 'ok' ? (100 * point.bandwidth_gb_s) / point.peak_gb_s : null;
}

function benchBars(points, { y = BANDWIDTH, isShare }) {
  const values = points.map(isShare ? shareOfPeak : (point) => point[y.key]);
  const title = isShare ? 'Share of peak' : y.title;
  const labelOf = (point) => `${point.memory} ${point.point}`;
  const captions = isShare ? points.map((point) => quantity(point.bandwidth_gb_s, 'GB/s')) : null;
  return barChart(
    title,
    metric(isShare ? 'report.load' : `benchmark.${y.key}`).unit,
    points.map(labelOf),
    [{ label: title, values, captions, colour: points.map((point) => partColour(point.memory)) }],
  );
}

function benchCurves(points, { x, y = BANDWIDTH, label }) {
  const { unit } = metric(`benchmark.${y.key}`);
  const parsed = points.map((point) => ({
    ...new RegExp(`^${label}$`).exec(point.point).groups,
    point,
  }));
  const steps = distinct(parsed.map((each) => each.x)).sort((a, b) => amountOf(a) - amountOf(b));
  const curves = [...groupBy(parsed, (each) => each.curve ?? each.point.memory)].map(
    ([name, members], i) =>
      curve(
        name,
        members[0].curve ? colourOf(i) : partColour(name),
        members.map(({ point, x: step }) => ({
          x: x.key ? point[x.key] : steps.indexOf(step),
          y: point[y.key],
          point,
        })),
      ),
  );
  const peaks = distinct(points.map((point) => point.peak_gb_s));
  if (y === BANDWIDTH && steps.length > 1) {
    const near = peaks.filter((peak) =>
      points.some((point) => point.peak_gb_s === peak && shareOfPeak(point) > 50),
    );
    curves.push(
      ...near.map((peak) =>
        limit(
          `peak ${peakRate(peak)}`,
          [0, steps.length - 1].map((at) => ({ x: at, y: peak })),
        ),
      ),
    );
  }
  return xyChart(
    y.title,
    260,
    curves,
    {
      x: x.key ? axis(x.title, metric(`benchmark.${x.key}`).unit) : stepAxis(x, steps),
      y: axis(y.title, unit),
    },
    ({ point, y: value }) =>
      `${point ? `${point.memory} ${point.point}` : 'peak'}: ${quantity(value, unit)}`,
    true,
  );
}

function makesCurves(name, points) {
  const label = PLOTS.get(name)?.label;
  return label !== undefined && points.every((point) => new RegExp(`^${label}$`).test(point.point));
}

function benchPanel(name, points) {
  const plot = PLOTS.get(name) ?? {};
  return panel(
    name,
    html('p', { class: 'note' }, plot.note),
    (makesCurves(name, points) ? benchCurves : benchBars)(points, plot),
  );
}

function pointColumns(points) {
  const text = (label, key) => textColumn(label, `benchmark.${key}`, (point) => point[key]);
  const figure = (label, key) => column(label, `benchmark.${key}`, (point) => point[key]);
  return [
    text('Benchmark', 'name'),
    text('Memory', 'memory'),
    { ...text('Point', 'point'), isKey: true },
    figure('Bandwidth', 'bandwidth_gb_s'),
    figure('Peak', 'peak_gb_s'),
    column('Load', 'report.load', shareOfPeak),
    text('Limited by', 'bottleneck'),
    text('Cause', 'bottleneck_cause'),
    figure('Mean latency', 'latency_ns'),
    figure('p99 latency', 'p99_latency_ns'),
    figure('Time', 'time_ns'),
    figure('Fairness', 'fairness'),
    ...(points.some((point) => point.reason) ? [text('Failure', 'reason')] : []),
  ];
}

function draw({ config_name: configName, config, benchmarks: points }) {
  const measured = points.filter((point) => point.status === 'ok');
  const failures = points.length - measured.length;
  beginPage(
    `Memory benchmarks of ${configName}`,
    plural(points.length, 'point') + (failures ? `, of which ${failures} failed` : ''),
  );
  const find = (name, memory, label) =>
    measured.find(
      (point) => point.name === name && point.memory === memory && point.point === label,
    );
  addTiles(
    distinct(measured.map((point) => point.memory)).map((memory) => {
      const [stream, idle] = [find('peak', memory, 'read'), find('idle-latency', memory, '64B')];
      return (
        stream && [
          `Reading ${memory}`,
          quantity(stream.bandwidth_gb_s, 'GB/s'),
          `${percent(shareOfPeak(stream) / 100)} of peak, limited by ${stream.bottleneck}${idle ? `; ${quantity(idle.latency_ns, 'ns')} when idle` : ''}`,
          'benchmark.bandwidth_gb_s',
        ]
      );
    }),
  );
  const benchmarks = [...groupBy(measured, (point) => point.name)];
  for (const [title, hasCurves] of [
    ['Curves', true],
    ['Single points', false],
  ]) {
    const chosen = benchmarks.filter(([name, members]) => makesCurves(name, members) === hasCurves);
    if (chosen.length !== 0)
      addSection(title, '', () => grid(chosen.map(([name, members]) => benchPanel(name, members))));
  }
  addSection('All points', 'Click a heading to sort.', () => table(pointColumns(points), points));
  addConfig(config);
}
