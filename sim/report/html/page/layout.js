// The frame of a page, and the definitions of what it shows.

const ABOUT = embedded('about');
const METRICS = new Map(Object.entries(ABOUT.metrics));
const NAVIGATION = html('nav');
const MAIN = html('main');
let metricsInUse = new Map();

// `id` is a group and a key: "memory.peak_gb_s". The section that is being built will define it.
function metric(id) {
  if (!METRICS.has(id)) throw new Error(`no metric '${id}' is declared`);
  metricsInUse.set(id, METRICS.get(id));
  return METRICS.get(id);
}

function hint({ key, unit, definition }) {
  return `${key}${unit && ` (${unit})`}: ${definition.replaceAll('`', '')}`;
}

// For the project's own text, in which `this` is code.
function prose(text) {
  return text.split('`').map((part, i) => (i % 2 === 1 ? html('code', {}, part) : part));
}

function beginPage(subject, subtitle) {
  const overrides = [...ABOUT.settings, ...ABOUT.params].join(', ');
  const title = overrides ? `${subject} with ${overrides}` : subject;
  document.title = `${title} · Millrace`;
  document.body.append(
    html('header', {}, html('h1', {}, title), html('p', {}, subtitle)),
    NAVIGATION,
    MAIN,
    html(
      'footer',
      {},
      `Written by ${ABOUT.program}. GB is 10⁹ bytes. `,
      `Charts by Chart.js ${Chart.version}, under the MIT licence.`,
    ),
  );
}

// Each is [label, figure, remark, metric], or false.
const MOST_TILES_ACROSS = 6;

// Tiles that need several rows are shared evenly among them.
function addTiles(tiles) {
  const shown = tiles.filter(Boolean);
  if (shown.length === 0) return;
  const across = Math.ceil(shown.length / Math.ceil(shown.length / MOST_TILES_ACROSS));
  MAIN.append(
    html(
      'div',
      { class: 'tiles', style: `--across: ${across}` },
      shown.map(([label, figure, remark, id]) =>
        html(
          'div',
          { class: 'tile', title: id && hint(metric(id)) },
          label,
          html('b', {}, figure),
          remark,
        ),
      ),
    ),
  );
}

// `build` may add to the section, which is in the page by then, or return what to add.
function addSection(title, note, build) {
  const id = title.toLowerCase().replaceAll(' ', '-');
  const section = html(
    'section',
    { id },
    html('div', {}, html('h2', {}, title), note && html('p', { class: 'note' }, prose(note))),
  );
  MAIN.append(section);
  NAVIGATION.append(html('a', { href: `#${id}` }, title));
  metricsInUse = new Map();
  filled(section, {}, [build(section)]);
  if (metricsInUse.size !== 0) section.append(definitions(metricsInUse));
  drawCharts();
}

function definitions(metrics) {
  return html(
    'details',
    {},
    html('summary', {}, 'Units and definitions'),
    html(
      'dl',
      {},
      [...metrics].map(([id, { key, unit, definition }]) => [
        html('dt', {}, html('code', {}, key), ` (${id.split('.')[0].replace('_', ' ')})`),
        html('dd', {}, unit),
        html('dd', {}, prose(definition)),
      ]),
    ),
  );
}

// What is folded is neither shown nor printed until it is opened.
function folded(...content) {
  return html('details', {}, html('summary', {}, 'Show'), content);
}

function addConfig(config) {
  addSection('Config', 'Fully resolved. Saved to a file, it gives this machine again.', () =>
    folded(html('pre', {}, JSON.stringify(config, null, 2))),
  );
}

function panel(title, ...content) {
  return html('div', { class: 'panel' }, html('h3', {}, title), content);
}

function grid(...panels) {
  return html('div', { class: 'grid' }, panels);
}

// Each is [label, colour].
function legend(entries) {
  return html(
    'div',
    { class: 'legend' },
    entries.map(([label, colour]) =>
      html('span', {}, html('i', { style: `background:${colour}` }), label),
    ),
  );
}

// Each part has a `share` of the width and a `colour`, and may have a `label` and a `title`.
function stackedBar(parts, size = '') {
  return html(
    'div',
    { class: `bar ${size}` },
    parts
      .filter((part) => part.share > 0)
      .map(({ share, colour, label, title }) =>
        html(
          'span',
          { title, style: `width:${100 * share}%;min-width:1px;background:${colour}` },
          label,
        ),
      ),
  );
}

// A view with a drop-down list for each of `choices`, which are { label, options, first }.
// `render` takes the index of each chosen option. Choices that are `isExclusive` have the same
// options, and one that takes another's gives it its own.
function switchable(choices, render, ...moreControls) {
  const view = html('div');
  const lists = choices.map(({ options, first = 0 }) =>
    html(
      'select',
      { onchange: redraw },
      options.map((text, i) => html('option', { selected: i === first ? '' : null }, text)),
    ),
  );
  const content = () => render(...chosen);
  let chosen = lists.map((list) => list.selectedIndex);
  function redraw({ target }) {
    const own = lists.indexOf(target);
    const rivals = lists.filter(
      (_, i) => i !== own && choices[i].isExclusive && choices[own].isExclusive,
    );
    for (const list of rivals) {
      if (list.selectedIndex === target.selectedIndex) list.selectedIndex = chosen[own];
    }
    chosen = lists.map((list) => list.selectedIndex);
    for (const canvas of view.querySelectorAll('canvas')) Chart.getChart(canvas).destroy();
    view.replaceChildren();
    filled(view, {}, [content()]);
    drawCharts();
  }
  const labelled = choices.map(
    ({ label, options }, i) => options.length > 1 && html('label', {}, `${label} `, lists[i]),
  );
  return [
    html('div', { class: 'controls' }, labelled, moreControls),
    filled(view, {}, [content()]),
  ];
}
