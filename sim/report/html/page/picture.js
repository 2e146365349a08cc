// Turns a figure, as it is laid out in the page, into an SVG picture that stands alone.

const PICTURE_MARGIN = 16;
const SVG_STYLES = ['fill', 'stroke', 'stroke-width', 'opacity', 'font-size', 'font-weight'];

function placed(box, shapes) {
  return svg('g', { transform: `translate(${coordinate(box.x)} ${coordinate(box.y)})` }, shapes);
}

// Returns each line that a text is wrapped into, as its text and its box.
function linesOf(node) {
  const range = document.createRange();
  const lines = [];
  let offset = 0;
  for (const letter of node.data) {
    range.setStart(node, offset);
    range.setEnd(node, (offset += letter.length));
    const box = range.getBoundingClientRect();
    if (box.height === 0) continue;
    if (lines.length === 0 || box.top > lines.at(-1).box.top + 2) lines.push({ text: '', box });
    lines.at(-1).text += letter;
  }
  return lines;
}

function textShapes(node) {
  const { color, fontSize, fontWeight } = getComputedStyle(node.parentElement);
  const style = { fill: color, 'font-size': fontSize, 'font-weight': fontWeight };
  return linesOf(node).map(({ text, box }) =>
    svg('text', { x: coordinate(box.x), y: coordinate(box.y + 0.8 * box.height), ...style }, text),
  );
}

// The copy carries the styles that the page's style sheet gives the drawing.
function drawingShapes(drawing, box) {
  const copy = drawing.cloneNode(true);
  const copies = copy.querySelectorAll('*');
  drawing.querySelectorAll('*').forEach((shape, i) => {
    const style = getComputedStyle(shape);
    for (const name of SVG_STYLES) copies[i].setAttribute(name, style.getPropertyValue(name));
  });
  const scale = box.width / drawing.viewBox.baseVal.width;
  return placed(box, svg('g', { transform: `scale(${scale})` }, [...copy.childNodes]));
}

function backgroundOf(element, box) {
  const { backgroundColor, borderLeftWidth } = getComputedStyle(element);
  if (backgroundColor === 'rgba(0, 0, 0, 0)') return null;
  const inset = parseFloat(borderLeftWidth) / 2;
  return svg('rect', {
    x: coordinate(box.x + inset),
    y: coordinate(box.y + inset),
    width: coordinate(box.width - 2 * inset),
    height: coordinate(box.height - 2 * inset),
    ...paint('fill', backgroundColor),
  });
}

function shapesOf(node) {
  if (node instanceof Text) return textShapes(node);
  if (node.matches('.save')) return [];
  const box = node.getBoundingClientRect();
  if (node instanceof SVGElement) return drawingShapes(node, box);
  if (node.matches('.chart')) {
    return placed(box, chartShapes(node.querySelector('canvas'), box.width, box.height));
  }
  return [backgroundOf(node, box), [...node.childNodes].map(shapesOf)];
}

// `titles` are the lines above the figure, of which the first is the main one.
function pictureOf(figure, titles) {
  const [main, ...others] = titles;
  const heading = html(
    'div',
    {},
    html('h2', {}, main),
    others.map((text) => html('p', { class: 'note' }, text)),
  );
  heading.style.marginBottom = '10px';
  figure.prepend(heading);
  // What is scrolled out of sight belongs to the picture too.
  figure.classList.add('pictured');
  const { x, y, height } = figure.getBoundingClientRect();
  const size = [figure.scrollWidth, height].map((side) => Math.ceil(side) + 2 * PICTURE_MARGIN);
  const shapes = shapesOf(figure);
  figure.classList.remove('pictured');
  heading.remove();
  return svg(
    'svg',
    {
      width: size[0],
      height: size[1],
      viewBox: `0 0 ${size.join(' ')}`,
      'font-family': Chart.defaults.font.family,
    },
    svg('title', {}, main),
    svg('rect', { width: size[0], height: size[1], fill: '#fff' }),
    placed({ x: PICTURE_MARGIN - x, y: PICTURE_MARGIN - y }, shapes),
  );
}
