// A floor from above, in metres with y upward, that can be zoomed and dragged. The map and the editor both use it.

import { html, iconButton, nothing, redraw, render, svg } from "../ui.js";

const MARGIN_PX = 12;
const SIDE_MARGIN_PX = 22; // for the name of a place by a wall
const TAP_PX = 5;
const MOST_ZOOM = 20;
const MOST_LINES = 200;

export class FloorView {
  /**
   * `onPress(point, event)` may give a function that takes over the drag. `onTap(point, event)` is a press with no
   * drag. `beforePress()` may give a function that undoes the press, for when it turns out to begin a pinch.
   */
  constructor(label, listeners = {}) {
    Object.assign(this, listeners, { zoom: 1, centre: null, size: [0, 0], fingers: new Map() });
    this.element = document.createElementNS("http://www.w3.org/2000/svg", "svg");
    this.element.ariaLabel = label;
    this.element.onpointerdown = (event) => this.press(event);
    this.element.onpointermove = (event) => {
      if (!this.fingers.has(event.pointerId)) return;
      this.fingers.set(event.pointerId, event);
      this.gesture?.move(event);
      redraw();
    };
    this.element.onpointerup = this.element.onpointercancel = (event) => {
      if (this.fingers.delete(event.pointerId) && event.type === "pointerup") this.gesture?.end?.();
      this.gesture = null;
      redraw();
    };
    this.element.addEventListener("wheel", (event) => this.roll(event), { passive: false });
    new ResizeObserver(([{ contentRect }]) => {
      this.size = [contentRect.width, contentRect.height];
      redraw();
    }).observe(this.element);
  }

  /** `layers(px)` is given the metres in one pixel. When zoomed, the view keeps to `focus` until it is dragged. */
  show([left, bottom, right, top], layers, focus) {
    const [width, height] = this.size.map((side) => Math.max(side, 4 * SIDE_MARGIN_PX));
    const fit = Math.max((right - left) / (width - 2 * SIDE_MARGIN_PX), (top - bottom) / (height - 2 * MARGIN_PX));
    this.px = fit / this.zoom;
    this.middle = this.centre ?? ((this.zoom > 1 && focus) || [(left + right) / 2, (bottom + top) / 2]);
    const [x, y] = this.middle;
    const box = [x - (width * this.px) / 2, -y - (height * this.px) / 2, width * this.px, height * this.px].join(" ");
    if (box !== this.element.getAttribute("viewBox")) this.element.setAttribute("viewBox", box);
    render(svg`<g transform="scale(1 -1)">${layers(this.px)}</g>`, this.element);
    return html`<div class="floor ${this.zoom > 1 ? "zoomed" : ""}">
      ${this.element}
      <div class="zoom">
        ${iconButton("Zoom in", "plus", () => this.zoomBy(1.6))}
        ${iconButton("Zoom out", "minus", () => this.zoomBy(1 / 1.6), this.zoom === 1)}
        ${this.centre ? iconButton("Show all", "fit", () => this.zoomBy(0)) : nothing}
      </div>
    </div>`;
  }

  zoomBy(factor) {
    this.zoom = Math.max(1, Math.min(MOST_ZOOM, this.zoom * factor));
    if (this.zoom === 1) this.centre = null;
    redraw();
  }

  /** The wheel alone scrolls the page. A trackpad's pinch comes with Ctrl. */
  roll(event) {
    if (!event.ctrlKey) return;
    event.preventDefault();
    const [point, before] = [this.pointOf(event), this.zoom];
    this.zoomBy(Math.exp(-Math.max(-30, Math.min(30, event.deltaY)) / 100));
    if (this.zoom > 1) this.centre = point.map((part, at) => part + ((this.middle[at] - part) * before) / this.zoom);
  }

  pointOf({ clientX, clientY }) {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(this.element.getScreenCTM().inverse());
    return [x, -y];
  }

  press(down) {
    if (down.button) return;
    if (down.isPrimary) this.fingers.clear();
    this.fingers.set(down.pointerId, down);
    this.element.setPointerCapture(down.pointerId);
    this.gesture?.undo?.();
    this.gesture = this.fingers.size === 1 ? this.dragging(down) : this.pinching();
  }

