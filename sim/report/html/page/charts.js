// Chart.js, in the page's style.

const PALETTE = [
  '#2563a8',
  '#e08a1e',
  '#2a9470',
  '#c2453d',
  '#7d5bb5',
  '#1fa2b8',
  '#b5548f',
  '#8a6d3b',
  '#7f9a2b',
  '#66758a',
];
const [BLUE, ORANGE] = PALETTE;
const GREY = '#9aa7b6';
// A part of the machine keeps its colour from chart to chart.
const PARTS = ['compute', 'dram', 'l1', 'pcie', 'l2', 'fabric', 'host', 'dma', 'leakage'];

function colourOf(index) {
  return PALETTE[index % PALETTE.length];
}

function partColour(name) {
  if (!PARTS.includes(name)) PARTS.push(name);
  return colourOf(PARTS.indexOf(name));
}

// The colour at `share` of the way through `stops`, which are [red, green, blue].
function blend(stops, share) {
  const at = Math.min(Math.max(share, 0), 1) * (stops.length - 1);
  const low = Math.min(Math.floor(at), stops.length - 2);
  const mixed = stops[low].map((value, i) => value + (stops[low + 1][i] - value) * (at - low));
  return `rgb(${mixed.map(Math.round)})`;
}

Chart.defaults.animation = false;
Chart.defaults.maintainAspectRatio = false;
Chart.defaults.color = '#5d6b7c';
Chart.defaults.borderColor = '#e9edf2';
Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
Chart.defaults.font.size = 11;
Chart.defaults.elements.line.borderWidth = 2;
Object.assign(Chart.defaults.plugins.legend, { position: 'top', align: 'end' });
Object.assign(Chart.defaults.plugins.legend.labels, {
  usePointStyle: true,
  boxWidth: 7,
  boxHeight: 7,
});

// A chart takes its size from the page, so it is drawn only once it is there.
const undrawnCharts = [];

function chart(label, height, config) {
  const canvas = html('canvas', { role: 'img', 'aria-label': label });
  undrawnCharts.push([canvas, config]);
  return savable(label, html('div', { class: 'chart', style: `height:${height}px` }, canvas));
}

function drawCharts() {
  for (const [canvas, config] of undrawnCharts.splice(0)) new Chart(canvas, config);
}

// Its ticks carry the unit where that changes with size, and its title does otherwise.
function axis(title, unit, more = {}) {
  const isScaled = LADDERS.has(unit);
  return {
    type: 'linear',
    beginAtZero: true,
    title: { display: title !== '', text: isScaled || !unit ? title : `${title} (${unit})` },
    ticks: {
      maxRotation: 0,
      callback: (value) => (isScaled && value !== 0 ? quantity(value, unit, exact) : exact(value)),
    },
    ...more,
  };
}

// From the last 1, 2 or 5 times a power of ten below the values to the first above them.
function logAxis(title, unit, values) {
  const [least, most] = [largest(values, (value) => -value), largest(values)];
  const marks = [];
  for (let power = Math.floor(Math.log10(least)) - 1; power <= Math.log10(most) + 2; ++power) {
    marks.push(...[1, 2, 5].map((digit) => ({ digit, value: Number(`${digit}e${power}`) })));
  }
  const min = marks.findLast(({ value }) => value < least / 1.05).value;
  const max = marks.find(({ value }) => value > most * 1.05).value;
  const ticks = marks.filter(
    ({ digit, value }) => value >= min && value <= max && (digit === 1 || max / min < 1000),
  );
  return axis(title, unit, {
    type: 'logarithmic',
    beginAtZero: false,
    min,
    max,
    afterBuildTicks: fixedTicks(ticks.map(({ value }) => value)),
  });
}

// Evenly spaced names, at 0, 1, 2 and so on.
function stepAxis(title, names) {
  return axis(title, '', {
    min: -0.25,
    max: names.length - 0.75,
    afterBuildTicks: fixedTicks(names.map((_, i) => i)),
    ticks: { maxRotation: 0, callback: (index) => shortened(names[index], 24) },
  });
}

function fixedTicks(values) {
  return (scale) => {
    scale.ticks = values.map((value) => ({ value }));
  };
}

function curve(label, colour, data, more = {}) {
  return {
    label: shortened(label, 60),
    data,
    showLine: true,
    borderColor: colour,
    backgroundColor: colour,
    ...more,
  };
}

// A dashed line for a limit.
function limit(label, data, colour = GREY) {
  return curve(label, colour, data, {
    borderDash: [5, 4],
    borderWidth: 1.5,
    pointRadius: 0,
    pointStyle: 'line',
  });
}

// `describe` gives the tooltip of a point, from the point and its curve's label.
function xyChart(
  label,
  height,
  datasets,
  scales,
  describe,
  showsLegend = datasets.length > 1,
  plugins = [],
) {
  return chart(label, height, {
    type: 'scatter',
    plugins,
    data: { datasets },
    options: {
      scales,
      interaction: { mode: 'nearest', intersect: false },
      plugins: {
        legend: { display: showsLegend },
        tooltip: { callbacks: { label: (item) => describe(item.raw, item.dataset.label) } },
      },
    },
  });
}

// Writes `textOf(series, bar)` at the end of each bar.
function barCaptions(textOf) {
  return {
    id: 'captions',
    afterDatasetsDraw(drawn) {
      Object.assign(drawn.ctx, {
        fillStyle: '#1b2430',
        textBaseline: 'middle',
        textAlign: 'left',
        font: `11px ${Chart.defaults.font.family}`,
      });
      for (const { index, data } of drawn.getSortedVisibleDatasetMetas()) {
        data.forEach((bar, i) =>
          drawn.ctx.fillText(textOf(index, i), Math.max(bar.x, bar.base) + 5, bar.y),
        );
      }
    },
  };
}

// Horizontal bars. Each of `series` is { label, colour, values }, and may have `captions`. Its
// `colour` may be one for each bar.
function barChart(title, unit, labels, series) {
  const captionOf = (index, i) => {
    const { values, captions } = series[index];
    return values[i] == null ? '' : (captions?.[i] ?? quantity(values[i], unit));
  };
  const hasLegend = series.length > 1;
  return chart(title, (hasLegend ? 84 : 56) + labels.length * (10 + 14 * series.length), {
    type: 'bar',
    data: {
      labels: labels.map((label) => shortened(label, 36)),
      datasets: series.map(({ label, colour, values }) => ({
        label,
        data: values,
        backgroundColor: colour,
        maxBarThickness: 18,
      })),
    },
    options: {
      indexAxis: 'y',
      layout: { padding: { right: 72 } },
      scales: { x: axis(title, unit), y: { grid: { display: false }, ticks: { autoSkip: false } } },
      plugins: { legend: { display: hasLegend }, tooltip: { enabled: false } },
    },
    plugins: [barCaptions(captionOf)],
  });
}
