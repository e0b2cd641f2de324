// Numbers and times as people read them.

export const NONE = "–";
const PREFIXES = ["", "k", "M", "G", "T", "P"];

/** The unit that suits a rate, and what to divide by. `symbol` is the algorithm's unit of work. */
export function rateUnit(value, symbol = "H") {
  const power = Math.min(Math.max(Math.floor(Math.log10(value / 0.99995 || 1) / 3), 0), PREFIXES.length - 1);
  return { divisor: 1000 ** power, unit: `${PREFIXES[power]}${symbol}/s` };
}

export function rateParts(value, symbol) {
  const { divisor, unit } = rateUnit(value, symbol);
  const scaled = value / divisor;
  return [value ? scaled.toFixed(scaled < 99.995 ? 2 : 1) : "0", unit];
}

export const rate = (value, symbol) => (value == null ? NONE : rateParts(value, symbol).join(" "));
export const count = (value) => value.toLocaleString("en", value < 1e6 ? {} : { notation: "compact", maximumSignificantDigits: 3 });
export const measure = (value, unit) => (value == null ? NONE : `${count(Math.round(value))}${unit}`);
export const plural = (value, noun) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** Three telling digits, for amounts that may be 0.0000123 or 45,600. */
export function amount(value, smallestPlain = 1e-6) {
  if (value == null) return NONE;
  const size = Math.abs(value);
  if (size && size < smallestPlain) return value.toExponential(2);
  return value.toLocaleString("en", { maximumSignificantDigits: 3, notation: size >= 1e6 ? "compact" : "standard" });
}

/** Like `amount`, but with cents where they say enough, so that a column of them lines up. */
export function money(value) {
  if (value == null || Math.abs(value) < 0.1 || Math.abs(value) >= 1000) return amount(value, 1e-5);
  return value.toFixed(2);
}

export function duration(seconds) {
  const [days, hours, minutes] = [seconds / 86400, (seconds / 3600) % 24, (seconds / 60) % 60].map(Math.floor);
  if (days) return `${days} d ${hours} h`;
  if (hours) return `${hours} h ${minutes} min`;
  return minutes ? `${minutes} min` : `${Math.floor(seconds)} s`;
}

/** In the reader's time zone. */
export function clock(time, withSeconds = true) {
  return new Date(time * 1000).toTimeString().slice(0, withSeconds ? 8 : 5);
}

/** With the day, unless that is today. */
export function moment(time) {
  const date = new Date(time * 1000);
  if (date.toDateString() === new Date().toDateString()) return clock(time);
  return `${date.toLocaleDateString("en", { month: "short", day: "numeric" })} ${clock(time, false)}`;
}
