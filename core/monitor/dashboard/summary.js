// The rig at a glance: its health, and its totals.

import { html } from "./dom.js";
import { amount, capital, count, measure, plural, rate } from "./format.js";
import { ago, dotted, figure, rateFigure } from "./parts.js";

const TONES = { ok: "good", warning: "warn", critical: "bad" };
const WORDS = { ok: "Healthy", warning: "Needs a look", critical: "Needs attention now" };
const PROBLEMS_SHOWN = 6;

/** Words and tone. A rig that is paused or starting is not ill, unless something else is wrong. */
function verdict({ health, paused }) {
  const only = (code) => health.problems.length > 0 && health.problems.every((problem) => problem.code === code);
  if (only("starting")) return ["Starting", "idle"];
  if (only("paused") && paused) return ["Paused", "warn"];
  return [WORDS[health.level], TONES[health.level]];
}

export const headline = (status) => verdict(status)[0];

export function health(status) {
  const [words, tone] = verdict(status);
  const { mining, devices } = status.totals;
  const lines = status.health.problems.map((problem) => problem.text);
  const more = lines.splice(PROBLEMS_SHOWN).length;
  if (more) lines.push(`and ${count(more)} more`);
  return html(
    `div.banner.${tone}`,
    html("strong", words),
    devices > 0 && html("span", `${count(mining)} of ${plural(devices, "card")} mining`),
    lines.length > 0 && html("ul", lines.map((line) => html("li", capital(line)))),
  );
}

const tile = (name, value, note) => html("div.panel.tile", html("h2", name), value, html("p.quiet", note));

export function totals(status) {
  const { algorithms, shares, last_accepted: accepted, watts, temperature, earnings } = status.totals;
  return [
    algorithms.map((total) =>
      tile(dotted(total.algorithm, plural(total.devices, "card")), rateFigure(total.rate), `${rate(total.share_rate)} by shares`),
    ),
    tile(
      "Accepted shares",
      figure(count(shares.accepted), accepted && `last ${ago(accepted, status)}`),
      `${count(shares.rejected)} rejected, ${count(shares.dropped)}\u00a0dropped`,
    ),
    watts != null && tile("Power", figure(measure(watts, ""), "W"), temperature != null && `Hottest card ${measure(temperature, " °C")}`),
    watts == null && temperature != null && tile("Hottest card", figure(measure(temperature, ""), "°C")),
    earnings &&
      tile(
        "Estimated net a day",
        figure(amount(earnings.net), earnings.currency),
        earnings.power_cost ? `after ${amount(earnings.power_cost)} for power` : "with no cost of power",
      ),
  ];
}
