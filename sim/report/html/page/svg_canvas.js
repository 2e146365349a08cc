// Chart.js draws only on a canvas. This stand-in for one keeps what is drawn as SVG.

const COLOUR_READER = document.createElement('canvas').getContext('2d');
let clipCount = 0;

function coordinate(value) {
  return Math.round(100 * value) / 100;
}

// Returns attributes such as `fill` and `fill-opacity`, since not every editor reads a colour that
// has an alpha.
function paint(attribute, colour) {
  COLOUR_READER.fillStyle = colour;
  const parts = /^rgba\((.*), (.*)\)$/.exec(COLOUR_READER.fillStyle);
  return parts
    ? { [attribute]: `rgb(${parts[1]})`, [`${attribute}-opacity`]: parts[2] }
    : { [attribute]: COLOUR_READER.fillStyle };
}

// It has the part of CanvasRenderingContext2D that the pages' charts use. A real context keeps the
// styles and the transform, and measures text.
class SvgContext {
  constructor(canvas) {
    this.canvas = canvas;
    this.state = document.createElement('canvas').getContext('2d');
    this.root = svg('g');
    this.group = this.root;
    this.savedGroups = [];
    this.path = '';
  }

  save() {
    this.state.save();
    this.savedGroups.push(this.group);
  }

  restore() {
    this.state.restore();
    this.group = this.savedGroups.pop() ?? this.root;
  }

  // Chart.js clears only the whole canvas.
  clearRect() {
    this.root.replaceChildren();
  }

  point(x, y) {
    const moved = this.state.getTransform().transformPoint({ x, y });
    return `${coordinate(moved.x)} ${coordinate(moved.y)}`;
  }

  beginPath() {
    this.path = '';
  }

  closePath() {
    if (this.path !== '') this.path += 'Z';
  }

  moveTo(x, y) {
    this.path += `M${this.point(x, y)}`;
  }

  lineTo(x, y) {
    this.path += `${this.path === '' ? 'M' : 'L'}${this.point(x, y)}`;
  }

  rect(x, y, width, height) {
    this.moveTo(x, y);
    this.lineTo(x + width, y);
    this.lineTo(x + width, y + height);
    this.lineTo(x, y + height);
    this.closePath();
  }

  // SVG cannot draw a whole circle as one arc, so each is drawn in two halves.
  arc(x, y, radius, from, to, isAnticlockwise = false) {
    const at = (angle) => [x + radius * Math.cos(angle), y + radius * Math.sin(angle)];
    this.lineTo(...at(from));
    const size = coordinate(radius);
    for (const angle of [(from + to) / 2, to]) {
      this.path += `A${size} ${size} 0 0 ${isAnticlockwise ? 0 : 1} ${this.point(...at(angle))}`;
    }
  }

  fill() {
    this.group.append(svg('path', { d: this.path, ...paint('fill', this.fillStyle) }));
  }

  stroke() {
    this.group.append(
      svg('path', {
        d: this.path,
        fill: 'none',
        ...paint('stroke', this.strokeStyle),
        'stroke-width': this.lineWidth,
        'stroke-dasharray': this.state.getLineDash().join(' ') || null,
      }),
    );
  }

  fillRect(x, y, width, height) {
    this.beginPath();
    this.rect(x, y, width, height);
    this.fill();
  }

  clip() {
    const id = `clip${++clipCount}`;
    const clipped = svg('g', { 'clip-path': `url(#${id})` });
    this.group.append(svg('clipPath', { id }, svg('path', { d: this.path })), clipped);
    this.group = clipped;
  }

  // The text is placed by its alphabetic baseline, which all editors agree on.
  fillText(text, x, y) {
    const { a, b, c, d, e, f } = this.state.getTransform();
    const { style } = html('span');
    style.font = this.font;
    const attributes = {
      x: coordinate(x),
      y: coordinate(y - this.state.measureText(text).alphabeticBaseline),
      transform: `matrix(${[a, b, c, d, e, f].map(coordinate)})`,
      'text-anchor': { center: 'middle', right: 'end', end: 'end' }[this.textAlign],
      'font-size': style.fontSize,
      'font-weight': style.fontWeight,
      ...paint('fill', this.fillStyle),
    };
    this.group.append(svg('text', attributes, text));
  }
}

for (const name of 'fillStyle strokeStyle lineWidth font textAlign textBaseline'.split(' ')) {
  Object.defineProperty(SvgContext.prototype, name, {
    get() {
      return this.state[name];
    },
    set(value) {
      this.state[name] = value;
    },
  });
}

for (const name of 'translate rotate setTransform resetTransform setLineDash measureText'.split(
  ' ',
)) {
  SvgContext.prototype[name] = function (...values) {
    return this.state[name](...values);
  };
}

// Draws the chart of a canvas again at any size, without the curves that the reader has hidden.
function chartShapes(canvas, width, height) {
  const shown = Chart.getChart(canvas);
  const { type, plugins, options, data } = shown.config;
  const standIn = { width, height, getContext: () => context };
  const context = new SvgContext(standIn);
  // With `segment`, a line is drawn on the context and not into a Path2D, which cannot be read.
  const datasets = data.datasets.map((dataset, i) => ({
    ...dataset,
    hidden: !shown.isDatasetVisible(i),
    segment: {},
  }));
  const copy = new Chart(standIn, {
    type,
    plugins,
    platform: Chart.BasicPlatform,
    data: { labels: data.labels, datasets },
    options: {
      ...options,
      responsive: false,
      devicePixelRatio: 1,
      plugins: { ...options.plugins, title: { display: false } },
    },
  });
  const shapes = [...context.root.childNodes];
  copy.destroy();
  return svg('g', {}, shapes);
}
