// What each day should have earned and did, and which coins would pay best.

import { html } from "./dom.js";
import { amount, capital, duration, measure, money, NONE, plural, rate } from "./format.js";
import { dotted } from "./parts.js";

const COINS_SHOWN = 6;
const BEYOND_LUCK = 3; // Standard deviations.

/** A column whose name ends in "*" is left out on a phone. */
function table(columns, rows) {
  const cell = (tag, content, index) => html(columns[index].endsWith("*") ? `${tag}.wide` : tag, content);
  return html(
    "table",
    html("thead", html("tr", columns.map((name, index) => cell("th", name.replace("*", ""), index)))),
    html("tbody", rows.map((row) => html("tr", row.map((content, index) => cell("td", content, index))))),
  );
}

const signed = (value) => html(value < 0 ? "strong.bad" : "strong", money(value));

function summed(parts) {
  const sum = (value) => parts.reduce((total, part) => total + value(part), 0);
  const sums = ["expected", "accepted", "power_cost", "unpriced_seconds"].map((key) => [key, sum((part) => part[key])]);
  return { ...Object.fromEntries(sums), luck: Math.sqrt(sum((part) => (part.luck ?? 0) ** 2)) };
}

function difference({ expected, accepted, luck }) {
  if (!expected) return NONE;
  const percent = (part) => `${Math.abs((100 * part) / expected).toFixed(1)}%`;
  const gap = accepted - expected;
  return [
    html(luck && Math.abs(gap) > BEYOND_LUCK * luck ? "span.warn" : "span", `${gap < 0 ? "-" : "+"}${percent(gap)}`),
    luck > 0 && html("small.quiet", `luck ±${percent(luck)}`),
  ];
}

const DAY_COLUMNS = ["Expected", "By shares", "Gap", "Power*", "Net"];

function dayRow(name, sums) {
  const unpriced = sums.unpriced_seconds >= 60 && html("small.warn", `${duration(sums.unpriced_seconds)} with no price`);
  return [[name, unpriced], money(sums.expected), money(sums.accepted), difference(sums), money(sums.power_cost), signed(sums.accepted - sums.power_cost)];
}

const dayName = (day) => new Date(`${day}T12:00`).toLocaleDateString("en", { month: "short", day: "numeric" });

export function days({ days: all, currency }, devices) {
  const heading = html("h3", "Expected and accepted ", html("span.quiet", `in ${currency}, by day`));
  if (!all.length) return [heading, html("p.empty", "This starts once a card mines with a price.")];
  const dates = [...new Set(all.map((each) => each.day))].reverse();
  const of = (date) => all.filter((each) => each.day === date);
  const index = (each) => devices.find((device) => device.id === each.device)?.index;
  const cardRows = dates.flatMap((date) =>
    of(date)
      .sort((one, other) => (index(one) ?? Infinity) - (index(other) ?? Infinity))
      .map((each) => dayRow([index(each) == null ? each.device : `Card ${index(each)}`, html("small.quiet", dayName(date))], each)),
  );
  return [
    heading,
    html(
      "div.scroller",
      { role: "group", "aria-label": "Earnings by day", tabindex: 0 },
      table(["Day", ...DAY_COLUMNS], dates.map((date) => dayRow(dayName(date), summed(of(date))))),
      html("details", html("summary", "For each card"), table(["Card", ...DAY_COLUMNS], cardRows)),
    ),
  ];
}

const RANK_COLUMNS = ["Coin", "Rate", "Power*", "Revenue*", "Net", "Break-even kWh", "Price age*"];

function coinRow(coin, index) {
  const pool = coin.pools.length ? html("span.good", "has a pool") : "no pool";
  return [
    [html("strong", `${index + 1}. ${coin.coin || coin.algorithm}`), html("small.quiet", dotted(coin.coin && coin.algorithm, coin.feed), " · ", pool)],
    rate(coin.rate, coin.unit),
    measure(coin.watts, " W"),
    money(coin.revenue),
    signed(coin.net),
    amount(coin.break_even),
    coin.price_age == null ? NONE : duration(coin.price_age),
  ];
}

function leftOut(coins) {
  const names = (reason) => coins.filter((coin) => coin.left_out === reason).map((coin) => coin.coin || coin.algorithm);
  const lines = [...new Set(coins.map((coin) => coin.left_out))].map((reason) =>
    html("li", html("strong", names(reason).join(", ")), `: ${reason}.`),
  );
  return html("details", html("summary", `${capital(plural(coins.length, "coin"))} left out`), html("ul.reasons", lines));
}

export function rankings({ rankings: models }) {
  return models.map(({ name, devices, coins }) => {
    const [ranked, others] = [false, true].map((out) => coins.filter((coin) => Boolean(coin.left_out) === out));
    const rows = ranked.map(coinRow);
    const more = rows.splice(COINS_SHOWN);
    return html(
      "div.panel.sheet",
      html("h3", name, " ", html("span.quiet", plural(devices.length, "card"))),
      html("div", rows.length ? table(RANK_COLUMNS, rows) : html("p.empty", "No coin has both a price and a rate yet.")),
      html("div", more.length > 0 && html("details", html("summary", `${more.length} more`), table(RANK_COLUMNS, more))),
      others.length > 0 && leftOut(others),
    );
  });
}

export function rankingNote({ currency, electricity }) {
  const power = electricity ? `at ${amount(electricity)} a kWh` : "with no cost of power";
  return `${currency} a day for one card, ${power}, before any pool’s fee`;
}