  dragging(down) {
    const [[x, y], point, undo] = [this.middle, this.pointOf(down), this.beforePress?.()];
    const drag = this.onPress?.(point, down);
    let hasMoved = false;
    const move = (now) => {
      const [right, below] = [now.clientX - down.clientX, now.clientY - down.clientY];
      hasMoved ||= Math.hypot(right, below) > TAP_PX;
      if (hasMoved && drag) drag(this.pointOf(now), now);
      else if (hasMoved && this.zoom > 1) this.centre = [x - right * this.px, y + below * this.px];
    };
    return { move, undo, end: () => hasMoved || this.onTap?.(point, down) };
  }

  /** The floor that lay between the two fingers stays there. */
  pinching() {
    const grip = () => {
      const [one, other] = this.fingers.values();
      const [clientX, clientY] = [(one.clientX + other.clientX) / 2, (one.clientY + other.clientY) / 2];
      return { clientX, clientY, span: Math.hypot(one.clientX - other.clientX, one.clientY - other.clientY) || 1 };
    };
    const [first, { zoom, px }, [x, y]] = [grip(), this, this.pointOf(grip())];
    const move = () => {
      const [{ clientX, clientY, span }, box] = [grip(), this.element.getBoundingClientRect()];
      this.zoomBy((zoom * span) / first.span / this.zoom);
      const [right, below] = [clientX - box.x - box.width / 2, clientY - box.y - box.height / 2];
      if (this.zoom > 1) this.centre = [x - (right * px * zoom) / this.zoom, y + (below * px * zoom) / this.zoom];
    };
    return { move };
  }
}

/** Its content is in pixels, the right way up. */
export const pinned = ([x, y], px, content) =>
  svg`<g transform="translate(${x} ${y}) scale(${px} ${-px})">${content}</g>`;

export const pin = (name, at, px, kind = "") =>
  pinned(at, px, svg`<g class="pin ${kind}"><circle r="5" /><text y="-11">${name}</text></g>`);

export const robotAt = ([x, y, heading_deg], radius, kind = "") =>
  svg`<g class="robot ${kind}" transform="translate(${x} ${y}) rotate(${heading_deg ?? 0}) scale(${radius})">
    <circle r="1" />${heading_deg === null ? nothing : svg`<path d="M.65 0L-.4 .5L-.15 0L-.4-.5z" />`}</g>`;

export function ground([left, bottom, right, top]) {
  let lines = "";
  for (let x = Math.floor(left) + 1; x < Math.min(right, left + MOST_LINES); x++) lines += `M${x} ${bottom}V${top}`;
  for (let y = Math.floor(bottom) + 1; y < Math.min(top, bottom + MOST_LINES); y++) lines += `M${left} ${y}H${right}`;
  return svg`<rect class="ground" x=${left} y=${bottom} width=${right - left} height=${top - bottom} />
    <path class="grid" d=${lines} />`;
}

const rectangle = ({ centre: [x, y], size: [width, depth], angle_deg }, look) =>
  svg`<rect class=${look} x=${-width / 2} y=${-depth / 2} width=${width} height=${depth} rx=".03"
    transform="translate(${x} ${y}) rotate(${angle_deg})" />`;

const OUTLINES = {
  keep_out: (zone, look) => rectangle(zone, zone.drop ? `${look} drop` : look),
  box: rectangle,
  pole: ({ centre: [x, y], radius }, look) => svg`<circle class=${look} cx=${x} cy=${y} r=${radius} />`,
  wall: ({ points, thickness }, look) => {
    const isLoop = String(points[0]) === String(points.at(-1));
    return svg`<path class=${look} d="M${points.join("L")}${isLoop ? "z" : ""}" stroke-width=${thickness} />`;
  },
};

export const outline = (kind, shape, look) => OUTLINES[kind](shape, look);

/** `wrap(drawn, kind, index)` may put more round each. */
export const shapes = (world, wrap = (drawn) => drawn) =>
  Object.keys(OUTLINES).map((kind) =>
    world[kind].map((shape, index) => {
      const isThin = kind === "box" && shape.on_plan && Math.min(...shape.size) <= 0.15;
      const look = `${kind} ${isThin ? "thin" : ""} ${shape.silent ? "silent" : ""} ${shape.on_plan ? "" : "off-plan"}`;
      return wrap(outline(kind, shape, look), kind, index);
    }),
  );
