// What each of several chips did.

function chipColumns() {
  const own = (label, key) => column(label, `chip.${key}`, (row) => row[key]);
  return [
    textColumn('Chip', null, (row) => row.name),
    textColumn('Simulated as', 'chip.simulated_as', (row) => `chip ${row.simulated_as}`),
    own('Ends at', 'end_ns'),
    own('Work', 'macs'),
    own('DRAM', 'dram_bytes'),
    own('Sent', 'sent_bytes'),
    own('Received', 'received_bytes'),
    own('Energy', 'energy_pj'),
  ];
}

function addChips(result) {
  if (!result.chips) return;
  addSection(
    'Chips',
    'Work, rates and energy count all chips. The diagram, the curves and the parts below are those of chip 0.',
    () => table(chipColumns(), named(result.chips), 16),
  );
}
