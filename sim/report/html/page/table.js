// A table that sorts and filters all its rows, and shows a page of them.

// A column of figures, unless `more` says `isText`. It sorts by `value`, and shows that unless
// `more` has `text` for a figure's text, or `draw` for a picture, whose `text` is then for copies.
// `saved` replaces `value` in a CSV file. Columns up to the last that `isKey` name a row.
function column(label, id, value, more = {}) {
  const about = id ? metric(id) : null;
  return { label, value, unit: about?.unit ?? '', title: about && hint(about), ...more };
}

function textColumn(label, id, value) {
  return column(label, id, value, { isText: true });
}

// A unit that changes with size stands in each cell, and any other in the heading.
function isInCells(unit) {
  return LADDERS.has(unit) || unit === '%';
}

function figure(value, unit) {
  if (isInCells(unit)) return quantity(value, unit);
  return unit === '' || unit === 'cycles' ? quantity(value, '') : rounded(value);
}

function cell({ value, unit, isText, wraps, text, draw }, row) {
  if (draw) return html('td', {}, filled(draw(row), { role: 'img', 'aria-label': text(row) }, []));
  const content = value(row);
  if (isText) {
    const style = wraps ? 'text wraps' : 'text';
    return html('td', { class: style, title: content }, html('span', {}, content));
  }
  if (content == null) return html('td', {}, '–');
  return text
    ? html('td', {}, text(row))
    : html('td', { title: `${content} ${unit}` }, figure(content, unit));
}

const COLLATOR = new Intl.Collator('en', { numeric: true });

// Rows without a value come last either way.
function sortedBy(rows, { value, isText }, direction) {
  const compare = isText ? COLLATOR.compare : (a, b) => a - b;
  return rows
    .map((row) => [value(row), row])
    .sort(([a], [b]) =>
      a == null || b == null ? (a == null) - (b == null) : direction * compare(a, b),
    )
    .map(([, row]) => row);
}

function tableRow(columns, row) {
  return html(
    'tr',
    {},
    columns.map((each) => cell(each, row)),
  );
}

// Figures are in the unit that their heading names.
function savedRows(columns, rows) {
  return [
    columns.map(({ label, unit, saved }) => (unit && !saved ? `${label} (${unit})` : label)),
    ...rows.map((row) => columns.map(({ value, saved = value }) => saved(row))),
  ];
}

// The first columns stay in sight while the table scrolls, as far as they leave room for the rest.
function pinColumns(scroller, count) {
  const { rows } = scroller.firstChild;
  const widths = [...rows[0].cells]
    .slice(0, count)
    .map((each) => each.getBoundingClientRect().width);
  const overflows = scroller.scrollWidth > scroller.clientWidth;
  widths.forEach((width, i) => {
    const left = sum(widths.slice(0, i));
    for (const { cells } of rows) {
      cells[i].classList.toggle('pinned', overflows && left + width < 0.7 * scroller.clientWidth);
      // They overlap by a pixel, so that nothing shows between them.
      cells[i].style.left = `${left - i}px`;
    }
  });
}

function table(columns, allRows, pageSize = 25) {
  let sorted = allRows;
  let matching = allRows;
  let first = 0;
  const body = html('tbody');
  const place = html('span', { class: 'end' });
  const filter = html('input', { type: 'search', placeholder: 'Filter', oninput: refilter });
  const previous = html('button', { onclick: () => show(first - pageSize) }, 'Previous');
  const next = html('button', { onclick: () => show(first + pageSize) }, 'Next');
  const headers = columns.map((each, i) =>
    html(
      'th',
      { class: each.isText || each.draw ? 'text' : null, title: each.title },
      html(
        'button',
        { onclick: () => sort(i) },
        html('span', {}, each.label),
        html('small', {}, isInCells(each.unit) ? '' : each.unit),
      ),
    ),
  );
  const head = html('thead', {}, html('tr', {}, headers));
  const scroller = html('div', { class: 'scroll' }, html('table', {}, head, body));
  const keyCount = Math.max(1, columns.findLastIndex((each) => each.isKey) + 1);

  function show(from) {
    first = from;
    const page = matching.slice(first, first + pageSize);
    body.replaceChildren(...page.map((row) => tableRow(columns, row)));
    pinColumns(scroller, keyCount);
    place.textContent =
      page.length === 0
        ? 'No match'
        : `${grouped(first + 1)}–${grouped(first + page.length)} of ${grouped(matching.length)}`;
    previous.disabled = first === 0;
    next.disabled = first + pageSize >= matching.length;
  }

  function refilter() {
    const wanted = filter.value.toLowerCase();
    const texts = columns.filter((each) => each.isText);
    matching =
      wanted === ''
        ? sorted
        : sorted.filter((row) =>
            texts.some(({ value }) => (value(row) ?? '').toLowerCase().includes(wanted)),
          );
    show(0);
  }

  // Figures start with the largest, unless their column `ascends`, and names with the first.
  function sort(index) {
    const before = headers[index].getAttribute('aria-sort');
    const ascends = before
      ? before === 'descending'
      : columns[index].isText || columns[index].ascends;
    for (const header of headers) header.removeAttribute('aria-sort');
    headers[index].setAttribute('aria-sort', ascends ? 'ascending' : 'descending');
    sorted = sortedBy(allRows, columns[index], ascends ? 1 : -1);
    refilter();
  }

  function printed() {
    const rows = matching.slice(0, MOST_PRINTED_ROWS).map((row) => tableRow(columns, row));
    const headings = head.cloneNode(true);
    for (const heading of headings.querySelectorAll('.pinned')) heading.classList.remove('pinned');
    const note = [
      filter.value &&
        `${grouped(matching.length)} of ${plural(allRows.length, 'row')} match "${filter.value}".`,
      rows.length < matching.length &&
        `These are the first ${grouped(rows.length)} of ${grouped(matching.length)} rows; the report's CSV button saves all.`,
    ];
    const whole = html('table', {}, headings, html('tbody', {}, rows));
    return { whole, keyCount, note: note.filter(Boolean).join(' ') };
  }

  show(0);
  new ResizeObserver(() => pinColumns(scroller, keyCount)).observe(scroller);
  PRINTED_TABLES.set(scroller, printed);
  const shown = () => [
    ...shownRows(head.rows),
    ...matching.map((row) => shownRows([tableRow(columns, row)])[0]),
  ];
  return html(
    'div',
    {},
    allRows.length > pageSize &&
      html('div', { class: 'controls pager' }, filter, place, previous, next),
    scroller,
    saveButtons(tableActions(scroller, shown, () => savedRows(columns, matching))),
  );
}
