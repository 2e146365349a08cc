// The buttons that save a chart as PNG or SVG and a table as CSV.

const PNG_SCALE = 2;
const LARGEST_PNG_SIDE = 16000;

// Names what a node shows by its section and its panel, and by `label` if that says more.
function subjectOf(node, label = '') {
  const headings = [
    node.closest('section').querySelector('h2'),
    node.closest('.panel')?.querySelector('h3'),
  ];
  return distinct([...headings.map((heading) => heading?.textContent), label])
    .filter(Boolean)
    .join(': ');
}

// Returns what a figure shows, of which report, and what the section's lists are set to.
function titlesOf(figure) {
  const section = figure.closest('section');
  const choices = [...section.querySelectorAll('select')].map(
    (list) => `${list.previousSibling.data.trim()}: ${list.selectedOptions[0].text}`,
  );
  const report = document.querySelector('header').innerText.split('\n');
  return [subjectOf(figure, figure.dataset.label), ...report, choices.join('; ')].filter(Boolean);
}

function download(node, extension, content) {
  const words = [document.querySelector('h1').textContent, subjectOf(node)].map((text) =>
    text
      .replace(/[^\p{L}\p{N}]+/gu, '-')
      .replace(/^-|-$/g, '')
      .slice(0, 60),
  );
  const href = URL.createObjectURL(content);
  html('a', { href, download: `${words.join('-')}.${extension}` }).click();
  // The browser may still be asking where to put the file.
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

// A name may hold characters that XML does not allow.
function svgFileText(picture) {
  return new XMLSerializer()
    .serializeToString(picture)
    .replace(/[\p{Cc}\p{Cs}\ufffe\uffff]/gu, ' ');
}

function saveSvg(figure) {
  const text = svgFileText(pictureOf(figure, titlesOf(figure)));
  download(figure, 'svg', new Blob([text], { type: 'image/svg+xml' }));
}

async function savePng(figure) {
  const text = svgFileText(pictureOf(figure, titlesOf(figure)));
  const image = html('img', { src: `data:image/svg+xml,${encodeURIComponent(text)}` });
  await image.decode();
  const scale = Math.min(PNG_SCALE, LARGEST_PNG_SIDE / Math.max(image.width, image.height));
  const canvas = html('canvas', { width: scale * image.width, height: scale * image.height });
  canvas.getContext('2d').drawImage(image, 0, 0, canvas.width, canvas.height);
  canvas.toBlob((content) => download(figure, 'png', content));
}

// `actions` has a function for the text of each button.
function saveButtons(actions) {
  return html(
    'div',
    { class: 'save' },
    Object.entries(actions).map(([text, onclick]) => html('button', { onclick }, text)),
  );
}

// `shown` returns the table's cells as the page shows them, and `saved` with all their digits.
function tableActions(node, shown, saved) {
  return {
    Copy: () => copyTable(shown),
    CSV: () => download(node, 'csv', new Blob([csvText(saved())], { type: 'text/csv' })),
  };
}

// Makes a figure that is saved as one picture, with any charts and legends in it.
function savable(label, content, moreActions = {}) {
  const figure = html('figure', { 'data-label': label }, content);
  for (const buttons of figure.querySelectorAll('.save')) buttons.remove();
  const actions = { PNG: () => savePng(figure), SVG: () => saveSvg(figure), ...moreActions };
  return filled(figure, {}, [saveButtons(actions)]);
}

// The browser's own menu saves and copies a canvas as it is, so the canvas gets its titles first.
addEventListener('contextmenu', ({ target }) => {
  const drawn = target instanceof HTMLCanvasElement && Chart.getChart(target);
  if (!drawn || drawn.options.plugins.title.display) return;
  const text = titlesOf(target.closest('figure'));
  drawn.config.options.plugins.title = { display: true, align: 'start', text };
  target.parentElement.style.height = `${drawn.height + 20 + 14 * text.length}px`;
  drawn.update();
  drawn.resize();
});
