// Studies and comparisons name a metric by its path in a result: "memories.dram.read_bytes".

const GROUPS_UNDER = new Map(
  Object.entries({
    memories: ['memory', 'dram', 'on_chip'],
    links: ['link'],
    requesters: ['requester', 'dma', 'engine'],
    ops: ['op'],
    model: ['model', 'footprint'],
    pcie: ['pcie'],
    interconnect: ['interconnect'],
    chips: ['chip'],
    residency: ['residency'],
  }),
);

// The id of the metric at this path, if one is declared. A part's name may have dots of its own.
function metricAt(path) {
  const words = path.split('.');
  if (words[0] === 'spread' && words.length > 2) return metricAt(words.slice(1, -1).join('.'));
  // A point of a benchmark goes by its id, such as "peak/dram/read".
  if (words[0].includes('/')) return `benchmark.${words.at(-1)}`;
  if (words[0] === 'ops' && words.at(-1) === 'duration_ns') return 'report.duration';
  const keys = [words.at(-1), words.at(-2), `${words.at(-2)}.*`];
  const within = (GROUPS_UNDER.get(words[0]) ?? []).flatMap((group) =>
    keys.map((key) => `${group}.${key}`),
  );
  const above = words.map((_, i) => `run.${words.slice(0, words.length - i).join('.')}.*`);
  return [`run.${path}`, ...within, ...above].find((id) => METRICS.has(id));
}

function unitAt(path) {
  const id = metricAt(path);
  return id ? metric(id).unit : '';
}

// A figure, a name, or nothing.
function shownValue(value, unit) {
  return value == null ? '–' : typeof value === 'number' ? quantity(value, unit) : value;
}
