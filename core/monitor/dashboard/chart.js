// One chart for each algorithm, since their rates do not add up. A pointer or the arrow keys read off a point.

import { byId, html, update } from "./dom.js";
import { duration, moment, rate } from "./format.js";
import { Plot } from "./plot.js";

const KEY_STEPS = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1, PageDown: -10, PageUp: 10, Home: -Infinity, End: Infinity };

class Chart {
  constructor(algorithm) {
    this.algorithm = algorithm;
    this.markedTime = null;
    this.heading = html("h3");
    this.tip = html("div.tip", { "aria-hidden": "true", hidden: "" });
    this.area = html("div.plot", { role: "slider", tabindex: 0, "aria-label": `Hash rate of ${algorithm} over time`, "aria-valuemin": 0 });
    this.element = html("div.panel.chart", this.heading, this.area, this.tip);

    const follow = (event) => this.mark(this.plot.nearest(event.clientX - this.area.getBoundingClientRect().left));
    this.area.addEventListener("pointermove", follow);
    this.area.addEventListener("pointerdown", follow);
    this.area.addEventListener("pointerleave", (event) => event.pointerType !== "touch" && this.mark(null));
    this.area.addEventListener("focus", () => this.mark(this.marked ?? this.points.at(-1)));
    this.area.addEventListener("blur", () => this.mark(null));
    this.area.addEventListener("keydown", (event) => this.step(event));
    this.resizing = new ResizeObserver(() => this.draw());
    this.resizing.observe(this.area);
  }

  get marked() {
    return this.markedTime === null ? null : (this.points.find((point) => point.time >= this.markedTime) ?? this.points.at(-1));
  }

  show(points, shareWindow) {
    this.points = points;
    update(this.heading, this.algorithm, " ", html("span.quiet", `shares averaged over up to ${duration(shareWindow)}`));
    this.draw();
  }

  mark(point) {
    this.markedTime = point?.time ?? null;
    this.draw();
  }

  step(event) {
    if (!(event.key in KEY_STEPS)) return;
    event.preventDefault();
    const index = this.points.indexOf(this.marked ?? this.points.at(-1)) + KEY_STEPS[event.key];
    this.mark(this.points[Math.min(Math.max(index, 0), this.points.length - 1)]);
  }

  draw() {
    const { area, marked, points, tip } = this;
    this.plot = new Plot(points, area.clientWidth || 300, area.clientHeight || 200);
    update(area, this.plot.draw(marked));
    const point = marked ?? points.at(-1);
    const [time, counted, implied] = [moment(point.time), rate(point.counted), rate(point.implied)];
    area.ariaValueMax = points.length - 1;
    area.ariaValueNow = points.indexOf(point);
    area.ariaValueText = point.counted == null ? `${time}: not mined` : `${time}: ${counted} counted, ${implied} by shares`;
    tip.hidden = !marked;
    tip.classList.toggle("left", this.plot.x(point.time) > this.plot.width / 2);
    update(
      tip,
      html("time", time),
      [html("span.key.counted", "Counted"), html("strong", counted)],
      [html("span.key.implied", "By shares"), html("strong", implied)],
    );
  }

  remove() {
    this.resizing.disconnect();
    this.element.remove();
  }
}

const charts = new Map();
let latest = { times: [], series: [] };
let span = Infinity;

export function showHistory(history) {
  latest = history;
  const unused = new Set(charts.keys());
  for (const series of history.series) {
    const points = history.times
      .map((time, index) => ({ time, counted: series.rate[index], implied: series.share_rate[index] }))
      .filter((point) => point.time >= history.times.at(-1) - span);
    if (!points.some((point) => point.counted != null)) continue;
    if (!unused.delete(series.algorithm)) {
      const next = [...charts.keys()].sort().find((algorithm) => algorithm > series.algorithm);
      charts.set(series.algorithm, new Chart(series.algorithm));
      byId("charts").insertBefore(charts.get(series.algorithm).element, charts.get(next)?.element ?? null);
    }
    charts.get(series.algorithm).show(points, history.share_window);
  }
  for (const algorithm of unused) {
    charts.get(algorithm).remove();
    charts.delete(algorithm);
  }
  byId("no-charts").hidden = charts.size > 0;
}

for (const button of byId("spans").children) {
  button.addEventListener("click", () => {
    span = Number(button.dataset.seconds);
    for (const other of byId("spans").children) other.ariaPressed = other === button;
    showHistory(latest);
  });
}
