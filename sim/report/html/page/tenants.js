// What each tenant of a run got, beside the others and alone.

function tenantColumns(tenants) {
  const own = (label, key) => field(label, 'tenant_measures', key);
  const latency = (label, key, part) =>
    column(label, `tenant_measures.${key}`, (row) => row[key][part] || null);
  const hasAlone = 'alone' in tenants[0];
  return [
    textColumn('Tenant', null, (row) => row.name),
    textColumn('Workload', 'tenant.workload', (row) => row.workload),
    textColumn('Cores', 'tenant.cores', (row) => row.cores),
    field('Priority', 'tenant', 'priority'),
    own('Time', 'time_ns'),
    hasAlone && field('Slowdown', 'tenant', 'slowdown'),
    own('Bandwidth', 'bandwidth_gb_s'),
    own('For DRAM addresses', 'dram_gb_s'),
    latency('Read p50', 'read_latency_ns', 'p50'),
    latency('Read p99', 'read_latency_ns', 'p99'),
    hasAlone &&
      column('p99 alone', 'tenant.alone', (row) => row.alone.read_latency_ns.p99 || null, {
        unit: 'ns',
      }),
    latency('Write p99', 'write_latency_ns', 'p99'),
    latency('Request p99', 'request_latency_ns', 'p99'),
    textColumn('Bottleneck', 'tenant.bottleneck', (row) =>
      row.bottleneck ? partTitle(row.bottleneck) : '',
    ),
    textColumn('Cause', 'tenant.bottleneck_cause', (row) =>
      (row.bottleneck_cause ?? '').replaceAll('_', ' '),
    ),
  ].filter(Boolean);
}

function addTenants(result) {
  if (!result.tenants) return;
  const tenants = named(result.tenants);
  addSection(
    'Tenants',
    'They run side by side. The critical path below is that of the one that ends last.',
    () => table(tenantColumns(tenants), tenants, 16),
  );
}
