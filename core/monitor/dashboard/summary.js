// The rig at a glance: its health, and its totals.

import { isIdle } from "./controls.js";
import { html } from "./dom.js";
import { capital, count, measure, money, NONE, plural, rate } from "./format.js";
import { ago, dotted, figure, rateFigure } from "./parts.js";

const TONES = { ok: "good", warning: "warn", critical: "bad" };
const WORDS = { ok: "Healthy", warning: "Needs a look", critical: "Needs attention now" };
const PROBLEMS_SHOWN = 6;

/** Words and tone. A rig that is paused or starting is not unhealthy, unless something else is wrong. */
function summarize({ health, paused, totals }) {
  const only = (code) => health.problems.length > 0 && health.problems.every((problem) => problem.code === code);
  if (only("starting")) return ["Starting", "idle"];
  if (only("paused") && paused) return ["Paused", "warn"];
  if (health.level === "ok" && totals.idle && !totals.mining) return ["Idle at a loss", "idle"];
  return [WORDS[health.level], TONES[health.level]];
}

export const headline = (status) => summarize(status)[0];

export function health(status) {
  const [words, tone] = summarize(status);
  const { mining, idle, devices } = status.totals;
  const lines = status.health.problems.map((problem) => problem.text);
  for (const device of status.devices.filter(isIdle)) lines.push(`Card ${device.index}: ${device.choice.sentence}`);
  const more = lines.splice(PROBLEMS_SHOWN).length;
  if (more) lines.push(`and ${count(more)} more`);
  return html(
    `div.banner.${tone}`,
    html("strong", words),
    devices > 0 && html("span", `${count(mining)} of ${plural(devices, "card")} mining`, idle > 0 && `, ${count(idle)} idle`),
    lines.length > 0 && html("ul", lines.map((line) => html("li", capital(line)))),
  );
}

const tile = (name, value, note, warning) => html("div.panel.tile", html("h2", name), value, html("p.quiet", note), warning);

export function totals(status) {
  const { algorithms, shares, last_accepted: accepted, watts, temperature, earnings, unpriced } = status.totals;
  const { memory_temperature: memory, junction_temperature: junction } = status.totals;
  const hottest = [memory != null && `memory\u00a0${measure(memory, "\u00a0°C")}`, junction != null && `junction\u00a0${measure(junction, "\u00a0°C")}`];
  const leftOut = unpriced > 0 && html("p.warn", `Leaves out ${plural(unpriced, "card")} with no price`);
  return [
    algorithms.map((total) =>
      tile(dotted(total.algorithm, plural(total.devices, "card")), rateFigure(total.rate, total.unit), `${rate(total.share_rate, total.unit)} by shares`),
    ),
    tile(
      "Accepted shares",
      figure(count(shares.accepted), accepted && `last ${ago(accepted, status)}`),
      `${count(shares.rejected)} rejected, ${count(shares.dropped)}\u00a0dropped`,
    ),
    watts != null && tile("Power", figure(measure(watts, ""), "W"), temperature != null && dotted(`Hottest card ${measure(temperature, " °C")}`, ...hottest)),
    watts == null && temperature != null && tile("Hottest card", figure(measure(temperature, ""), "°C"), capital(dotted(...hottest))),
    earnings &&
      tile(
        "Estimated net a day",
        figure(money(earnings.net), earnings.currency),
        earnings.power_cost ? `after ${money(earnings.power_cost)} for power` : "with no cost of power",
        leftOut,
      ),
    !earnings && leftOut && tile("Estimated net a day", figure(NONE, ""), "", leftOut),
  ];
}
