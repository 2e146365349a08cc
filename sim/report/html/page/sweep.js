// The report of a study. A measure is a swept key or a metric: `of` gives a point's value, which is
// a number where it has one, and `text` shows it.

const HIGHER_IS_BETTER = /speedup|_per_s|_gb_s|hit/;

function measuresOf({ keys, metrics, objectives, points }) {
  const measure = (name, of, more) => ({
    name,
    of,
    isNumeric: points.some((point) => typeof of(point) === 'number'),
    maximise:
      objectives.find((each) => each.name === name)?.maximise ??
      (!more.isKey && HIGHER_IS_BETTER.test(name)),
    ...more,
  });
  const outcome = (name, id, of) => {
    const unit = id ? metric(id).unit : '';
    return measure(name, of, { id, unit, text: (point) => shownValue(of(point), unit) });
  };
  return {
    keys: keys.map((name, i) => {
      const key = measure(name, (point) => point.amounts[i], {
        isKey: true,
        text: (point) => point.settings[i],
      });
      // Its values go by amount if they have one, and else as the study gives them.
      const isNumeric = points.every((point) => key.of(point) !== null);
      const ordered = isNumeric ? [...points].sort((a, b) => key.of(a) - key.of(b)) : points;
      return { ...key, isNumeric, values: distinct(ordered.map(key.text)) };
    }),
    outcomes: [
      ...metrics.map((path, i) => outcome(path, metricAt(path), (point) => point.values[i])),
      outcome('speedup', 'study.speedup', (point) => point.speedup),
    ],
  };
}

// A panel for each workload, from those of its points that have all the `measures`.
function byWorkload(points, measures, render) {
  const complete = points.filter((point) =>
    measures.every((each) => typeof each.of(point) === 'number'),
  );
  return grid(
    [...groupBy(complete, (point) => point.workload)].map(([name, own]) =>
      panel(name, render(own)),
    ),
  );
}

function choiceOf(label, measures, first) {
  return {
    label,
    options: measures.map((each) => each.name),
    first: Math.max(0, measures.indexOf(first)),
  };
}

function defineAll(measures) {
  for (const { id } of measures) if (id) metric(id);
}

// Curves and heat maps both show a metric against two keys.
function addKeyViews(points, keys, figures, leading, remark) {
  const note = keys.length > 2 ? 'Over the other keys, each value is that of the best point.' : '';
  const [first, second] = [...keys].sort((a, b) => b.values.length - a.values.length);
  const view = (alongLabel, acrossLabel, render) => () => {
    defineAll(figures);
    return switchable(
      [
        choiceOf('Metric', figures, leading),
        { ...choiceOf(alongLabel, keys, first), isExclusive: true },
        { ...choiceOf(acrossLabel, keys, second), isExclusive: true },
      ],
      (figure, along, across) =>
        byWorkload(points, [figures[figure]], (own) =>
          render(own, figures[figure], keys[along], along === across ? null : keys[across], remark),
        ),
    );
  };
  addSection('Curves', note, view('Along', 'A curve for each', curvesOf));
  addSection(
    'Heat map',
    `Darker is larger.${remark ? ' The word in a cell is its `bottleneck`.' : ''} ${note}`,
    view('Columns', 'Rows', heatMapOf),
  );
}

function addPareto(points, measures, objectives) {
  const [first, second] = objectives;
  const others = measures.filter((each) => each !== first);
  const cost = second ?? others.find((each) => each.name === 'energy_pj') ?? others[0];
  const note =
    objectives.length > 1
      ? "A point is on the front if no other beats it in the study's objectives, whichever axes are chosen."
      : 'The points that no other beats in both measures.';
  addSection('Pareto front', note, () => {
    defineAll(measures);
    return switchable(
      [choiceOf('Up', measures, first), choiceOf('Across', measures, cost)],
      (y, x) =>
        byWorkload(points, [measures[x], measures[y]], (own) =>
          paretoOf(own, measures[x], measures[y], objectives),
        ),
    );
  });
}

