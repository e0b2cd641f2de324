// The dialog that asks for the token.

import { setToken } from "./api.js";
import { byId } from "./dom.js";

const dialog = byId("token-dialog");
const field = byId("token");
let settle;

dialog.addEventListener("close", () => dialog.open || settle(false));
byId("token-cancel").addEventListener("click", () => dialog.close());
byId("token-form").addEventListener("submit", (event) => {
  event.preventDefault();
  const token = field.value.trim();
  if (/^[ -~]+$/.test(token)) {
    setToken(token);
    settle(true);
    dialog.close();
  } else {
    byId("token-error").textContent = "A token has only ASCII letters, digits and punctuation.";
  }
});

/** Resolves to whether one was entered. */
export function askForToken(wasRefused) {
  byId("token-error").textContent = wasRefused ? "The rig refused that token." : "";
  field.value = "";
  if (!dialog.open) dialog.showModal();
  settle?.(false);
  return new Promise((resolve) => (settle = resolve));
}
