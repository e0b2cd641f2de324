// Asks the rig again and again, and shows either its answer or that there is none.

import { hasToken, Refusal, request } from "./api.js";
import { cards } from "./cards.js";
import { showHistory } from "./chart.js";
import { listenToButtons, showControls } from "./controls.js";
import { byId, update } from "./dom.js";
import { duration, moment } from "./format.js";
import { days, rankingNote, rankings } from "./income.js";
import { events, pools } from "./lists.js";
import { headline, health, totals } from "./summary.js";
import { askForToken } from "./token.js";

const FORMAT = 1;
const INTERVAL = 1000;
const INCOME_INTERVAL = 5000;
const OLD_AFTER = 2; // Seconds.
const SOON = 600; // The rig repeats an answer for half a second.
const FAILURES_IGNORED = 1;

let last = null;
let answeredAt = 0;
let historyDue = 0;
let incomeDue = 0;
let failures = 0;
let timer;
let asking = false;

/** `link` is live, late, locked or lost. */
function setLink(link, words) {
  document.body.dataset.link = link;
  document.title = [words, last?.rig, "hashrig"].filter(Boolean).join(" · ");
  byId("connecting").hidden = true;
  byId("locked").hidden = link !== "locked";
  byId("lost").hidden = link !== "lost" && link !== "late";
  byId("controls").hidden = link !== "live" && link !== "late";
  byId("figures").hidden = link === "locked" || !last;
}

function show(status) {
  setLink("live", headline(status));
  update(byId("rig"), status.rig);
  update(byId("about"), `hashrig ${status.version} · up ${duration(status.uptime)}`);
  update(byId("health"), health(status));
  update(byId("totals"), totals(status));
  update(byId("cards"), cards(status));
  update(byId("pools"), pools(status));
  showEvents();
  showControls(status);
}

const showEvents = () => update(byId("events"), events(last, byId("only-trouble").checked));

/** With no error, the rig's answer is only late. */
function showLost(error) {
  const now = Date.now() / 1000;
  update(byId("lost-title"), error ? "The rig is not answering" : "Waiting for the rig");
  update(
    byId("lost-detail"),
    error instanceof Refusal && `Its address says: ${error.message}. `,
    last && `The figures below are from ${moment(answeredAt)}, ${duration(now - answeredAt)} ago. `,
    "Still trying.",
  );
  if (error) setLink("lost", "Not answering");
  else setLink("late", "Waiting");
}

/** The wall clock is used because it also runs while a phone sleeps. */
function checkAge() {
  if (["live", "late"].includes(document.body.dataset.link) && Date.now() / 1000 - answeredAt > OLD_AFTER) showLost();
}

async function unlock(wasRefused) {
  setLink("locked", "Token needed");
  if (await askForToken(wasRefused)) askIn(0);
}

async function refreshHistory() {
  if (performance.now() < historyDue) return;
  const history = await request("history").catch(() => null);
  if (!history) return;
  historyDue = performance.now() + Math.min(history.interval, 15) * 1000;
  showHistory(history);
}

/** Tables that could not be renewed are hidden, since they would pass for new. */
async function refreshIncome(status) {
  const priced = status.devices.some((device) => device.choice.currency);
  if (priced && performance.now() < incomeDue) return;
  incomeDue = priced ? performance.now() + INCOME_INTERVAL : 0;
  const income = priced && (await request("income").catch(() => null));
  byId("income").hidden = !income?.currency;
  byId("ranking").hidden = !income?.rankings?.length;
  if (!income?.currency) return;
  update(byId("days"), days(income, status.devices));
  update(byId("ranking-note"), rankingNote(income));
  update(byId("rankings"), rankings(income));
}

async function readStatus() {
  const status = await request("status");
  if (status.format !== FORMAT) throw new Refusal(200, "a status in another format, so reload this page");
  return status;
}

async function ask() {
  const hadToken = hasToken();
  asking = true;
  const answer = await readStatus().catch((error) => error);
  asking = false;
  if (answer.status === 401) return unlock(hadToken);
  failures = answer instanceof Error ? failures + 1 : 0;
  askIn(failures === FAILURES_IGNORED ? SOON : INTERVAL);
  if (failures > FAILURES_IGNORED) showLost(answer);
  if (failures) return;
  [last, answeredAt] = [answer, Date.now() / 1000];
  show(answer);
  await Promise.all([refreshHistory(), refreshIncome(answer)]);
}

function askIn(milliseconds) {
  clearTimeout(timer);
  if (!asking) timer = setTimeout(ask, milliseconds);
}

listenToButtons(() => askIn(SOON));
byId("unlock").addEventListener("click", () => unlock(false));
byId("only-trouble").addEventListener("change", showEvents);
document.addEventListener("visibilitychange", () => {
  checkAge();
  if (document.body.dataset.link !== "locked") askIn(0);
});
setInterval(() => document.hidden || checkAge(), 200);
askIn(0);
