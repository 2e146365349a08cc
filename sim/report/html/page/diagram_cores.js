// The cores of the block diagram: a box for each of a few, or a cell for each of many.

const MOST_CORE_BOXES = 8;

// Requesters read towards themselves, and an L1's port reads away from its core.
function coreFlow(links) {
  return bundle(links, (link) => link.kind !== 'memory');
}

function activeShare({ share, stalled }) {
  return share + stalled;
}

function coreParts(data) {
  const { result, cores } = data;
  const linksOf = groupBy(wiredLinks(data), (link) => link.core);
  return cores.map((core, i) => {
    const meterOf = (name) =>
      busyMeter(name, [result.requesters[`core${i}.${name}`]], result.time_ns);
    const engines = core.engines.map((engine) => meterOf(engine.name));
    const movers = [meterOf('dma'), ...[meterOf('accesses')].filter(activeShare)];
    return {
      name: `Core ${i}`,
      detail: `L1 of ${core.l1}`,
      links: linksOf.get(i),
      engines,
      movers,
      meters: [...engines, ...movers],
    };
  });
}

// Each returns its height, its shapes, and where its links leave it.
function coreBoxes(cores, width, top) {
  const height = boxHeight(largest(cores.map((core) => core.meters.length)));
  const pitch = Math.min((width - 16) / cores.length, 270);
  const boxWidth = Math.min(pitch - 10, 220);
  const middleOf = (i) => width / 2 + (i - (cores.length - 1) / 2) * pitch;
  return {
    height,
    shapes: cores.map((core, i) => box(middleOf(i) - boxWidth / 2, top, boxWidth, height, core)),
    links: cores.map((core, i) => ({ x: middleOf(i) - 14, flow: coreFlow(core.links) })),
  };
}

// A small cell for each core: its busiest engine, its DMA engine or its own accesses, and its link.
function coreCells(cores, width, top) {
  const columns = Math.min(cores.length, cores.length > 64 ? 32 : 16);
  const pitch = (width - 20) / columns;
  const shapes = cores.map((core, i) => {
    const [x, y] = [12 + (i % columns) * pitch, top + Math.floor(i / columns) * 48];
    const flow = coreFlow(core.links);
    const busiest = (meters, at) => {
      const { share = 0, stalled } = largest(meters, activeShare) ?? {};
      return meter(x + 4, at, pitch - 12, share, BLUE, stalled);
    };
    return svg(
      'g',
      {},
      svg(
        'title',
        {},
        [core.name, ...core.meters.map((each) => each.title), flow.title].join('\n'),
      ),
      svg('rect', { x, y, width: pitch - 4, height: 44, rx: 4, class: 'box' }),
      caption(x + pitch / 2 - 2, y + 13, `${i}`, 'soft', 'middle'),
      busiest(core.engines, y + 18),
      busiest(core.movers, y + 26),
      meter(x + 4, y + 34, pitch - 12, flow.load, loadColour(flow.load)),
    );
  });
  return {
    height: Math.ceil(cores.length / columns) * 48 - 4,
    shapes,
    links: [{ x: width / 2, flow: coreFlow(cores.flatMap((core) => core.links)) }],
  };
}

// Returns the height of the cores and their links.
function drawCores(picture, data, width) {
  const cores = coreParts(data);
  const isCrowded = cores.length > MOST_CORE_BOXES;
  const { height, shapes, links } = (isCrowded ? coreCells : coreBoxes)(cores, width, 30);
  const l1 = loadMeter(data.result.memories.l1);
  const bottom = 40 + height;
  const heading =
    `${plural(cores.length, 'core')} at ${data.result.config.cores.clock}` +
    (isCrowded
      ? "; from the top, the bars are each one's busiest engine, its DMA or own accesses, and its link"
      : '');
  filled(picture, {}, [
    svg('rect', { x: 1, y: 1, width: width - 2, height: bottom - 1, rx: 8, class: 'group' }),
    caption(12, 20, heading, 'soft'),
    caption(width - 12, 20, `All L1s: ${l1.label}, ${percent(l1.share)}`, 'soft', 'end'),
    links.map(({ x, flow }) =>
      uprightLink(x, isCrowded ? bottom : bottom - 10, bottom + LINK_LENGTH, flow),
    ),
    shapes,
  ]);
  return bottom + LINK_LENGTH;
}
