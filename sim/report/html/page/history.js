// Bandwidth and queue depth over time, and the distributions of latency.

const OUTSIDE_IN = ['interconnect', 'host', 'pcie', 'dram', 'l2'];
const VEIL = '#d5dae1a8';

function fromOutsideIn(places) {
  const rank = ({ name }) =>
    OUTSIDE_IN.includes(name) ? OUTSIDE_IN.indexOf(name) : name === 'l1' ? 9 : 8;
  return [...places].sort((a, b) => rank(a) - rank(b));
}

// A sample is the bytes read so far, those written, and the requests in flight.
function bandwidthCurves(place, times) {
  const rates = (field) =>
    times.map((x, i) => {
      const from = Math.min(i, times.length - 2);
      const bytes = place.samples[from + 1][field] - place.samples[from][field];
      return { x, y: bytes / (times[from + 1] - times[from]) };
    });
  // Reads and writes pile up, unless each way has a peak of its own.
  const area = (label, colour, data, fill) =>
    curve(label, colour, data, {
      stepped: 'before',
      pointRadius: 0,
      borderWidth: 1,
      fill,
      backgroundColor: `${colour}88`,
      stack: place.is_duplex ? label : 'both',
    });
  const curves = [
    area('read', BLUE, rates(0), 'origin'),
    area('write', ORANGE, rates(1), place.is_duplex ? 'origin' : '-1'),
  ];
  const highest = sum(curves, ({ data }) => largest(data, (point) => point.y).y);
  if (place.peak_gb_s > 0 && highest > place.peak_gb_s / 2) {
    curves.push({
      ...limit(
        'peak',
        times.map((x) => ({ x, y: place.peak_gb_s })),
        '#1b2430',
      ),
      stack: 'peak',
      borderWidth: 1,
    });
  }
  return curves;
}

function queueCurves(place, times) {
  return [
    curve(
      'in flight',
      PALETTE[4],
      times.map((x, i) => ({ x, y: place.samples[i][2] })),
      { pointRadius: 0, borderWidth: 1, fill: 'origin', backgroundColor: `${PALETTE[4]}66` },
    ),
  ];
}

// Veils the spans that were fast-forwarded, each a pair of times.
function veil(spans) {
  return {
    id: 'veil',
    afterDatasetsDraw({ ctx, chartArea: { top, height }, scales: { x } }) {
      ctx.fillStyle = VEIL;
      for (const [left, right] of spans.map((span) => span.map((at) => x.getPixelForValue(at)))) {
        ctx.fillRect(left, top, right - left, height);
      }
    },
  };
}

// Strips share their time axis, which only the last one labels.
function strip(place, times, showsQueue, isLast, leftOut) {
  const unit = showsQueue ? 'requests' : 'GB/s';
  const x = axis('', 'ns', {
    max: times.at(-1),
    afterFit: (scale) => {
      scale.paddingRight = 24;
    },
  });
  Object.assign(x.ticks, { display: isLast, includeBounds: false, maxTicksLimit: 12 });
  const y = axis('', '', {
    stacked: true,
    afterFit: (scale) => {
      scale.width = 56;
    },
  });
  y.ticks.maxTicksLimit = 4;
  const note =
    showsQueue || place.peak_gb_s === 0 ? unit : `peak ${peakRate(place.peak_gb_s)} GB/s`;
  return html(
    'div',
    { class: 'strip' },
    panel(shortened(place.name, 24), html('p', { class: 'note' }, note)),
    xyChart(
      `${place.name} over time`,
      isLast ? 112 : 92,
      (showsQueue ? queueCurves : bandwidthCurves)(place, times),
      { x, y },
      (point, label) => `${label}: ${quantity(point.y, unit)} at ${quantity(point.x, 'ns')}`,
      false,
      [veil(leftOut)],
    ),
  );
}

function addHistory({ times_ns: times, places, left_out_ns: leftOut }) {
  if (places.length === 0) return;
  const note = `In intervals of ${quantity(times[1], 'ns')}. \`fabric\` is all requesters' ports together.`;
  const veiled = ' The veiled spans were fast-forwarded, and show the mean of what they repeat.';
  addSection('Bandwidth over time', leftOut.length === 0 ? note : note + veiled, () => {
    ['report.interval_gb_s', 'report.queue_depth'].forEach(metric);
    return switchable(
      [{ label: 'Show', options: ['Bandwidth, GB/s', 'Queue depth, requests'] }],
      (choice) =>
        savable('', [
          fromOutsideIn(places).map((place, i) =>
            strip(place, times, choice === 1, i + 1 === places.length, leftOut),
          ),
          legend([
            ...(choice === 0
              ? [
                  ['read', BLUE],
                  ['write', ORANGE],
                  ['peak (dashed)', '#1b2430'],
                ]
              : [['requests in flight', PALETTE[4]]]),
            ...(leftOut.length === 0 ? [] : [['fast-forwarded', VEIL]]),
          ]),
        ]),
    );
  });
}

function latencyPanel(places, way) {
  const curves = places
    .filter((place) => place[way].length !== 0)
    .map((place) =>
      curve(
        place.name,
        partColour(place.name),
        place[way].map((x, y) => ({ x, y })).filter(({ x }) => x > 0),
        { pointRadius: 0 },
      ),
    );
  const latencies = curves.flatMap(({ data }) => data.map(({ x }) => x));
  return (
    latencies.length !== 0 &&
    panel(
      way === 'read' ? 'Reads' : 'Writes',
      xyChart(
        `Latency of ${way}s`,
        280,
        curves,
        {
          x: logAxis('Latency', 'ns', latencies),
          y: axis('Requests at or below it', '%', { max: 100 }),
        },
        ({ x, y }, name) => `${name}: ${y}% within ${quantity(x, 'ns')}`,
        true,
      ),
    )
  );
}

function addLatencies(places) {
  if (places.length === 0) return;
  addSection(
    'Latency',
    "Cumulative distributions, a packet a request. `fabric` is the round trip from any requester's port.",
    () => {
      [
        'memory.read_latency_ns',
        'memory.write_latency_ns',
        'link.read_latency_ns',
        'link.write_latency_ns',
      ].forEach(metric);
      return grid(['read', 'write'].map((way) => latencyPanel(fromOutsideIn(places), way)));
    },
  );
}
