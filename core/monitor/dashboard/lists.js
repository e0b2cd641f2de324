// The pools, and the recent events.

import { html } from "./dom.js";
import { amount, capital, measure, moment, NONE, plural } from "./format.js";
import { badge, dotted, fact, reasons, shareFacts, title } from "./parts.js";

const POOL_TONES = { ready: "good", connecting: "warn", down: "bad" };
const EVENT_TONES = { warning: "warn", error: "bad" };

export function pools(status) {
  return status.pools.map((pool) =>
    html(
      "li.pool",
      title(
        pool.name,
        dotted(pool.algorithm, pool.url),
        badge(POOL_TONES[pool.state] ?? "idle", pool.state === "ready" && pool.devices ? `${plural(pool.devices, "card")} mining` : pool.state),
      ),
      pool.reason && html(pool.state === "down" ? "p.bad" : "p.quiet", capital(pool.reason)),
      html(
        "dl.facts",
        shareFacts(pool.shares),
        fact("Difficulty", amount(pool.difficulty, 0.001)),
        fact("Latency", pool.latency == null ? NONE : measure(pool.latency * 1000, " ms")),
      ),
      reasons(pool.shares),
    ),
  );
}

export function events(status, onlyTrouble) {
  const shown = status.events.filter((event) => !onlyTrouble || event.level in EVENT_TONES).reverse();
  if (!shown.length) return html("li.empty", onlyTrouble ? "No recent warnings." : "Nothing has happened yet.");
  return shown.map((event) => {
    const tone = EVENT_TONES[event.level];
    const fields = Object.entries(event.fields).map(([name, value]) => `${name.replaceAll("_", " ")}: ${value}`);
    return html(
      "li.event",
      html("time", moment(event.time)),
      html(
        "p",
        html(`strong.${tone ?? ""}`, tone ? `${capital(event.level)}: ${event.text}` : capital(event.text)),
        " ",
        html("span.quiet", dotted(...fields)),
      ),
    );
  });
}
