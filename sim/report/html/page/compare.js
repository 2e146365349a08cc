// The report of a comparison. A change is { name, a, b, change_percent }; a side may be null.

const MOST_BARS = 14;

function signedPercent(change) {
  return change == null ? '' : `${change > 0 ? '+' : ''}${rounded(change)}%`;
}

function changeText({ change_percent: change, within_scatter: isScatter }) {
  return signedPercent(change) + (change && isScatter ? ', within the scatter' : '');
}

function changeColumn(label, changeOf) {
  return column(label, 'study.change_percent', (row) => changeOf(row).change_percent, {
    text: (row) => signedPercent(changeOf(row).change_percent),
  });
}

// Only results with samples have this column, which a CSV file keeps and a reader can sort by.
function scatterColumns(rows, changeOf) {
  const verdict = (row) => {
    const { a, b, within_scatter: isWithin } = changeOf(row);
    return isWithin === undefined || a === b ? null : isWithin ? 'within' : 'beyond';
  };
  return rows.some(verdict) ? [textColumn('Scatter', 'study.within_scatter', verdict)] : [];
}

function distance({ a, b }) {
  return Math.abs((b ?? 0) - (a ?? 0));
}

function changeTable(changes) {
  const side = (label, key) =>
    column(label, null, (row) => (typeof row[key] === 'string' ? 0 : row[key]), {
      text: (row) => shownValue(row[key], unitAt(row.name)),
      saved: (row) => row[key],
    });
  for (const { name } of changes) unitAt(name);
  return table(
    [
      { ...textColumn('Metric', null, (row) => row.name), wraps: true },
      side('A', 'a'),
      side('B', 'b'),
      changeColumn('Change', (row) => row),
      ...scatterColumns(changes, (row) => row),
    ],
    changes,
    16,
  );
}

// Those that differ most, in their own order.
function pairedBars(title, unit, changes) {
  const used = inUse(changes);
  const chosen = new Set([...used].sort((a, b) => distance(b) - distance(a)).slice(0, MOST_BARS));
  const shown = used.filter((change) => chosen.has(change));
  return (
    shown.length !== 0 &&
    panel(
      title,
      barChart(
        title,
        unit,
        shown.map((change) => change.name),
        [
          { label: 'A', colour: GREY, values: shown.map((change) => change.a) },
          { label: 'B', colour: BLUE, values: shown.map((change) => change.b) },
        ],
      ),
    )
  );
}

// The changes whose names match, each named by the pattern's groups.
function barsMatching(title, pattern, changes) {
  const found = changes.filter(({ name }) => pattern.test(name));
  return (
    found.length !== 0 &&
    pairedBars(
      title,
      unitAt(found[0].name),
      found.map((change) => ({ ...change, name: pattern.exec(change.name).slice(1).join(' ') })),
    )
  );
}

function addInputs(changes) {
  addSection(
    'Inputs',
    changes.length === 0
      ? 'The configs and the workloads are the same.'
      : 'What differs in the config and the workload.',
    () => {
      const side = (label, key) =>
        textColumn(label, null, (row) => (row[key] === null ? '–' : plain(row[key])));
      return (
        changes.length !== 0 &&
        table([textColumn('Key', null, (row) => row.name), side('A', 'a'), side('B', 'b')], changes)
      );
    },
  );
}

// This leaves out the parts of a machine that one side lacks and the other never used.
function inUse(changes) {
  return changes.filter(({ a, b }) => a || b);
}

function addChanges(title, changes, charts) {
  const used = inUse(changes);
  if (used.length !== 0) addSection(title, '', () => [grid(charts()), changeTable(used)]);
}

// They would fill most of a printout.
function addOtherChanges(changes) {
  const used = inUse(changes);
  if (used.length === 0) return;
  addSection('Other changes', `${plural(used.length, 'more figure')} changed.`, () =>
    folded(changeTable(used)),
  );
}

