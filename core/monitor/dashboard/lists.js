// The pools, and the recent events.

import { html } from "./dom.js";
import { amount, capital, measure, moment, NONE, plural } from "./format.js";
import { ago, badge, dotted, fact, reasons, shareFacts, title } from "./parts.js";

const POOL_TONES = { ready: "good", connecting: "warn", down: "bad" };
const EVENT_TONES = { warning: "warn", error: "bad" };

function poolBadge(pool) {
  if (pool.silent_since) return badge("warn", "not answering");
  if (pool.state === "idle" && pool.known_state === "down") return badge("bad", "down when last tried");
  const mined = pool.state === "ready" && pool.devices > 0;
  return badge(POOL_TONES[pool.state] ?? "idle", mined ? `${plural(pool.devices, "card")} mining` : pool.state);
}

function poolTimes(pool, status) {
  if (!pool.known_state) return pool.state === "idle" && "Not tried yet";
  const since = `${pool.known_state} since ${moment(pool.known_since)}`;
  return dotted(
    pool.state === pool.known_state ? capital(since) : `When last in use, ${since}`,
    pool.silent_since && `no answer to shares since ${moment(pool.silent_since)}`,
    pool.last_heard && `last heard ${ago(pool.last_heard, status)}`,
  );
}

export function pools(status) {
  return status.pools.map((pool) =>
    html(
      "li.pool",
      title(
        pool.name,
        dotted(pool.algorithm, pool.url),
        poolBadge(pool),
      ),
      html("p.bad", capital(pool.reason || pool.known_reason)),
      html("p.quiet", poolTimes(pool, status)),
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
