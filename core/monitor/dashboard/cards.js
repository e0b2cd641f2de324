// One panel for each card, with why it mines what it does.

import { isPaused } from "./controls.js";
import { html } from "./dom.js";
import { amount, capital, count, measure, plural, rate } from "./format.js";
import { badge, dotted, fact, fault, rateFigure, title } from "./parts.js";

const TONES = { mining: "good", parked: "bad", paused: "warn", waiting: "warn", restarting: "warn" };
const PROBLEM_TONES = { warning: "warn", critical: "bad" };

export function cards(status) {
  if (!status.devices.length) return html("p.panel.empty", "No card has been found yet.");
  return status.devices.map((device) => card(device, status.health.problems.find((problem) => problem.device === device.id)));
}

function card(device, problem) {
  const { sensors, shares, choice } = device;
  const hot = choice.rule === "too_hot";
  const action = isPaused(device) ? "resume" : "pause";
  const button = { type: "button", "data-action": action, "data-device": device.id, "aria-label": `${capital(action)} card ${device.index}` };
  return html(
    "article.panel.card",
    { "data-tone": PROBLEM_TONES[problem?.level] },
    title(
      device.name,
      dotted(`Card ${device.index}`, device.pci ?? device.id),
      badge(TONES[device.state] ?? "idle", hot ? "too hot" : device.state),
    ),
    html(
      "div.rate",
      rateFigure(device.rate),
      html("p.quiet", device.algorithm && dotted(device.algorithm, `${rate(device.share_rate)} by shares`)),
    ),
    html(
      "dl.facts",
      fact("Heat", measure(sensors.temperature, " °C"), hot ? "bad" : ""),
      fact("Power", measure(sensors.watts, " W")),
      fact("Fan", measure(sensors.fan_percent, "%")),
      fault("Restarts", device.restarts),
      fact("Accepted", count(shares.accepted)),
      fault("Rejected", shares.rejected),
      fault("Dropped", shares.dropped),
      fault("Errors", device.hardware_errors),
    ),
    html(
      "div.why",
      html("button", button, capital(action)),
      html("p", capital(choice.sentence)),
      html("p.quiet", !choice.sentence.includes(device.detail) && capital(device.detail)),
      html("p.quiet", choice.dry_run && `Dry run: ${choice.dry_run}`),
      choice.candidates.length > 1 && candidates(choice),
    ),
  );
}

function candidates(choice) {
  const priced = choice.currency != null;
  const columns = priced ? ["Pool", "Revenue", "Power", "Net"] : ["Pool"];
  const row = (each) =>
    html(
      each.chosen ? "tr.chosen" : "tr",
      html(
        "th",
        { scope: "row" },
        each.pool,
        each.chosen && html("span.good", " ✓", html("span.spoken", " chosen")),
        html("small", dotted(each.algorithm, each.rate && rate(each.rate), each.net == null && each.source)),
        each.obstacle && html("small.warn", each.obstacle),
      ),
      priced && [each.revenue, each.power_cost, each.net].map((value) => html("td", amount(value))),
    );
  return html(
    "details",
    html("summary", `Compare ${plural(choice.candidates.length, "pool")}`, priced && `, in ${choice.currency} a day`),
    html(
      "table",
      html("thead", html("tr", columns.map((name) => html("th", { scope: "col" }, name)))),
      html("tbody", choice.candidates.map(row)),
    ),
  );
}