function addPoints({ points, objectives, baseline }, keys, outcomes) {
  const keyColumn = (key) =>
    key.isNumeric
      ? column(key.name, null, key.of, { text: key.text, saved: key.text, isKey: true })
      : { ...textColumn(key.name, null, key.text), isKey: true };
  const outcomeColumn = (each) => column(each.name, each.id, each.of, { isText: !each.isNumeric });
  const remarkOf = (point) =>
    point.failure
      ? 'failed'
      : [
          point.is_baseline && 'baseline',
          objectives.length > 1 && point.is_on_front && 'on the front',
          breaksBudget(point) && 'outside the budgets',
          point.ties_with_best && point.rank > 1 && 'ties with the best',
          point.within_scatter && "within the baseline's scatter",
        ]
          .filter(Boolean)
          .join(', ');
  // What ranks the points comes first, before the table scrolls.
  const ranking = objectives.flatMap(({ name }) => outcomes.filter((each) => each.name === name));
  const shown = distinct([...ranking, ...outcomes]).filter((each) => each !== outcomes.at(-1));
  const goal = objectives
    .map(({ name, maximise }) => `${maximise ? 'highest' : 'lowest'} ${name}`)
    .join(', then ');
  addSection(
    'Points',
    `Each workload's points are ranked by ${goal}. Speed-up is over ${baseline || 'the first point of each workload'}.`,
    () =>
      table(
        [
          textColumn('workload', 'study.workload', (point) => point.workload),
          ...keys.map(keyColumn),
          column('rank', null, (point) => point.rank, { ascends: true }),
          outcomeColumn(outcomes.at(-1)),
          { ...textColumn('remark', null, remarkOf), wraps: true },
          ...shown.map(outcomeColumn),
        ],
        [...groupBy(points, (point) => point.workload).values()].flatMap((own) =>
          sortedBy(own, { value: (point) => point.rank }, 1),
        ),
      ),
  );
}

// Says which point is the best of its workload, and how far to trust that.
function bestRemark(best, points) {
  const ties = points.filter(
    (point) => point.workload === best.workload && point.rank > 1 && point.ties_with_best,
  );
  return (
    best.label + (ties.length === 0 ? '' : `; ${plural(ties.length, 'other')} within its scatter`)
  );
}

function addFailures(points) {
  const failures = groupBy(
    points.filter((point) => point.failure !== ''),
    (point) => point.failure,
  );
  if (failures.size === 0) return;
  addSection('Failures', '', () =>
    table(
      [
        textColumn('First point', null, ([first]) => `${first.workload}, ${first.label}`),
        column('Points', null, (alike) => alike.length),
        column('Reason', 'study.reason', ([first]) => first.failure, { isText: true, wraps: true }),
      ],
      [...failures.values()],
    ),
  );
}

function addBrokenBudgets(points) {
  if (points.length === 0) return;
  addSection('Outside the budgets', 'These points are left out of the ranking and the front.', () =>
    table(
      [
        textColumn('Point', null, (point) => `${point.workload}, ${point.label}`),
        column('Budgets', 'study.broken_budgets', (point) => point.broken_budgets.join('; '), {
          isText: true,
          wraps: true,
        }),
      ],
      points,
    ),
  );
}

function draw(study) {
  const { points } = study;
  for (const point of points)
    point.label = study.keys.map((key, i) => `${key} = ${point.settings[i]}`).join(', ');
  const { keys, outcomes } = measuresOf(study);
  const measured = points.filter((point) => point.failure === '');
  const outside = points.filter(breaksBudget);
  const figures = outcomes.filter((each) => each.isNumeric);
  const measures = [...keys.filter((key) => key.isNumeric), ...figures];
  const objectives = study.objectives.map(({ name }) =>
    measures.find((each) => each.name === name),
  );
  const leading = objectives.find((each) => each && !each.isKey) ?? figures[0];
  const left = study.unfinished === 0 ? '' : `; ${grouped(study.unfinished)} left to other shards`;

  beginPage(`Study: ${study.name}`, study.description);
  addTiles([
    ['Points', grouped(points.length), `${grouped(points.length - measured.length)} failed${left}`],
    outside.length !== 0 && ['Outside the budgets', grouped(outside.length), 'not ranked'],
    ...points
      .filter((point) => point.rank === 1)
      .map((best) => [
        `Best for ${best.workload}`,
        leading.text(best) + (best.speedup === null ? '' : `, ${rounded(best.speedup)}×`),
        bestRemark(best, points),
        leading.id,
      ]),
  ]);
  if (measured.length !== 0 && keys.length !== 0) {
    addKeyViews(
      measured,
      keys,
      figures,
      leading,
      outcomes.find((each) => each.name === 'bottleneck'),
    );
    addPareto(measured, measures, objectives);
  }
  addPoints(study, keys, outcomes);
  addBrokenBudgets(outside);
  addFailures(points);
}
