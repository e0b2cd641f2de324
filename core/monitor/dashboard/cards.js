// One panel for each card, with why it mines what it does.

import { isIdle, isPaused } from "./controls.js";
import { html } from "./dom.js";
import { amount, capital, duration, measure, money, plural, rate, rateUnit } from "./format.js";
import { badge, dotted, fact, fault, figure, rateFigure, shareFacts, title } from "./parts.js";

const TONES = { mining: "good", parked: "bad", paused: "warn", waiting: "warn", restarting: "warn" };
const PROBLEM_TONES = { warning: "warn", critical: "bad" };

const CLOCK_WORDS = {
  power_limit: (value) => `limit ${value} W`,
  core_clock: (value) => `core ${value} MHz`,
  core_offset: (value) => `core ${value < 0 ? "" : "+"}${value} MHz`,
  memory_clock: (value) => `memory ${value} MHz`,
  memory_offset: (value) => `memory ${value < 0 ? "" : "+"}${value} MHz`,
  fan: (value) => `fan ${value}%`,
  target_temperature: (value) => `fans hold ${value} °C`,
};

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

function clockProfile({ clocks }) {
  const settings = Object.entries(clocks).map(([name, value]) => CLOCK_WORDS[name]?.(value) ?? `${name} ${value}`);
  return settings.length > 0 && `Clock profile: ${dotted(...settings.map((words) => words.replaceAll(" ", "\u00a0")))}`;
}

function netIncome({ earnings, state, choice }) {
  if (!earnings) return choice.currency && state === "mining" && html("div.income", html("p.warn", "No price or rate yet"));
  return html(earnings.net < 0 ? "div.income.bad" : "div.income", figure(money(earnings.net), earnings.currency), html("p.quiet", "net a day"));
}

function card(device, status) {
  const problem = status.health.problems.find((each) => each.device === device.id);
  const { sensors, shares, choice } = device;
  const hot = choice.rule === "too_hot";
  const stalled = status.health.problems.some((each) => each.device === device.id && each.code === "device_stalled");
  const waitingPrices = choice.candidates.filter((each) => each.pending_price != null);
  return html(
    "article.panel.card",
    { "data-tone": PROBLEM_TONES[problem?.level] },
    title(
      device.name,
      dotted(`Card ${device.index}`, device.pci ?? device.id),
      stalled ? badge("warn", "stalled") : badge(TONES[device.state] ?? "idle", hot ? "too hot" : isIdle(device) ? "idle" : device.state),
    ),
    html(
      "div.rate",
      html(
        "div",
        rateFigure(device.rate, device.unit),
        html("p.quiet", device.algorithm && dotted(device.algorithm, `${rate(device.share_rate, device.unit)} by shares`)),
      ),
      netIncome(device),
    ),
    html(
      "dl.facts",
      fact("Heat", measure(sensors.temperature, " °C"), hot ? "bad" : ""),
      fact("Power", measure(sensors.watts, " W")),
      fact("Fan", measure(sensors.fan_percent, "%")),
      fault("Restarts", device.restarts),
      shareFacts(shares),
      fault("Errors", device.hardware_errors),
      sensors.memory_temperature != null && fact("Mem. heat", measure(sensors.memory_temperature, " °C")),
      sensors.junction_temperature != null && fact("Junction", measure(sensors.junction_temperature, " °C")),
      sensors.core_mhz != null && fact("Core MHz", measure(sensors.core_mhz, "")),
      sensors.memory_mhz != null && fact("Mem. MHz", measure(sensors.memory_mhz, "")),
    ),
    html("p.quiet.profile", clockProfile(device)),
    html(
      "div.why",
      status.controls && button(device),
      html("p", capital(choice.sentence)),
      html("p.quiet", !choice.sentence.includes(device.detail) && capital(device.detail)),
      html("p.quiet", choice.dry_run && `Dry run: ${choice.dry_run}`),
      html("p.warn", waitingPrices.length > 0 && `A new price does not count yet: ${waitingPrices.map((each) => each.pool).join(", ")}.`),
      choice.candidates.length > (choice.currency ? 0 : 1) && candidates(choice),
    ),
  );
}

/** A price is given for one of the unit that the card's rate is shown in. */
function price(value, candidate) {
  const { divisor, unit } = rateUnit(candidate.rate ?? 0, candidate.unit);
  return `${amount(value * divisor)} for 1 ${unit}`;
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
          each.rate && rate(each.rate, each.unit),
          each.revenue != null && `${amount(each.revenue)} revenue`,
          each.power_cost && `${amount(each.power_cost)} for power`,
        ),
      ),
      html(
        "p.quiet",
        dotted(
          each.price != null && `Price ${price(each.price, each)}`,
          each.price_age != null && `${duration(Math.max(each.price_age, 0))} old`,
          each.fee != null && `${amount(100 * each.fee)}% fee`,
          each.pending_price == null && each.source,
        ),
      ),
      each.pending_price != null && html("p.warn", `Quoted at ${price(each.pending_price, each)} by ${each.source}`),
      each.obstacle && html("p.warn", capital(each.obstacle)),
    );
  return html(
    "details",
    html("summary", `Compare ${plural(all.length, "pool")}`, currency && `, in ${currency} a day`),
    html("ul.candidates", all.map(line)),
  );
}
