// Tables of the memories, links, requesters and DRAM channels that were used, and of
// the kinds of layer.

function field(label, group, key) {
  return column(label, `${group}.${key}`, (row) => row[key]);
}

function trafficColumns(group, ...between) {
  const latency = (way, label, key) =>
    column(label, `${group}.${way}_latency_ns`, (row) =>
      row[`${way}_requests`] === 0 ? null : row[`${way}_latency_ns`][key],
    );
  ['latency.mean', 'latency.p99'].forEach(metric);
  return [
    textColumn('Name', null, (row) => row.name),
    field('Read', group, 'read_bytes'),
    field('Written', group, 'write_bytes'),
    ...between,
    latency('read', 'Read latency', 'mean'),
    latency('read', 'Read p99', 'p99'),
    latency('write', 'Write latency', 'mean'),
    latency('write', 'Write p99', 'p99'),
  ];
}

function loadColumn(load) {
  return column('Load', 'report.load', (row) => 100 * load(row));
}

function channelColumns() {
  return [
    column('Channel', null, (row) => row.index),
    field('Wanted', 'dram', 'wanted_gb_s'),
    field('Moved', 'dram', 'moved_gb_s'),
    field('Row hits', 'dram', 'row_hits'),
    field('Row misses', 'dram', 'row_misses'),
    field('Row conflicts', 'dram', 'row_conflicts'),
    field('Turnarounds', 'dram', 'turnarounds'),
    field('Refreshing', 'dram', 'refresh_ns'),
    field('Read queue', 'dram', 'read_queue_mean'),
    field('Write queue', 'dram', 'write_queue_mean'),
  ];
}

function addLayers(result) {
  const kinds = Object.entries(result.time_by_kind_ns).map(([name, time]) => ({ name, time }));
  if (kinds.length < 2) return;
  const name = (label) => textColumn(label, null, (row) => row.name);
  const memories = named(result.model?.footprint ?? {});
  const times = () => [
    name('Kind'),
    column('Time', 'run.time_by_kind_ns.*', (row) => row.time),
    column('Of the run', null, (row) => 100 * ratio(row.time, result.time_ns), { unit: '%' }),
  ];
  const sizes = () => [
    name('Memory'),
    field('Weights', 'footprint', 'weight_bytes'),
    field('Cache', 'footprint', 'kv_bytes'),
    field('Activations', 'footprint', 'activation_bytes'),
  ];
  addSection('Layers', 'All operations of a kind, taken together.', () =>
    grid(
      panel('Time by kind', table(times(), kinds, 16)),
      memories.length > 0 && panel('Footprint', table(sizes(), memories, 16)),
    ),
  );
}

function addParts(result) {
  const used = (parts) => named(parts).filter((part) => part.read_bytes + part.write_bytes > 0);
  const listed = (title, columns, rows) =>
    rows.length !== 0 && panel(title, table(columns, rows, 16));
  const channels = (result.memories.dram?.channels ?? []).map((channel, index) => ({
    ...channel,
    index,
  }));
  addSection('Parts', 'Those that were used.', () => [
    listed(
      'Memories',
      trafficColumns(
        'memory',
        field('Bandwidth', 'memory', 'bandwidth_gb_s'),
        field('Peak', 'memory', 'peak_gb_s'),
        loadColumn((row) => row.bandwidth_gb_s / row.peak_gb_s),
      ),
      used(result.memories),
    ),
    listed(
      'Links',
      trafficColumns(
        'link',
        field('Reading', 'link', 'read_bandwidth_gb_s'),
        field('Writing', 'link', 'write_bandwidth_gb_s'),
        field('Peak', 'link', 'peak_gb_s'),
        loadColumn(linkLoad),
      ),
      used(result.links),
    ),
    listed(
      'Requesters',
      trafficColumns(
        'requester',
        field('Bandwidth', 'requester', 'bandwidth_gb_s'),
        field('Busy', 'requester', 'busy_ns'),
        field('Stalled', 'requester', 'stalled_ns'),
        field('Idle', 'requester', 'idle_ns'),
      ),
      used(result.requesters),
    ),
    channels.some((channel) => channel.moved_bytes > 0) &&
      listed('DRAM channels', channelColumns(), channels),
  ]);
}
