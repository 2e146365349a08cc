// Tables as CSV and on the clipboard. A table is a list of rows here, of which the first has the
// headings. A cell is a number, null, a text, or { figure } for a number that the page has formatted.

// A spreadsheet takes a text for a formula by its first sign, and may strip spaces and quotes first.
function inert(text) {
  return /^[\s"]*[=+\-@]|^[\t\r]/.test(text) ? `'${text}` : text;
}

// The byte-order mark tells spreadsheets that the file is UTF-8.
function csvText(rows) {
  const field = (cell) =>
    typeof cell === 'string' ? `"${inert(cell).replaceAll('"', '""')}"` : (cell ?? '');
  return `\ufeff${rows.map((row) => `${row.map(field).join(',')}\n`).join('')}`;
}

function copiedText(cell) {
  return cell?.figure ?? inert(`${cell ?? ''}`.replace(/[\p{Cc}\u2028\u2029]+/gu, ' '));
}

// Returns a table in the two forms that the clipboard gets.
function copiedTable(rows) {
  const texts = rows.map((row) => row.map(copiedText));
  // An opening quote would join the cells up to the next one.
  const field = (text) => (text.startsWith('"') ? `"${text.replaceAll('"', '""')}"` : text);
  const markup = (row) =>
    html(
      'tr',
      {},
      row.map((text) => html('td', {}, text)),
    );
  return {
    plain: texts.map((row) => row.map(field).join('\t')).join('\n'),
    markup: `<table>${texts.map((row) => markup(row).outerHTML).join('')}</table>`,
  };
}

function putOnClipboard(event, pieces) {
  event.clipboardData.setData('text/plain', `${pieces.map(({ plain }) => plain).join('\n')}\n`);
  event.clipboardData.setData('text/html', pieces.map(({ markup }) => markup).join(''));
  event.preventDefault();
}

// Unlike navigator.clipboard, this also works on a page that is served over plain HTTP. The rows
// are made only then, since a browser allows a copy just for a moment after the click.
function copyTable(makeRows) {
  const put = (event) => putOnClipboard(event, [copiedTable(makeRows())]);
  addEventListener('copy', put, true);
  document.execCommand('copy');
  removeEventListener('copy', put, true);
}

// A cell may have a remark or a unit in a `small`, and one that is a picture has a label.
function shownCell(element) {
  const label = element.querySelector('[aria-label]')?.getAttribute('aria-label');
  const remark = element.querySelector('small')?.textContent ?? '';
  const whole = element.textContent;
  const text = label ?? (remark ? `${whole.slice(0, -remark.length)} (${remark})` : whole);
  return element.matches('td:not(.text)') && /^[+-][\d.,]+(%| [\w/µ]+)?$/.test(text)
    ? { figure: text }
    : text;
}

function shownRows(rows) {
  return [...rows].map((row) => [...row.cells].map(shownCell));
}

// Returns the lines that the browser would copy between two places, each a node and an offset.
function copiedProse(from, to) {
  getSelection().setBaseAndExtent(...from, ...to);
  const lines = getSelection().toString().split('\n').filter(Boolean).map(copiedText);
  return lines.map((plain) => ({ plain, markup: html('p', {}, plain).outerHTML }));
}

// Each row that the selection touches is copied whole, so that the columns stay in line.
function copiedSelection(range, tables) {
  const pieces = [];
  let from = [range.startContainer, range.startOffset];
  for (const table of tables) {
    const index = [...table.parentNode.childNodes].indexOf(table);
    if (!table.contains(from[0])) pieces.push(...copiedProse(from, [table.parentNode, index]));
    pieces.push(copiedTable(shownRows([...table.rows].filter((row) => range.intersectsNode(row)))));
    from = [table.parentNode, index + 1];
  }
  if (!tables.at(-1).contains(range.endContainer)) {
    pieces.push(...copiedProse(from, [range.endContainer, range.endOffset]));
  }
  getSelection().removeAllRanges();
  getSelection().addRange(range);
  return pieces;
}

addEventListener('copy', (event) => {
  if (event.defaultPrevented || getSelection().isCollapsed) return;
  const range = getSelection().getRangeAt(0).cloneRange();
  const around = range.commonAncestorContainer;
  const isInOneCell = (around instanceof Text ? around.parentElement : around).closest('td, th');
  const tables = [...MAIN.querySelectorAll('table')].filter((each) => range.intersectsNode(each));
  if (tables.length !== 0 && !isInOneCell) putOnClipboard(event, copiedSelection(range, tables));
});