function addOperationChanges(ops) {
  if (ops.length === 0) return;
  const pair = (label, id, key) => [
    column(`${label} A`, id, (op) => op[key].a),
    column(`${label} B`, id, (op) => op[key].b),
    changeColumn(`${label} change`, (op) => op[key]),
  ];
  const soleSide = ({ duration_ns: { a, b } }) => (a === null ? 'B' : b === null ? 'A' : '');
  const gain = (op) => (soleSide(op) ? null : op.duration_ns.b - op.duration_ns.a);
  const paired = ops.filter((op) => !soleSide(op));
  const changed = paired.map((op) => ({ ...op.duration_ns, name: op.name })).filter(distance);
  const scattered = changed.filter((change) => change.within_scatter).length;
  const unpaired = [...groupBy(ops.filter(soleSide), soleSide)].map(
    ([side, own]) => ` Only in ${side}: ${grouped(own.length)}.`,
  );
  addSection(
    'Operations',
    `Of ${plural(paired.length, 'operation')} in both, ${grouped(changed.length)} changed in duration` +
      (scattered === 0 ? '.' : `, ${grouped(scattered)} of them within the scatter.`) +
      `${unpaired.join('')} The largest changes come first.`,
    () => [
      pairedBars('Largest changes of duration', 'ns', changed),
      table(
        [
          textColumn('Name', 'op.name', (op) => op.name),
          textColumn('Kind', 'op.op', (op) => op.op),
          ...(unpaired.length === 0 ? [] : [textColumn('Only in', null, soleSide)]),
          column('Duration B − A', 'report.duration', gain, {
            text: (op) => (gain(op) > 0 ? '+' : '') + quantity(gain(op), 'ns'),
          }),
          ...scatterColumns(ops, (op) => op.duration_ns),
          ...pair('Duration', 'report.duration', 'duration_ns'),
          ...pair('Moved', 'op.bytes', 'bytes'),
        ],
        sortedBy(ops, { value: (op) => (soleSide(op) ? null : Math.abs(gain(op))) }, -1),
      ),
    ],
  );
}

function changeTile(label, change) {
  if (!change?.a && !change?.b) return false;
  const [a, b] = [change.a, change.b].map((value) => shownValue(value, unitAt(change.name)));
  const remark = change.a === change.b ? 'the same in both' : changeText(change);
  return [label, change.a === change.b ? a : `${a} → ${b}`, remark, metricAt(change.name)];
}

function draw({ a, b, config, workload, time, traffic, latency, other, ops }) {
  const tile = (label, name) =>
    changeTile(
      label,
      time.find((change) => change.name === name),
    );
  beginPage('Comparison of two results', ['A: ', a, html('br'), 'B: ', b]);
  addTiles([
    tile('Time', 'time_ns'),
    tile('Tokens', 'model.tokens_per_s') || tile('Iterations', 'iterations_per_s'),
    tile('Bottleneck', 'bottleneck'),
    tile('Energy', 'energy_pj'),
  ]);
  addInputs([...config, ...workload]);
  addChanges('Time and energy', time, () => [
    barsMatching('Critical path', /^critical_path_ns\.(.*)/, time),
    barsMatching('Energy, where it changed', /^energy_by_component_pj\.(.*)/, other),
  ]);
  addChanges('Traffic', traffic, () => [
    barsMatching('Bandwidth', /^memories\.(.*)\.bandwidth_gb_s$/, traffic),
    barsMatching('Bytes', /^memories\.(.*)\.(read|write)_bytes$/, traffic),
  ]);
  addChanges('Latency', latency, () => [
    barsMatching('Mean', /^\w+\.(.*)\.(read|write)_latency_ns\.mean$/, latency),
    barsMatching('99th percentile', /^\w+\.(.*)\.(read|write)_latency_ns\.p99$/, latency),
  ]);
  addOperationChanges(ops);
  addOtherChanges(other);
}
