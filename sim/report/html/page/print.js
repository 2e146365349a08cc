// Lays the page out for paper. The styles of `.on-paper` give it the width of A4, at which the charts
// are drawn again and the tables are cut into parts that fit.

const MOST_PRINTED_ROWS = 1000;

// By the element that a table scrolls in, this has a function that returns { whole, keyCount, note }:
// a table with the rows to print, how many of its columns name a row, and what it leaves out.
const PRINTED_TABLES = new WeakMap();

// Returns lists of columns, each of which fits `room` and begins with the keys. If the keys alone
// take most of it, only the first of them is repeated.
function columnGroups(widths, keyCount, room) {
  const all = widths.map((_, i) => i);
  const widthOf = (columns) => sum(columns, (i) => widths[i]);
  const keys = all.slice(0, widthOf(all.slice(0, keyCount)) < 0.7 * room ? keyCount : 1);
  const groups = [[...keys]];
  for (const i of all.slice(keys.length)) {
    const isFull = widthOf([...groups.at(-1), i]) > room && groups.at(-1).length > keys.length;
    if (isFull) groups.push([...keys]);
    groups.at(-1).push(i);
  }
  return groups;
}

function withColumns(table, columns) {
  const copy = table.cloneNode(true);
  for (const row of copy.rows) row.replaceChildren(...columns.map((i) => row.cells[i]));
  return copy;
}

// A heading such as `memories.dram.read_bytes` may then wrap after each dot.
function allowBreaks(heading) {
  const words = heading.textContent.split(/(?<=\.)(?=\D)/);
  heading.replaceChildren(...words.flatMap((word) => [word, html('wbr')]));
}

function printTable(scroller) {
  const { whole, keyCount, note } = PRINTED_TABLES.get(scroller)();
  // A browser repeats the headings on each page only if they hold no buttons.
  for (const button of whole.querySelectorAll('button')) button.replaceWith(...button.childNodes);
  whole.querySelectorAll('th span').forEach(allowBreaks);
  whole.style.cssText = 'width:min-content;table-layout:auto';
  const paper = html('div', { class: 'paper' }, whole);
  scroller.after(paper);
  const widths = [...whole.rows[0].cells].map((cell) => cell.getBoundingClientRect().width);
  const groups = columnGroups(widths, keyCount, paper.clientWidth);
  whole.removeAttribute('style');
  const remark = (text) => text && html('p', { class: 'note' }, text);
  paper.replaceChildren();
  filled(paper, {}, [
    remark(note),
    groups.map((columns, i) => [
      groups.length > 1 && remark(`Columns, part ${i + 1} of ${groups.length}`),
      withColumns(whole, columns),
    ]),
  ]);
}

function printChart(frame) {
  const { width, height } = frame.getBoundingClientRect();
  const shapes = chartShapes(frame.querySelector('canvas'), width, height);
  frame.after(svg('svg', { class: 'paper', viewBox: `0 0 ${width} ${height}` }, shapes));
}

function leavePaper() {
  for (const node of MAIN.querySelectorAll('.paper')) node.remove();
  document.body.classList.remove('on-paper');
}

addEventListener('beforeprint', () => {
  leavePaper();
  document.body.classList.add('on-paper');
  MAIN.querySelectorAll('.chart').forEach(printChart);
  [...MAIN.querySelectorAll('.scroll')]
    .filter((each) => PRINTED_TABLES.has(each))
    .forEach(printTable);
});
addEventListener('afterprint', leavePaper);
