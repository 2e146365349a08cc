// The report of one run.

function addHeadline({ result, cores }) {
  const rate = tmacRate(result.macs, result.time_ns);
  const load = (memory) => memory.bandwidth_gb_s / memory.peak_gb_s;
  const busiest = largest(named(result.memories), load);
  const isExact = result.config.simulation.exact;
  const share = result.simulation.detailed_share;
  addTiles([
    ['Time', quantity(result.time_ns, 'ns'), quantity(result.cycles, 'cycles'), 'run.time_ns'],
    result.spread && [
      `Scatter over ${result.spread.samples} samples`,
      percent(ratio(result.spread.time_ns.max - result.spread.time_ns.min, result.time_ns)),
      `${quantity(result.spread.time_ns.min, 'ns')} to ${quantity(result.spread.time_ns.max, 'ns')}`,
      'run.spread.*',
    ],
    result.lower_bound_ns > 0 && [
      `Lower bound: ${result.lower_bound_by}`,
      quantity(result.lower_bound_ns, 'ns'),
      `${percent(result.lower_bound_ns / result.time_ns)} of the time`,
      'run.lower_bound_ns',
    ],
    result.model && [
      'Tokens',
      quantity(result.model.tokens_per_s, '1/s'),
      'time_to_first_token_ns' in result.model
        ? `the prefill takes ${quantity(result.model.time_to_first_token_ns, 'ns')}`
        : 'over all sequences',
      'model.tokens_per_s',
    ],
    !result.model && result.iterations_per_s > 0 && [
      'Iterations',
      quantity(result.iterations_per_s, '1/s'),
      `${quantity(result.iteration_latency_ns.mean, 'ns')} each, on average`,
      'run.iterations_per_s',
    ],
    result.bottleneck && [
      'Bottleneck',
      partTitle(result.bottleneck),
      `${percent(result.critical_path_ns[result.bottleneck] / result.time_ns)} of the critical path`,
      'run.bottleneck',
    ],
    rate !== null && [
      'Compute',
      quantity(rate, 'TMAC/s'),
      `${percent(rate / peakTmacRate(cores) / (result.config.chips ?? 1))} of peak`,
      'report.mac_rate',
    ],
    busiest && [
      `Busiest memory: ${busiest.name}`,
      quantity(busiest.bandwidth_gb_s, 'GB/s'),
      `${percent(load(busiest))} of peak`,
      'memory.bandwidth_gb_s',
    ],
    !busiest && [
      'Packet latency',
      quantity(result.network.packet_latency_ns.mean, 'ns'),
      `${quantity(result.network.packet_latency_ns.p99, 'ns')} at the 99th percentile`,
      'network.packet_latency_ns',
    ],
    result.energy_pj > 0 && [
      'Energy',
      quantity(result.energy_pj, 'pJ'),
      `${quantity(result.average_power_w, 'W')} on average`,
      'run.energy_pj',
    ],
    (isExact || share < 1) && [
      'Simulated in full',
      percent(share),
      isExact ? 'exact, with no shortcut' : 'the rest was fast-forwarded',
      'run.simulation.detailed_share',
    ],
  ]);
}

function draw(data) {
  const { result } = data;
  const params = Object.entries(result.workload.params).map(
    ([name, value]) => `${name} = ${value}`,
  );
  const ops = operationsOf(data.ops);
  beginPage(`${result.workload.name} on ${data.config_name}`, params.join(', '));
  addHeadline(data);
  addTenants(result);
  addCriticalPath(data);
  addChips(result);
  // A list of packets is offered to the network, with no machine around it.
  const hasMemories = Object.keys(result.memories).length !== 0;
  if (hasMemories) addDiagram(data);
  addNetwork(data);
  if (hasMemories) addHistory(data.history);
  addCauses(data, ops);
  addLatencies(data.latencies);
  addRoofline(data, ops);
  addEnergy(data);
  addLayers(result);
  addOperations(data, ops);
  if (hasMemories) addParts(result);
  addConfig(result.config);
}
