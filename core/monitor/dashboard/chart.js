// One chart for each algorithm, since their rates do not add up, and one of income.
// A pointer or the arrow keys read off a point.

import { byId, html, update } from "./dom.js";
import { duration, moment, money, rate, rateUnit } from "./format.js";
import { Plot } from "./plot.js";

const KEY_STEPS = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1, PageDown: -10, PageUp: 10, Home: -Infinity, End: Infinity };

const rateStyle = ({ algorithm, unit }) => ({
  title: algorithm,
  subject: `Hash rate of ${algorithm}`,
  lineName: "Counted",
  format: (value) => rate(value, unit),
  unitOf: (value) => rateUnit(value, unit),
});

const MONEY_PARTS = [[1e-5, 1e-8, "hundred-millionths"], [1e-2, 1e-3, "thousandths"]];

const incomeStyle = (currency) => ({
  title: "Net a day",
  subject: "Net income",
  lineName: "Estimated",
  currency,
  format: (value) => `${money(value)} ${currency}`,
  unitOf(value) {
    const [, divisor, parts] = MONEY_PARTS.find(([below]) => value < below) ?? (value >= 1e4 ? [0, 1e3, "thousands"] : [0, 1]);
    return { divisor, unit: parts ? `${currency}, in ${parts}` : currency };
  },
});

class Chart {
  constructor(style) {
    this.style = style;
    this.markedTime = null;
    this.heading = html("h3");
    this.tip = html("div.tip", { "aria-hidden": "true", hidden: "" });
    this.area = html("div.plot", { role: "slider", tabindex: 0, "aria-label": `${style.subject} over time`, "aria-valuemin": 0 });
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
    update(this.heading, this.style.title, " ", html("span.quiet", `shares averaged over up to ${duration(shareWindow)}`));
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
    const { area, marked, points, style, tip } = this;
    this.plot = new Plot(points, area.clientWidth || 300, area.clientHeight || 200, style.unitOf);
    update(area, this.plot.draw(marked));
    const point = marked ?? points.at(-1);
    const [time, counted, implied] = [moment(point.time), style.format(point.counted), style.format(point.implied)];
    area.ariaValueMax = points.length - 1;
    area.ariaValueNow = points.indexOf(point);
    area.ariaValueText = point.counted == null ? `${time}: not mined` : `${time}: ${counted} ${style.lineName.toLowerCase()}, ${implied} by shares`;
    tip.hidden = !marked;
    tip.classList.toggle("left", this.plot.x(point.time) > this.plot.width / 2);
    update(
      tip,
      html("time", time),
      [html("span.key.counted", style.lineName), html("strong", counted)],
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
let incomeChart = null;

const pointsOf = ({ times }, counted, implied) =>
  times
    .map((time, index) => ({ time, counted: counted[index], implied: implied[index] }))
    .filter((point) => point.time >= times.at(-1) - span);

function showIncome(history) {
  const { income } = history;
  const points = income ? pointsOf(history, income.net, income.share_net) : [];
  const wanted = points.some((point) => point.counted != null);
  if (!wanted || incomeChart?.style.currency !== income.currency) {
    incomeChart?.remove();
    incomeChart = wanted ? new Chart(incomeStyle(income.currency)) : null;
    if (wanted) byId("income-panels").prepend(incomeChart.element);
  }
  incomeChart?.show(points, history.share_window);
}

export function showHistory(history) {
  latest = history;
  showIncome(history);
  const unused = new Set(charts.keys());
  for (const series of history.series) {
    const points = pointsOf(history, series.rate, series.share_rate);
    if (!points.some((point) => point.counted != null)) continue;
    if (!unused.delete(series.algorithm)) {
      const next = [...charts.keys()].sort().find((algorithm) => algorithm > series.algorithm);
      charts.set(series.algorithm, new Chart(rateStyle(series)));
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
