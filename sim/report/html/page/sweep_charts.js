// The curves, the heat map and the Pareto front of one workload's points.

const HEAT_COLOURS = [
  [244, 247, 251],
  [158, 199, 226],
  [33, 92, 160],
];
const MOST_CURVES = 20;

function breaksBudget(point) {
  return point.broken_budgets.length !== 0;
}

// Returns a curve that crosses out those dots whose points break a budget, if there are any.
function budgetMarks(dots) {
  const broken = dots.filter(({ point }) => breaksBudget(point));
  const style = {
    showLine: false,
    pointStyle: 'crossRot',
    pointRadius: 7,
    pointBorderWidth: 2,
    order: -1,
  };
  return broken.length === 0 ? [] : [curve('outside the budgets', '#b82828', broken, style)];
}

// Of those that share their values of two keys, the one that ranks first.
function bestPoints(points, first, second) {
  const cells = groupBy(points, (point) =>
    JSON.stringify([first.text(point), second?.text(point)]),
  );
  return [...cells.values()].map((cell) =>
    largest(cell, (point) => -(point.rank ?? points.length + 1)),
  );
}

// A saved picture must say so itself if it shows only the best of several points.
function bestOnly(points, along, across) {
  return bestPoints(points, along, across).length < points.length
    ? ', at the best of the other keys'
    : '';
}

function curvesOf(points, measure, along, across) {
  const steps = along.values;
  const best = groupBy(bestPoints(points, along, across), (point) => across?.text(point));
  const names = across ? across.values : [undefined];
  const curves = names.slice(0, MOST_CURVES).map((name, i) =>
    curve(
      across ? `${across.name} = ${name}` : measure.name,
      colourOf(i),
      (best.get(name) ?? [])
        .map((point) => ({ x: steps.indexOf(along.text(point)), y: measure.of(point), point }))
        .sort((a, b) => a.x - b.x),
    ),
  );
  return [
    names.length > MOST_CURVES &&
      html('p', { class: 'note' }, `The first ${MOST_CURVES} of ${names.length} curves.`),
    xyChart(
      `${measure.name} along ${along.name}${bestOnly(points, along, across)}`,
      300,
      [...curves, ...budgetMarks(curves.flatMap(({ data }) => data))],
      { x: stepAxis(along.name, steps), y: axis(measure.name, measure.unit) },
      ({ point }) => `${point.label}: ${measure.text(point)}`,
    ),
  ];
}

function heatMapOf(points, measure, along, across, remark) {
  const best = bestPoints(points, along, across);
  const [low, high] = [
    -largest(best.map((point) => -measure.of(point))),
    largest(best.map(measure.of)),
  ];
  const cellOf = (point) => {
    if (!point) return html('td', {}, '–');
    const share = ratio(measure.of(point) - low, high - low);
    return html(
      'td',
      {
        title: point.label,
        style: `background:${blend(HEAT_COLOURS, share)};color:${share > 0.7 ? '#fff' : 'inherit'}`,
      },
      measure.text(point),
      breaksBudget(point)
        ? html('small', {}, 'outside the budgets')
        : remark && html('small', {}, remark.text(point)),
    );
  };
  const steps = along.values;
  const rows = groupBy(best, (point) => across?.text(point));
  const lines = (across ? across.values : [undefined]).map((name) => {
    const cells = groupBy(rows.get(name) ?? [], along.text);
    return { name, cells: steps.map((step) => cells.get(step)?.[0]) };
  });
  const heat = html(
    'table',
    { class: 'heat', style: `min-width:${72 * (steps.length + 1)}px` },
    html('caption', {}, along.name),
    html(
      'tr',
      {},
      across && html('th', {}, html('b', {}, across.name)),
      steps.map((step) => html('th', {}, step)),
    ),
    lines.map(({ name, cells }) =>
      html('tr', {}, across && html('th', {}, name), cells.map(cellOf)),
    ),
  );
  const scroller = html('div', { class: 'scroll' }, heat);
  PRINTED_TABLES.set(scroller, () => ({ whole: heat.cloneNode(true), keyCount: across ? 1 : 0 }));
  const axes = [across, along].filter(Boolean);
  const saved = () => [
    [...axes.map((key) => key.name), measure.name],
    ...best.map((point) => [...axes.map((key) => key.text(point)), measure.of(point)]),
  ];
  const scale = distinct([low, (low + high) / 2, high]).map((value) => [
    `${value === low ? `${measure.name}: ` : ''}${quantity(value, measure.unit)}`,
    blend(HEAT_COLOURS, ratio(value - low, high - low)),
  ]);
  return savable(
    measure.name + bestOnly(points, along, across),
    [scroller, legend(scale)],
    tableActions(scroller, () => shownRows(heat.rows), saved),
  );
}

// The points that no other beats in both measures, from the best `x` on.
function frontOf(points, x, y) {
  const cost = (measure, point) => (measure.maximise ? -1 : 1) * measure.of(point);
  const front = [];
  for (const point of [...points].sort(
    (a, b) => cost(x, a) - cost(x, b) || cost(y, a) - cost(y, b),
  )) {
    const last = front.at(-1);
    const ties = last && x.of(last) === x.of(point) && y.of(last) === y.of(point);
    if (!last || ties || cost(y, point) < cost(y, last)) front.push(point);
  }
  return front;
}

// A swept key's values need not be plain numbers, so they are steps.
function paretoAxis(measure) {
  const title = `${measure.name}, ${measure.maximise ? 'higher' : 'lower'} is better`;
  if (!measure.isKey)
    return {
      scale: axis(title, measure.unit, { beginAtZero: false, grace: '5%' }),
      at: measure.of,
    };
  const steps = measure.values;
  return { scale: stepAxis(title, steps), at: (point) => steps.indexOf(measure.text(point)) };
}

// A study of several objectives has one front, which its table marks too. On other axes than those
// objectives it is no staircase, and the points that lead in the two axes get another name.
function paretoOf(points, x, y, objectives) {
  const [across, up] = [paretoAxis(x), paretoAxis(y)];
  const dots = (some) => some.map((point) => ({ x: across.at(point), y: up.at(point), point }));
  const allowed = points.filter((point) => !breaksBudget(point));
  const leaders = frontOf(allowed, x, y);
  const hasOwnFront = objectives.length > 1;
  const isStaircase =
    !hasOwnFront || (x !== y && objectives.every((each) => each === x || each === y));
  const front = new Set(isStaircase ? leaders : points.filter((point) => point.is_on_front));
  return xyChart(
    `${y.name} against ${x.name}`,
    320,
    [
      curve('on the front', BLUE, dots([...front]), {
        showLine: isStaircase,
        stepped: 'before',
        pointRadius: 5,
        borderWidth: 1.5,
      }),
      curve('beaten', GREY, dots(allowed.filter((point) => !front.has(point))), {
        showLine: false,
        pointRadius: 3.5,
      }),
      !isStaircase && {
        ...limit('best in these two axes alone', dots(leaders), ORANGE),
        stepped: 'before',
      },
      ...budgetMarks(dots(points)),
    ].filter(Boolean),
    { x: across.scale, y: up.scale },
    ({ point }) => [point.label, `${x.text(point)}, ${y.text(point)}`],
  );
}
