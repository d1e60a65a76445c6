// Refreshes the page when the server tells of a change that it shows. <meta name="live"> says which those are.
import { API } from "./api.js";
import { refresh } from "./page.js";

const { dataset } = document.querySelector("meta[name=live]");
const follows = dataset.follows.split(" ");
const REST_MS = 700;
const RECONNECT_MS = 5000;

const snapshots = {};
let { cursor } = dataset;
let source = null;
let refreshing = false;
let stale = false;

// At once, but a burst of changes costs only one more.
async function refreshSoon() {
  stale = true;
  if (refreshing) return;
  refreshing = true;
  while (stale) {
    stale = false;
    await refresh();
    await new Promise((resolve) => setTimeout(resolve, REST_MS));
  }
  refreshing = false;
}

function onClips({ data }) {
  const { results, deleted, cursor: next } = JSON.parse(data);
  cursor = next;
  const shown = [...results.map(({ id }) => id), ...deleted].some((id) => document.querySelector(`[data-clip="${id}"]`));
  if (shown || (follows.includes("matches") && results.some(({ outcome }) => ["mimic", "maybe"].includes(outcome)))) refreshSoon();
}

// The first of each may already differ from the page, unless it is empty.
function onSnapshot({ type, data }) {
  const changed = type in snapshots ? snapshots[type] !== data : type !== "milestones" && JSON.parse(data).results.length > 0;
  snapshots[type] = data;
  if (changed) refreshSoon();
}

// A browser has only six connections to a host, so a hidden page gives up its own.
function connect() {
  source?.close();
  if (document.hidden) return;
  source = new EventSource(`${API}live/?${new URLSearchParams(cursor ? { cursor } : {})}`);
  source.addEventListener("clips", onClips);
  for (const type of ["listeners", "recordings", "milestones"]) if (follows.includes(type)) source.addEventListener(type, onSnapshot);
  source.addEventListener("end", () => location.reload());
  // The browser retries a broken connection by itself, but not a refusal or a proxy's error.
  source.onerror = ({ target }) => target.readyState === EventSource.CLOSED && setTimeout(startOver, RECONNECT_MS);
}

function startOver() {
  cursor = null;
  connect();
  source?.addEventListener("open", refreshSoon, { once: true });
  refreshSoon(); // It leads to the login page if the token is gone.
}

document.addEventListener("visibilitychange", () => (document.hidden ? connect() : startOver()));
connect();
