// Sends a long recording in parts, so that neither a dropped connection nor a reload starts it over.
import { api, formData } from "./api.js";
import { on, refresh } from "./page.js";
import { t } from "./strings.js";

const RETRY_SECONDS = 3;
const byId = (id) => document.getElementById(id);
let upload = null;

const say = (text) => (byId("sending-status").textContent = text);

async function patiently(request, signal) {
  for (;;) {
    try {
      return await request();
    } catch (error) {
      signal.throwIfAborted();
      if (error.status && error.status < 500 && ![408, 429].includes(error.status)) throw error;
      say(t("The connection dropped. We’ll go on as soon as it is back."));
      await new Promise((resolve) => setTimeout(resolve, (error.retryAfter || RETRY_SECONDS) * 1000));
    }
  }
}

async function begin(file) {
  const name = file.name.slice(-200);
  const { results } = await api("GET", "recordings/");
  const unfinished = results.find((each) => each.state === "uploading" && each.name === name && each.size === file.size);
  const known = { bird: byId("bird")?.value || undefined, started_at: byId("started").value || undefined };
  return unfinished ?? api("POST", "recordings/", { name, size: file.size, ...known });
}

async function send(file, signal) {
  const { id, part_size: size, missing_parts: missing } = await begin(file);
  const bar = Object.assign(byId("sent"), { max: Math.ceil(file.size / size) });
  bar.value = bar.max - missing.length;
  try {
    for (const number of missing) {
      say(t("Sending: {percent}%. Keep this page open.", { percent: Math.floor((100 * bar.value) / bar.max) }));
      // Read first: a file that has been moved would look like a dropped connection, and be retried for ever.
      const data = new Blob([await file.slice(number * size, (number + 1) * size).arrayBuffer()]);
      await patiently(() => api("PUT", `recordings/${id}/parts/${number}/`, formData({ data }), { signal }), signal);
      bar.value += 1;
    }
  } catch (error) {
    if (signal.aborted) await api("DELETE", `recordings/${id}/`).catch(() => {});
    throw error;
  }
  return id;
}

function show(sending, refusal = "") {
  byId("choose").hidden = sending;
  byId("sending").hidden = !sending;
  Object.assign(byId("refusal"), { textContent: refusal, hidden: !refusal });
  byId(sending ? "cancel" : "file").focus();
}

async function bring(file) {
  if (!file || upload || !byId("started").reportValidity()) return;
  const { signal } = (upload = new AbortController());
  byId("sending-name").textContent = file.name;
  byId("sent").removeAttribute("value");
  say("");
  show(true);
  try {
    const id = await send(file, signal).finally(() => (upload = null));
    location.assign(`/recordings/${id}/`);
  } catch (error) {
    show(false, signal.aborted ? "" : error.message);
    refresh();
  }
}

on("change", "#file", (input) => {
  const [file] = input.files;
  input.value = "";
  bring(file);
});
on("click", "#cancel", () => upload?.abort());
document.addEventListener("dragover", (event) => event.preventDefault());
document.addEventListener("drop", (event) => {
  event.preventDefault();
  bring(event.dataTransfer.files[0]);
});
addEventListener("beforeunload", (event) => upload && event.preventDefault());
