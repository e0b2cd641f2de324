// Pause, resume and reload.

import { hasToken, Refusal, request, setToken } from "./api.js";
import { byId, html, update } from "./dom.js";
import { capital } from "./format.js";
import { askForToken } from "./token.js";

const DONE = { pause: "Paused.", resume: "Resumed.", reload: "The config was reloaded." };
const MENDED = { reload: (status) => !status.config.error };
const NOTICE_SHOWN = 4000;

let timer;
let isOver = () => false;

export const isPaused = (device) => device.choice.rule === "paused";
export const isIdle = (device) => device.state === "paused" && device.choice.rule === "profit";

/** An error stays until it is dismissed, or until it could be read and a status shows that `mended` holds. */
function notify(tone, text, mended = () => true) {
  clearTimeout(timer);
  isOver = () => false;
  const dismiss = html("button", { type: "button", "data-action": "dismiss" }, "Dismiss");
  update(byId("notice"), html(`div.banner.${tone}`, html("span", text), tone === "bad" && dismiss));
  timer = setTimeout(() => (tone === "good" ? update(byId("notice")) : (isOver = mended)), NOTICE_SHOWN);
}

async function command(action, device) {
  const hadToken = hasToken();
  try {
    await request(device ? `${action}?${new URLSearchParams({ device })}` : action, "POST");
    notify("good", DONE[action]);
  } catch (error) {
    if (!(error instanceof Refusal)) notify("bad", `The rig did not answer, so the ${action} may not have happened.`);
    else if (error.status !== 401) notify("bad", `${capital(action)} was refused: ${error.message}`, MENDED[action]);
    else if (await askForToken(hadToken)) await command(action, device);
  }
}

/** Every button with a `data-action` works, wherever and whenever it is drawn. */
export function listenToButtons(afterwards) {
  document.addEventListener("click", async (event) => {
    const { action, device } = event.target.closest("[data-action]")?.dataset ?? {};
    if (action === "dismiss") update(byId("notice"));
    if (action === "forget") setToken(null);
    if (action in DONE) await command(action, device);
    if (action) afterwards();
  });
}

export function showControls(status) {
  const { devices, controls } = status;
  if (isOver(status)) update(byId("notice"));
  const button = (style, action, words) => html(`button.${style}`, { type: "button", "data-action": action }, words);
  const paused = devices.filter(isPaused).length;
  const buttons = [
    paused > 0 && button("primary", "resume", "Resume"),
    (paused === 0 || paused < devices.length) && button("", "pause", "Pause"),
    button("", "reload", "Reload config"),
    hasToken() && button("plain", "forget", "Forget token"),
  ];
  update(byId("controls"), controls ? buttons : html("p.quiet", "To pause or reload from here, set ", html("code", "api.token"), "."));
}
