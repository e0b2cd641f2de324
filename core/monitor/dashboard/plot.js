// Draws a figure, and what the accepted shares make of it, as an SVG picture.

import { svg } from "./dom.js";
import { clock } from "./format.js";

const MARGIN = { left: 44, right: 10, top: 24, bottom: 24 };
const TIME_STEPS = [5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200, 86400];
const ROOM_FOR_A_TIME = 84;
const SHORTEST_SPAN = 30;

/**
 * `points` are { time, counted, implied }, oldest first, with null where nothing was mined.
 * `unitOf` gives the { divisor, unit } of an axis that reaches a value.
 */
export class Plot {
  constructor(points, width, height, unitOf) {
    Object.assign(this, { points, width, height, unitOf });
    const values = points.flatMap((point) => [point.counted ?? 0, point.implied ?? 0]);
    const lowest = Math.min(0, ...values) * 1.02;
    const highest = Math.max(0, ...values) * 1.02 || (lowest ? 0 : 1);
    const power = 10 ** Math.floor(Math.log10((highest - lowest) / 4));
    this.step = [1, 2, 2.5, 5, 10, 20].map((factor) => factor * power).find((step) => step * 4 >= highest - lowest);
    this.firstStep = Math.floor(lowest / this.step);
    this.steps = Math.ceil(highest / this.step) - this.firstStep;
    this.end = points.at(-1).time;
    this.start = Math.min(points[0].time, this.end - SHORTEST_SPAN);
    this.right = width - MARGIN.right;
    this.bottom = height - MARGIN.bottom;
  }

  x(time) {
    return MARGIN.left + ((time - this.start) / (this.end - this.start)) * (this.right - MARGIN.left);
  }

  y(value) {
    return MARGIN.top + (1 - (value / this.step - this.firstStep) / this.steps) * (this.height - MARGIN.top - MARGIN.bottom);
  }

  nearest(x) {
    const distance = (point) => Math.abs(this.x(point.time) - x);
    return this.points.reduce((best, point) => (distance(point) < distance(best) ? point : best));
  }

  draw(marked) {
    const closed = (run) => `M${run[0][0]},${this.y(0)}L${run.join("L")}V${this.y(0)}Z`;
    const line = (key) => svg("path", { class: `line ${key}`, d: this.runs(key).map((run) => `M${run.join("L")}h0`).join("") });
    return svg(
      "svg",
      { viewBox: `0 0 ${this.width} ${this.height}`, "aria-hidden": "true" },
      svg("g", {}, this.valueAxis()),
      svg("g", {}, this.timeAxis()),
      svg("path", { class: "area", d: this.runs("counted").map(closed).join("") }),
      line("implied"),
      line("counted"),
      marked && this.marker(marked),
    );
  }

  /** The stretches between gaps, as lists of [x, y]. */
  runs(key) {
    const runs = [[]];
    for (const point of this.points) {
      if (point[key] == null) runs.push([]);
      else runs.at(-1).push([this.x(point.time).toFixed(1), this.y(point[key]).toFixed(1)]);
    }
    return runs.filter((run) => run.length);
  }

  valueAxis() {
    const { divisor, unit } = this.unitOf(this.step * this.steps);
    const ticks = Array.from({ length: this.steps + 1 }, (_, index) => {
      const value = (this.firstStep + index) * this.step;
      const y = Math.round(this.y(value)) + 0.5;
      const label = Number((value / divisor).toPrecision(4));
      return [
        svg("line", { class: "grid", x1: MARGIN.left, x2: this.right, y1: y, y2: y }),
        svg("text", { x: MARGIN.left - 8, y: y + 4, "text-anchor": "end" }, label),
      ];
    });
    return [svg("text", { x: 4, y: 13 }, unit), ticks];
  }

  timeAxis() {
    const fit = Math.max(2, (this.right - MARGIN.left) / ROOM_FOR_A_TIME);
    const step = TIME_STEPS.find((seconds) => (this.end - this.start) / seconds <= fit) ?? TIME_STEPS.at(-1);
    const zone = new Date(this.end * 1000).getTimezoneOffset() * 60;
    const first = Math.ceil((this.start - zone) / step) * step + zone;
    const count = Math.min(Math.floor((this.end - first) / step) + 1, 50);
    return Array.from({ length: count }, (_, index) => {
      const time = first + index * step;
      const x = Math.round(this.x(time)) + 0.5;
      return [
        svg("line", { class: "grid", x1: x, x2: x, y1: this.bottom, y2: this.bottom + 5 }),
        svg("text", { x: Math.min(x, this.width - 26), y: this.height - 6, "text-anchor": "middle" }, clock(time, step < 60)),
      ];
    });
  }

  marker(point) {
    const x = this.x(point.time);
    const dot = (key) => point[key] != null && svg("circle", { class: key, cx: x, cy: this.y(point[key]), r: 4.5 });
    return [svg("line", { class: "cursor", x1: x, x2: x, y1: MARGIN.top, y2: this.bottom }), dot("implied"), dot("counted")];
  }
}
