// Small pieces that several panels use.

import { html } from "./dom.js";
import { capital, count, duration, rateParts } from "./format.js";

export const badge = (tone, words) => html(`span.badge.${tone}`, capital(words));
export const figure = (value, unit) => html("p.figure", value, " ", html("small", unit));
export const rateFigure = (value) => figure(...rateParts(value));
export const fact = (name, value, tone = "") => html("div", html("dt", name), html(`dd.${tone}`, value));
export const fault = (name, value) => fact(name, count(value), value ? "warn" : "");
export const dotted = (...parts) => parts.filter(Boolean).join(" · ");
export const ago = (time, status) => `${duration(Math.max(0, status.time - time))} ago`;

export const title = (name, detail, state) =>
  html("div.title", html("div", html("h3", name), html("p.quiet", detail)), state);

export function reasons(shares) {
  const lines = shares.reasons.map((each) => html("li", `${count(each.count)} ${each.outcome}: ${each.reason}`));
  return lines.length > 0 && html("ul.reasons", lines);
}
