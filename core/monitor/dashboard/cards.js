// One panel for each card, with why it mines what it does.

import { isPaused } from "./controls.js";
import { html } from "./dom.js";
import { amount, capital, measure, plural, rate } from "./format.js";
import { badge, dotted, fact, fault, rateFigure, shareFacts, title } from "./parts.js";

const TONES = { mining: "good", parked: "bad", paused: "warn", waiting: "warn", restarting: "warn" };
const PROBLEM_TONES = { warning: "warn", critical: "bad" };

export function cards(status) {
  if (!status.devices.length) return html("p.panel.empty", "No card has been found yet.");
  return status.devices.map((device) => card(device, status));
}

/** Resuming also gives a parked card another try. */
function button(device) {
  const words = device.state === "parked" ? "Retry" : isPaused(device) ? "Resume" : "Pause";
  const target = { "data-action": words === "Pause" ? "pause" : "resume", "data-device": device.id };
  return html("button", { type: "button", "aria-label": `${words} card ${device.index}`, ...target }, words);
}

function card(device, status) {
  const problem = status.health.problems.find((each) => each.device === device.id);
  const { sensors, shares, choice } = device;
  const hot = choice.rule === "too_hot";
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
      shareFacts(shares),
      fault("Errors", device.hardware_errors),
    ),
    html(
      "div.why",
      status.controls && button(device),
      html("p", capital(choice.sentence)),
      html("p.quiet", !choice.sentence.includes(device.detail) && capital(device.detail)),
      html("p.quiet", choice.dry_run && `Dry run: ${choice.dry_run}`),
      choice.candidates.length > (choice.currency ? 0 : 1) && candidates(choice),
    ),
  );
}

function candidates({ candidates: all, currency }) {
  const line = (each) =>
    html(
      each.chosen ? "li.chosen" : "li",
      html("span", each.pool, each.chosen && html("small.good", " chosen")),
      html("span.net", each.net != null && `${amount(each.net)} net`),
      html(
        "p.quiet",
        dotted(
          each.algorithm,
          each.rate && rate(each.rate),
          each.revenue == null ? each.source : `${amount(each.revenue)} revenue`,
          each.power_cost && `${amount(each.power_cost)} for power`,
        ),
      ),
      each.obstacle && html("p.warn", capital(each.obstacle)),
    );
  return html(
    "details",
    html("summary", `Compare ${plural(all.length, "pool")}`, currency && `, in ${currency} a day`),
    html("ul.candidates", all.map(line)),
  );
}
