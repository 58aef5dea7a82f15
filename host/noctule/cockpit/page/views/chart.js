// Distances against time. Sonars on the left are blue and those on the right orange; the guard's spells are shaded.

import { html, spoken } from "../ui.js";

const INK = "#868a9c";
const GRID = { stroke: "#868a9c26", width: 1 };
const GUARD = "#e8a31733";

function colourOf(angle_deg) {
  const share = Math.min(1, Math.abs(angle_deg) / 90);
  if (!angle_deg) return "oklch(66% 0.15 160)";
  return `oklch(${72 - 14 * share}% 0.15 ${angle_deg > 0 ? 195 + 95 * share : 105 - 95 * share})`;
}

export class DistanceChart {
  constructor() {
    this.element = Object.assign(document.createElement("div"), { className: "plot" });
    new ResizeObserver(() => this.plot?.setSize(this.size())).observe(this.element);
  }

  size() {
    return { width: this.element.clientWidth || 300, height: this.element.clientHeight || 120 };
  }

  /** `data` is the seconds, then each sonar's millimetres. `guarded` is by row, and `mark_s` gets a line. */
  show(sonars, range_mm, data, guarded, span_s, mark_s) {
    const key = JSON.stringify([sonars, range_mm]);
    Object.assign(this, { guarded, span_s, mark_s });
    if (key !== this.key) this.build(sonars, range_mm);
    this.key = key;
    this.plot.setData(data);
    return html`${this.element}<ul class="key series">${sonars.map(
      ({ name, angle_deg }) => html`<li .style=${`--swatch: ${colourOf(angle_deg)}`}>${spoken(name)}</li>`,
    )}<li class="guarded">guard</li></ul>`;
  }

  build(sonars, range_mm) {
    this.plot?.destroy();
    const axis = { stroke: INK, font: "12px system-ui, sans-serif", grid: GRID, ticks: { show: false }, gap: 2 };
    const options = {
      ...this.size(),
      padding: [8, 14, 0, 0],
      pxAlign: false,
      legend: { show: false },
      cursor: { show: false },
      scales: { x: { time: false, range: () => this.span_s }, y: { range: [0, range_mm] } },
      axes: [
        { ...axis, size: 24, gap: 7, space: 70, values: (_, ticks) => ticks.map((seconds) => `${seconds} s`) },
        {
          ...axis,
          size: 50,
          gap: 8,
          space: 24,
          incrs: [500, 1000, 2000],
          values: (_, ticks) => ticks.map((mm) => `${mm / 1000} m`),
        },
      ],
      series: [
        {},
        ...sonars.map(({ angle_deg }) => ({ stroke: colourOf(angle_deg), width: 1.5, points: { show: false } })),
      ],
      hooks: { drawClear: [(plot) => this.shade(plot)], draw: [(plot) => this.mark(plot)] },
    };
    this.plot = new uPlot(
      options,
      options.series.map(() => []),
      this.element,
    );
  }

  shade(plot) {
    const x = (row) => Math.max(plot.bbox.left, plot.valToPos(plot.data[0][row], "x", true));
    plot.ctx.fillStyle = GUARD;
    plot.ctx.beginPath();
    const [first, last] = plot.series[0].idxs ?? [];
    for (let row = first + 1; row <= last; row++) {
      if (this.guarded[row]) plot.ctx.rect(x(row - 1), plot.bbox.top, x(row) - x(row - 1), plot.bbox.height);
    }
    plot.ctx.fill();
  }

  mark(plot) {
    if (this.mark_s === undefined) return;
    plot.ctx.fillStyle = INK;
    plot.ctx.fillRect(plot.valToPos(this.mark_s, "x", true) - 1, plot.bbox.top, 2, plot.bbox.height);
  }
}
