// Small pieces that several panels use.

import { html } from "./dom.js";
import { capital, count, duration, rateParts } from "./format.js";

const USUALLY_LOST = 0.02;

export const badge = (tone, words) => html(`span.badge.${tone}`, capital(words));
export const figure = (value, unit) => html("p.figure", value, " ", html("small", unit));
export const rateFigure = (value, symbol) => figure(...rateParts(value, symbol));
export const fact = (name, value, tone = "") => html("div", html("dt", name), html(`dd.${tone}`, value));
export const fault = (name, value, usual = 0) => fact(name, count(value), value > usual ? "warn" : "");
export const dotted = (...parts) => parts.filter(Boolean).join(" · ");
export const ago = (time, status) => `${duration(Math.max(1, status.time - time))} ago`;

export const title = (name, detail, state) =>
  html("div.title", html("h3", name), state, html("p.quiet", detail));

export function shareFacts({ accepted, rejected, dropped }) {
  const usual = accepted * USUALLY_LOST;
  return [fact("Accepted", count(accepted)), fault("Rejected", rejected, usual), fault("Dropped", dropped, usual)];
}

export function reasons(shares) {
  const lines = shares.reasons.map((each) => html("li", `${count(each.count)} ${each.outcome}: ${each.reason}`));
  return lines.length > 0 && html("ul.reasons", lines);
}
