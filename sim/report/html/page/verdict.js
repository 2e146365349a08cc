// The critical path and the energy of a run.

const PART_TITLES = new Map([
  ['compute', 'Compute'],
  ['fabric', 'Fabric'],
  ['host', 'Host'],
  ['interconnect', 'Interconnect'],
  ['pcie', 'PCIe'],
  ['leakage', 'Leakage'],
]);
const MOST_CAUSES = 8;

function partTitle(name) {
  return PART_TITLES.get(name) ?? name.toUpperCase();
}

function sentence(text) {
  return html('p', { class: 'verdict' }, text.replace(/(?<=\d) u(?=[sJ]\b)/g, ' µ'));
}

// One bar, split among the parts of the machine.
function splitBar(amounts, unit, size) {
  const whole = sum(Object.values(amounts));
  return stackedBar(
    Object.entries(amounts).map(([name, amount]) => {
      const share = amount / whole;
      const label = `${partTitle(name)} ${percent(share)}`;
      return {
        share,
        colour: partColour(name),
        title: `${label}: ${quantity(amount, unit)}`,
        label: size && share > 0.07 && label,
      };
    }),
    size,
  );
}

// Each entry is { label, part, amount }.
function rankedBars(title, unit, entries, whole) {
  const shown = entries
    .filter(({ amount }) => amount > 0)
    .sort((a, b) => b.amount - a.amount)
    .slice(0, MOST_CAUSES);
  return (
    shown.length !== 0 &&
    panel(
      title,
      barChart(
        '',
        unit,
        shown.map((entry) => entry.label),
        [
          {
            label: title,
            values: shown.map((entry) => entry.amount),
            colour: shown.map((entry) => partColour(entry.part)),
            captions: shown.map((entry) => percent(entry.amount / whole)),
          },
        ],
      ),
    )
  );
}

// The members of the object at `path` in a result, as entries of a chart.
function entriesAt(result, path, part) {
  const amounts = path.split('.').reduce((object, key) => object[key], result);
  return Object.entries(amounts).map(([name, amount]) => {
    if (amount > 0) metric(`run.${path}.${name}`);
    return {
      amount,
      part: part ?? name,
      label: part ? `${partTitle(part)}: ${name.replaceAll('_', ' ')}` : partTitle(name),
    };
  });
}

function addCriticalPath({ result, sentences }) {
  if (!result.bottleneck) return;
  addSection('Critical path', '', () => {
    const parts = entriesAt(result, 'critical_path_ns').filter(({ amount }) => amount > 0);
    return [
      sentence(sentences.bottleneck),
      savable('', [
        splitBar(result.critical_path_ns, 'ns', 'large'),
        legend(
          parts.map(({ label, part, amount }) => [
            `${label} ${quantity(amount, 'ns')}`,
            partColour(part),
          ]),
        ),
      ]),
    ];
  });
}

function addCauses({ result }, ops) {
  if (!result.bottleneck) return;
  const longest = [...ops].sort((a, b) => b.duration - a.duration).slice(0, MOST_CAUSES);
  addSection(
    'Causes',
    'The critical path one level deeper, and the longest operations with what each waited for most.',
    () =>
      grid(
        rankedBars(
          'Largest causes',
          'ns',
          Object.keys(result.critical_path_causes_ns).flatMap((part) =>
            entriesAt(result, `critical_path_causes_ns.${part}`, part),
          ),
          result.time_ns,
        ),
        rankedBars(
          'Longest operations',
          'ns',
          longest.map((op) => ({
            label: `${shortened(nameOf(op), 24)} (${op.bottleneck})`,
            part: op.bottleneck,
            amount: op.duration,
          })),
          result.time_ns,
        ),
      ),
  );
}

function addEnergy({ result, sentences }) {
  if (result.energy_pj === 0) return;
  addSection('Energy', 'From event counts and the costs in the config.', () => {
    ['run.energy_pj', 'run.average_power_w'].forEach(metric);
    return [
      sentence(sentences.energy),
      grid(
        rankedBars(
          'By component',
          'pJ',
          entriesAt(result, 'energy_by_component_pj'),
          result.energy_pj,
        ),
        rankedBars(
          'Within DRAM',
          'pJ',
          entriesAt(result, 'dram_energy_pj', 'dram'),
          sum(Object.values(result.dram_energy_pj)),
        ),
      ),
    ];
  });
}
