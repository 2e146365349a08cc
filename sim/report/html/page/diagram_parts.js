// The boxes and links of the block diagram.

const LOAD_COLOURS = [
  [125, 164, 208],
  [45, 140, 150],
  [226, 170, 50],
  [222, 110, 40],
  [184, 40, 40],
];
const IDLE_COLOUR = '#ccd4de';
const STALLED_COLOUR = '#b49bdc';

function loadColour(load) {
  return load > 0 ? blend(LOAD_COLOURS, load) : IDLE_COLOUR;
}

function caption(x, y, text, style = null, anchor = 'start') {
  return svg('text', { x, y, class: style, 'text-anchor': anchor }, text);
}

function meter(x, y, width, share, colour, stalled = 0) {
  return [
    svg('rect', { x, y, width, height: 6, rx: 2, fill: '#e6eaf0' }),
    stalled > 0 &&
      svg('rect', {
        x,
        y,
        width: width * Math.min(share + stalled, 1),
        height: 6,
        rx: 2,
        fill: STALLED_COLOUR,
      }),
    svg('rect', { x, y, width: width * Math.min(share, 1), height: 6, rx: 2, fill: colour }),
  ];
}

function boxHeight(meterCount) {
  return 48 + 28 * meterCount;
}

// A part is { name, detail, meters, isUnused }, and a meter { label, share, colour, title },
// which may also have a share that is `stalled`.
function box(x, y, width, height, { name, detail, meters, isUnused }) {
  const letters = Math.floor((width - 16) / 6.2);
  return svg(
    'g',
    { class: isUnused ? 'unused' : null },
    svg('title', {}, `${name}: ${detail}`),
    svg('rect', { x, y, width, height, rx: 6, class: 'box' }),
    caption(x + 10, y + 20, shortened(name, letters - 3), 'name'),
    caption(x + 10, y + 35, shortened(detail, letters + 1), 'soft'),
    meters.map(({ label, share, stalled, colour, title }, i) =>
      svg(
        'g',
        {},
        title && svg('title', {}, title),
        caption(x + 10, y + 55 + 28 * i, shortened(label, letters - 4), 'soft'),
        caption(x + width - 10, y + 55 + 28 * i, percent(share), null, 'end'),
        meter(x + 10, y + 60 + 28 * i, width - 20, share, colour, stalled),
      ),
    ),
  );
}

// A flow is { forth, back, load, title }: GB/s up or to the right, GB/s the other way, and a share.
function wire(x1, y1, x2, y2, { load, title }, ...captions) {
  return svg(
    'g',
    { class: 'link' },
    svg('title', {}, title),
    svg('line', {
      x1,
      y1,
      x2,
      y2,
      stroke: loadColour(load),
      'stroke-width': load > 0 ? 3 + 9 * Math.min(load, 1) : 2,
    }),
    captions,
  );
}

function uprightLink(x, top, bottom, flow) {
  const middle = (top + bottom) / 2;
  return wire(
    x,
    top,
    x,
    bottom,
    flow,
    flow.load === 0
      ? caption(x + 8, middle + 4, 'idle', 'soft')
      : [
          caption(x - 11, middle + 4, percent(flow.load), 'name', 'end'),
          caption(x + 11, middle - 3, `↑ ${shortRate(flow.forth)} GB/s`, 'soft'),
          caption(x + 11, middle + 12, `↓ ${shortRate(flow.back)} GB/s`, 'soft'),
        ],
  );
}

function levelLink(left, right, y, flow) {
  const middle = (left + right) / 2;
  return wire(
    left,
    y,
    right,
    y,
    flow,
    flow.load === 0
      ? caption(middle, y - 8, 'idle', 'soft', 'middle')
      : [
          caption(middle, y - 12, percent(flow.load), 'name', 'middle'),
          caption(middle, y + 22, `→ ${shortRate(flow.forth)} GB/s`, 'soft', 'middle'),
          caption(middle, y + 36, `← ${shortRate(flow.back)} GB/s`, 'soft', 'middle'),
        ],
  );
}

function linkLoad(link) {
  return Math.max(link.read_bandwidth_gb_s, link.write_bandwidth_gb_s) / link.peak_gb_s;
}

// Returns the figures of each link, together with what it joins.
function wiredLinks({ result, wiring }) {
  return wiring.map((link) => ({ ...result.links[link.name], ...link }));
}

// Several links drawn as one, which is as loaded as the busiest of them.
function bundle(links, readsGoForth) {
  const goesForth = (link, isRead) => readsGoForth(link) === isRead;
  const total = (way) =>
    sum(links, (link) =>
      goesForth(link, way) ? link.read_bandwidth_gb_s : link.write_bandwidth_gb_s,
    );
  const busiest = [...links].sort((a, b) => linkLoad(b) - linkLoad(a)).slice(0, 8);
  return {
    forth: total(true),
    back: total(false),
    load: links.length === 0 ? 0 : linkLoad(busiest[0]),
    title: busiest
      .map(
        (link) =>
          `${link.name}: ${quantity(link.read_bytes, 'B')} read, ` +
          `${quantity(link.write_bytes, 'B')} written, ${percent(linkLoad(link))} of ` +
          `${rounded(link.peak_gb_s)} GB/s each way`,
      )
      .join('\n'),
  };
}

// Into a memory that has a lane for each requester, where the memory itself is the limit.
function lanesInto(memory, time, readsGoForth) {
  const [read, written] = [ratio(memory.read_bytes, time), ratio(memory.write_bytes, time)];
  return {
    forth: readsGoForth ? read : written,
    back: readsGoForth ? written : read,
    load: memory.bandwidth_gb_s / memory.peak_gb_s,
    title: `${quantity(memory.read_bytes, 'B')} read, ${quantity(memory.write_bytes, 'B')} written`,
  };
}

function busyMeter(label, units, time) {
  const share = ratio(
    sum(units, (unit) => unit.busy_ns),
    time * units.length,
  );
  const stalled = ratio(
    sum(units, (unit) => unit.stalled_ns),
    time * units.length,
  );
  return {
    label: `${label} busy`,
    share,
    stalled,
    colour: BLUE,
    title: `${label}: ${percent(share)} busy, ${percent(stalled)} stalled`,
  };
}

function loadMeter(memory) {
  const share = memory.bandwidth_gb_s / memory.peak_gb_s;
  return {
    label: `${shortRate(memory.bandwidth_gb_s)} of ${peakRate(memory.peak_gb_s)} GB/s`,
    share,
    colour: loadColour(share),
  };
}

function rateMeter(label, part, whole) {
  return whole > 0 ? [{ label, share: part / whole, colour: GREY }] : [];
}
