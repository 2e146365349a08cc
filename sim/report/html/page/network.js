// The network on chip as a heat map: a box for each node, and an arrow for each link that was used.

const NODE_PITCH = 84;
const NODE_SIDE = 46;
const LINK_WAYS = { '+x': [1, 0], '-x': [-1, 0], '+y': [0, 1], '-y': [0, -1] };

function linkTitle(link) {
  const amounts = [
    `${percent(link.load)} load`,
    plural(link.packets, 'packet'),
    quantity(link.bytes, 'B'),
    `${quantity(link.mean_wait_ns, 'ns')} mean wait`,
  ];
  return svg('title', {}, `(${link.x}, ${link.y}) ${link.direction}: ${amounts.join(', ')}`);
}

function centreOf({ x, y }) {
  return [(x + 0.75) * NODE_PITCH, (y + 0.75) * NODE_PITCH];
}

// Each way has its own side of the line between two nodes. A link that wraps round leaves the grid.
function linkArrow(link, colour) {
  const [dx, dy] = LINK_WAYS[link.direction];
  const [x, y] = centreOf(link);
  const [from, to] = [NODE_SIDE / 2 + 2, NODE_PITCH - NODE_SIDE / 2 - 2];
  const corners = [
    [from, 4],
    [to - 9, 4],
    [to - 9, 1],
    [to, 8],
    [to - 9, 15],
    [to - 9, 12],
    [from, 12],
  ];
  const points = corners.map(
    ([along, across]) => `${x + along * dx - across * dy},${y + along * dy + across * dx}`,
  );
  return svg('polygon', { points: points.join(' '), fill: colour }, linkTitle(link));
}

// The way into the network is a bar at the top of its node, and the way out one at the bottom.
function portBar(link, colour) {
  const [x, y] = centreOf(link);
  const top = link.direction === 'in' ? y - NODE_SIDE / 2 + 1 : y + NODE_SIDE / 2 - 8;
  return svg(
    'rect',
    { x: x - NODE_SIDE / 2 + 1, y: top, width: NODE_SIDE - 2, height: 7, rx: 2, fill: colour },
    linkTitle(link),
  );
}

function nodeBox(place, endpoints) {
  const [x, y] = centreOf(place);
  const shown = endpoints.length > 2 ? [endpoints[0], `+${endpoints.length - 1}`] : endpoints;
  const [left, top] = [x - NODE_SIDE / 2, y - NODE_SIDE / 2];
  const style = endpoints.length === 0 ? 'group' : 'box';
  return svg(
    'g',
    {},
    svg('title', {}, `(${place.x}, ${place.y}) ${endpoints.join(', ')}`),
    svg('rect', { x: left, y: top, width: NODE_SIDE, height: NODE_SIDE, rx: 3, class: style }),
    shown.map((name, i) =>
      caption(x, y + 9 + 12 * i - 6 * shown.length, shortened(name, 8), 'tiny', 'middle'),
    ),
  );
}

function networkMap({ columns, rows }, nodes, links, heatOf) {
  const [width, height] = [(columns + 0.5) * NODE_PITCH, (rows + 0.5) * NODE_PITCH];
  const picture = svg(
    'svg',
    {
      role: 'img',
      'aria-label': 'Heat map of the network',
      viewBox: `0 0 ${width} ${height}`,
      style: `min-width:${0.5 * width}px;max-width:${width}px`,
    },
    nodes.map((names, i) => nodeBox({ x: i % columns, y: Math.floor(i / columns) }, names)),
    links.map((link) =>
      (link.direction in LINK_WAYS ? linkArrow : portBar)(link, loadColour(heatOf(link))),
    ),
  );
  return html('div', { class: 'scroll' }, picture);
}

function addNetwork({ result, nodes }) {
  const { network } = result;
  if (!network || network.links.length === 0) return;
  const note =
    'Each link that was used. The bar at the top of a node is its way into the network, and the ' +
    'one at the bottom its way out. Point at either for its figures.';
  addSection('Network', note, () => {
    const measures = [
      { label: 'Load', key: 'load', full: 1, text: percent },
      {
        label: 'Mean wait',
        key: 'mean_wait_ns',
        full: largest(network.links.map((link) => link.mean_wait_ns)) || 1,
        text: (wait) => quantity(wait, 'ns'),
      },
    ];
    measures.forEach(({ key }) => metric(`network_link.${key}`));
    const networks = [...groupBy(network.links, (link) => link.network)];
    return switchable(
      [
        { label: 'Colour by', options: measures.map(({ label }) => label) },
        { label: 'Network', options: networks.map(([number]) => `${number}`) },
      ],
      (measure, chosen) => {
        const { key, full, text } = measures[measure];
        return savable('', [
          networkMap(network, nodes, networks[chosen][1], (link) => link[key] / full),
          legend([0.01, 0.25, 0.5, 0.75, 1].map((heat) => [text(heat * full), loadColour(heat)])),
        ]);
      },
    );
  });
}
