// Figures for people: three or four digits.

function grouped(count) {
  return count.toLocaleString('en-US', { maximumFractionDigits: 0 });
}

function rounded(value) {
  const size = Math.abs(value);
  if (size === 0 || size >= 999.95) return grouped(value);
  return size < 0.1 ? value.toPrecision(2) : value.toFixed(size < 9.995 ? 2 : 1);
}

// For an axis, whose ticks are round already.
function exact(value) {
  return value.toLocaleString('en-US', { maximumSignificantDigits: 6 });
}

// Each is a thousand of the one before.
const LADDERS = new Map([
  ['ns', ['ns', 'µs', 'ms', 's']],
  ['B', ['B', 'KB', 'MB', 'GB', 'TB', 'PB']],
  ['pJ', ['pJ', 'nJ', 'µJ', 'mJ', 'J', 'kJ']],
  ['MAC', ['MAC', 'KMAC', 'MMAC', 'GMAC', 'TMAC', 'PMAC']],
]);

// The unit that suits values up to `size`, and how many of `unit` make one.
function scaleFor(size, unit) {
  const ladder = LADDERS.get(unit) ?? [unit];
  let step = 0;
  while (step + 1 < ladder.length && Math.abs(size) >= 999.95 * 1000 ** step) ++step;
  return { unit: ladder[step], factor: 1000 ** step };
}

function quantity(value, unit, digits = rounded) {
  if (unit === '%') return percent(value / 100);
  const scale = scaleFor(value, unit);
  const isCount = Number.isInteger(value) && scale.factor === 1 && !unit.includes('/');
  const number = isCount ? grouped(value) : digits(value / scale.factor);
  if (unit === '1/s') return `${number}/s`;
  return unit === '' || unit === 'ratio' ? number : `${number} ${scale.unit}`;
}

function percent(share) {
  return share > 0 && share < 0.005 ? '<1%' : `${Math.round(100 * share)}%`;
}

// A peak is often whole, and may be far below 1.
function peakRate(rate) {
  return rate >= 99.95
    ? grouped(rate)
    : rate.toLocaleString('en-US', { maximumSignificantDigits: 3 });
}

// A diagram has no room for the zeros of a trickle.
function shortRate(rate) {
  return rate > 0 && rate < 0.01 ? '<0.01' : rounded(rate);
}

function ratio(part, whole) {
  return whole === 0 ? 0 : part / whole;
}

function plural(count, noun) {
  return `${grouped(count)} ${noun}${count === 1 ? '' : 's'}`;
}

function shortened(text, most) {
  return text.length <= most ? text : `${text.slice(0, most - 1)}…`;
}

// A value of a config or a parameter.
function plain(value) {
  return typeof value === 'string' ? value : JSON.stringify(value);
}
