import { on, refresh, toast } from "../page.js";
import { t } from "../strings.js";
import { keepFresh } from "./fresh.js";
import { listener } from "./listener.js";
import { outbox } from "./outbox.js";
import { pairByCode, pairing, pairThisDevice } from "./pairing.js";
import "./resume.js";

const byId = (id) => document.getElementById(id);
const { household } = byId("here").dataset;
const codeInLink = () => new URLSearchParams(location.hash.slice(1)).get("pair");

function say(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text; // Or a screen reader would read it again.
  byId(id).hidden = !text;
}

function headline() {
  if (listener.state === "starting") return t("Starting…");
  if (listener.state === "silent") return t("The microphone gives nothing");
  if (listener.running) return listener.word ? t("Practising “{word}”", { word: listener.word }) : t("Listening");
  return codeInLink() ? t("Tap to pair and listen") : t("Tap to listen");
}

function advice() {
  if (listener.state === "silent") return t("It may be muted, or in use by a call. Tap the screen, and check it. We keep trying.");
  if (listener.running) return listener.awake ? t("Leave this tab open, and the device plugged in.") : t("Leave this tab open, and set the screen never to lock.");
  if (codeInLink()) return t("Whoever gave you this link will hear what this device hears.");
  return t("Put this device near the cage. It sends only what stands out from the room.");
}

function trouble() {
  const { running, uplink, problem } = listener;
  if (problem) return problem;
  if (outbox.full) return t("This device has no room left for clips. Free some space.");
  if (!uplink.reachable && (running || uplink.waiting)) return t("BuddyBird is out of reach. Clips wait here, and go when it is back.");
  return uplink.refusal;
}

function show() {
  const able = Boolean(household || pairing() || codeInLink());
  const { waiting, sent } = listener.uplink;
  byId("here").hidden = !able;
  byId("here").dataset.state = listener.state;
  byId("unpaired")?.toggleAttribute("hidden", able);
  byId("listen").setAttribute("aria-pressed", listener.running);
  byId("level").hidden = byId("darken").hidden = !listener.running;
  say("headline", headline());
  say("advice", advice());
  say("trouble", trouble());
  say("sent", sent ? t("Sounds sent: {count}", { count: sent }) : "");
  say("waiting", waiting ? t("Waiting to go: {count}", { count: waiting }) : "");
  if (listener.state !== "listening") byId("dark").close();
  document.querySelectorAll(".chip[data-listener]").forEach((chip) => (chip.hidden = chip.dataset.listener !== pairing()?.id));
}

async function pair() {
  if (!codeInLink()) return household && pairThisDevice(household);
  await pairByCode(codeInLink(), household).catch((error) => {
    // A link that was opened again from the history, on the device that it paired.
    if (error.code !== "bad_pairing_code" || !pairing()) throw error;
  });
  history.replaceState(null, "", location.pathname);
}

on("click", "#listen", async () => {
  if (listener.state === "starting") return;
  await (listener.running ? listener.stop() : listener.start(pair).catch(() => {})); // `trouble` shows why.
  if (household) refresh();
});

const bars = [...byId("level").children];
const levels = bars.map(() => ({ height: 0, sound: false }));
listener.addEventListener("level", () => {
  if (document.hidden || byId("dark").open) return;
  const { level, open } = listener.cutter;
  levels.push({ height: Math.min(1, Math.max(0, (level + 75) / 60)), sound: open });
  levels.shift();
  bars.forEach((bar, index) => {
    bar.style.transform = `scaleY(${0.06 + 0.94 * levels[index].height})`;
    bar.classList.toggle("sound", levels[index].sound);
  });
  byId("level").setAttribute("aria-valuenow", Math.round(100 * levels.at(-1).height));
});

on("done", "[data-pairs]", (_, { detail: { id, pairing } }) => {
  const dialog = byId("pairing");
  dialog.dataset.listener = id;
  dialog.querySelector("img").src = pairing.qr;
  dialog.querySelector("input").value = `buddybird listen --pair '${pairing.link}'`;
  byId("pairing-link").href = pairing.link;
  byId("pairing-link").textContent = t("Copy the link");
  byId("unreachable").hidden = pairing.reachable;
  byId("scan").hidden = !pairing.reachable;
  dialog.showModal();
});
document.addEventListener("refreshed", () => {
  const dialog = byId("pairing");
  const row = dialog?.open && byId(`listener-${dialog.dataset.listener}`);
  if (!row || row.dataset.state === "unpaired") return;
  dialog.close();
  toast(t("It is paired."));
});
if (household) keepFresh(() => byId("pairing").open);
on("focusin", "#pairing input", (field) => field.select());
on("click", "#pairing-link", (link, event) => {
  event.preventDefault();
  navigator.clipboard?.writeText(link.href).then(() => (link.textContent = t("The link is copied.")));
});
on("click", "#dark", (dialog) => dialog.close());

listener.addEventListener("change", show);
document.addEventListener("refreshed", show);
addEventListener("hashchange", show);
show();
