// The block diagram: cores above the fabric; the host, shared DMA and memories below it.

const BOX_WIDTH = 168;
const LINK_LENGTH = 54;
const LEVEL_LINK_LENGTH = 104;

function memoryPart(result, name, detail, more = []) {
  const memory = result.memories[name];
  return {
    name: ['l2', 'dram'].includes(name) ? name.toUpperCase() : name,
    detail,
    meters: [loadMeter(memory), ...more],
    isUnused: memory.read_bytes + memory.write_bytes === 0,
  };
}

function dramPart(result) {
  const { dram } = result.memories;
  return memoryPart(
    result,
    'dram',
    `${dram.channels.length} × ${result.config.dram.device ?? 'channel'}`,
    rateMeter('row hits', dram.row_hits, dram.read_bursts + dram.write_bursts),
  );
}

function dmaParts(result, name, links) {
  if (!links) return [];
  const units = links.map((link) => result.requesters[link.requester]);
  return [
    {
      name,
      detail: plural(units.length, 'engine'),
      up: bundle(links, () => false),
      meters: [busyMeter('mean', units, result.time_ns)],
      isUnused: units.every((unit) => unit.busy_ns === 0),
    },
  ];
}

// From left to right. Each may have a link `up` to the fabric, and one to its `right`.
function lowerParts(result, links) {
  const { config, memories, time_ns: time } = result;
  const parts = [];
  if (memories.host) {
    parts.push({
      ...memoryPart(result, 'host', `PCIe ${config.pcie.generation} x${config.pcie.lanes}`),
      name: 'Host',
      right: bundle([{ ...result.links.pcie, name: 'pcie' }], () => true),
    });
  }
  const ofKind = groupBy(links, (link) => link.kind);
  parts.push(
    ...dmaParts(result, 'PCIe DMA', ofKind.get('pcie_dma')),
    ...dmaParts(result, 'System DMA', ofKind.get('system_dma')),
  );
  if (result.links.interconnect) {
    const link = { ...result.links.interconnect, name: 'interconnect' };
    const { topology, latency } = config.interconnect;
    parts.push(
      {
        name: plural(config.chips - 1, 'other chip'),
        detail: `${topology}, ${latency}`,
        meters: [],
        right: bundle([link], () => true),
        isUnused: link.read_bytes + link.write_bytes === 0,
      },
      ...dmaParts(result, 'Link DMA', ofKind.get('link_dma')),
    );
  }
  const ports = groupBy(links, (link) => link.memory);
  const scratchpad = (name, { size, banks }) => ({
    ...memoryPart(result, name, `${size}, ${plural(banks, 'bank')}`),
    up: bundle(ports.get(name) ?? [], () => true),
  });
  for (const [name, params] of Object.entries(config.memories ?? {}))
    parts.push(scratchpad(name, params));
  const hasCache = config.l2?.mode === 'cache';
  if (hasCache) {
    const { hits, misses, merged_misses: merged } = memories.l2;
    parts.push({
      ...memoryPart(
        result,
        'l2',
        `${config.l2.size}, cache`,
        rateMeter('hits', hits, hits + misses + merged),
      ),
      up: lanesInto(memories.l2, time, true),
      right: lanesInto(memories.dram, time, false),
    });
  } else if (memories.l2) {
    parts.push(scratchpad('l2', config.l2));
  }
  if (memories.dram)
    parts.push({ ...dramPart(result), up: !hasCache && lanesInto(memories.dram, time, true) });
  return parts;
}

// Returns where they end.
function drawLowerParts(picture, parts, width, top) {
  const height = boxHeight(largest([1, ...parts.map((part) => part.meters.length)]));
  const gap = (width - naturalWidth(parts, 0)) / (parts.filter((part) => !part.right).length + 1);
  const y = top + LINK_LENGTH;
  let x = gap;
  for (const part of parts) {
    const end = x + BOX_WIDTH;
    filled(picture, {}, [
      part.up && uprightLink(x + BOX_WIDTH / 2 - 14, top, y, part.up),
      part.right && levelLink(end, end + LEVEL_LINK_LENGTH, y + 32, part.right),
      box(x, y, BOX_WIDTH, height, part),
    ]);
    x = end + (part.right ? LEVEL_LINK_LENGTH : gap);
  }
  return y + height;
}

function naturalWidth(parts, gap) {
  return gap + sum(parts, (part) => BOX_WIDTH + (part.right ? LEVEL_LINK_LENGTH : gap));
}

function blockDiagram(data) {
  const { result } = data;
  // An address trace may be offered to the DRAM controller, with no machine around it.
  const isWhole = 'l1' in result.memories;
  const parts = isWhole
    ? lowerParts(result, wiredLinks(data))
    : [{ ...dramPart(result), up: lanesInto(result.memories.dram, result.time_ns, true) }];
  const width = Math.max(1196, naturalWidth(parts, 12));
  const picture = svg('svg', {
    role: 'img',
    'aria-label': 'Block diagram',
    style: `min-width:${0.75 * width}px`,
  });
  const top = isWhole ? drawCores(picture, data, width) : 1;
  const { kind, width: portWidth, latency } = result.config.fabric;
  filled(picture, {}, [
    svg('rect', { x: 1, y: top, width: width - 2, height: 28, rx: 6, class: 'fabric' }),
    caption(
      width / 2,
      top + 19,
      isWhole ? `Fabric: ${kind}, ${portWidth} wide, ${latency}` : 'Address trace',
      'name',
      'middle',
    ),
  ]);
  picture.setAttribute(
    'viewBox',
    `0 0 ${width} ${drawLowerParts(picture, parts, width, top + 28) + 2}`,
  );
  return html('div', { class: 'scroll' }, picture);
}

function addDiagram(data) {
  addSection(
    'Machine',
    'Mean traffic and load over the run. Point at a link for its ports.',
    () => {
      [
        'report.load',
        'link.read_bandwidth_gb_s',
        'link.write_bandwidth_gb_s',
        'memory.bandwidth_gb_s',
        'memory.peak_gb_s',
        'requester.busy_ns',
      ].forEach(metric);
      return savable('', [
        blockDiagram(data),
        legend([
          ['busy', BLUE],
          ['stalled on memory', STALLED_COLOUR],
          ['idle', IDLE_COLOUR],
          ...[0.01, 0.25, 0.5, 0.75, 1].map((load) => [`${percent(load)} load`, loadColour(load)]),
        ]),
      ]);
    },
  );
}
