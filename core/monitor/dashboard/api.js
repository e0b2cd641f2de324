// Requests to the rig, and the token that goes with them.

const TIMEOUTS = { GET: 5000, POST: 30000 };
const KEY = "hashrig-token";

export class Refusal extends Error {
  constructor(status, text) {
    super(text);
    this.status = status;
  }
}

/** A browser that blocks storage throws. The token then lasts until the page is reloaded. */
function stored(use) {
  try {
    return use(sessionStorage);
  } catch {
    return null;
  }
}

let token = stored((storage) => storage.getItem(KEY));

export const hasToken = () => token !== null;

export function setToken(value) {
  token = value;
  stored((storage) => (value === null ? storage.removeItem(KEY) : storage.setItem(KEY, value)));
}

/** Throws a Refusal if the rig says no, and another error if it says nothing. A refused token is forgotten. */
export async function request(path, method = "GET") {
  const sent = token;
  const response = await fetch(`api/v1/${path}`, {
    method,
    headers: sent === null ? {} : { Authorization: `Bearer ${sent}` },
    cache: "no-store",
    redirect: "error",
    signal: AbortSignal.timeout(TIMEOUTS[method]),
  });
  if (response.ok) return response.json();
  if (response.status === 401 && token === sent) setToken(null);
  const body = await response.json().catch(() => null);
  throw new Refusal(response.status, body?.error ?? `HTTP ${response.status}`);
}
