import { api, formData } from "./api.js";
import { attempt, on, refresh, toast } from "./page.js";
import { play } from "./player.js";
import { record } from "./recorder.js";
import { stretchOf } from "./stretches.js";
import { t } from "./strings.js";

const byId = (id) => document.getElementById(id);
const WORD = `words/${byId("word").dataset.word}/`;
const SETTLE_MS = 500;
const POLL_MS = 1500;

const say = (name, textContent, kind) => Object.assign(byId(`${name}-status`), { textContent, className: kind ? `notice ${kind}` : "soft" });
const run = (name, action) => attempt(byId(name), action, (error) => say(name, error.message, "bad"));
const recorded = (name) => record({ button: byId(name), canvas: byId(`${name}-level`), onStart: () => say(name, t("Listening… say it now.")) });

async function teach(audio) {
  say("record", t("Finding the word…"));
  const { id } = await api("POST", `${WORD}references/`, formData({ audio }));
  await refresh();
  say("record", t("Got it! Another recording, or another person’s, makes it surer."), "good");
  const first = document.querySelectorAll("[data-recording]").length === 1; // Then show the next step too.
  byId(first ? "ready" : `recording-${id}`)?.scrollIntoView({ behavior: "smooth", block: "nearest" });
}

on("click", "#record", () => run("record", async () => teach(await recorded("record"))));
on("change", "#file", (input) => {
  const [file] = input.files;
  input.value = ""; // Or the same file could not be chosen again.
  if (file) run("record", () => teach(file));
});

on("click", "#try", () =>
  run("try", async () => {
    const audio = await recorded("try");
    say("try", t("Thinking…"));
    const { recognised, message } = await api("POST", `${WORD}try/`, formData({ audio }));
    say("try", message, recognised ? "good" : "warn");
  }),
);

const takesOf = (recording) => [...recording.querySelectorAll(".stretch")].map(stretchOf);

let saving = Promise.resolve();
function saveTakes(recording, takes) {
  const save = () => api("PATCH", recording.dataset.recording, { takes });
  return (saving = saving.then(save).then(() => toast(t("Saved.")), (error) => toast(error.message)));
}

// Each press of an arrow key is a change, so wait for the last.
const settling = new WeakMap();
on("change", ".stretch", (stretch) => {
  const recording = stretch.closest("[data-recording]");
  const button = recording.querySelectorAll("[data-play]")[[...recording.querySelectorAll(".stretch")].indexOf(stretch)];
  Object.assign(button.dataset, stretchOf(stretch));
  clearTimeout(settling.get(recording));
  const settled = () => {
    play(button);
    saveTakes(recording, takesOf(recording)).then(refresh);
  };
  settling.set(recording, setTimeout(settled, SETTLE_MS));
});

on("click", "[data-drops]", (button) => {
  const recording = button.closest("[data-recording]");
  const kept = takesOf(recording).filter((_, index) => index !== Number(button.dataset.drops));
  attempt(button, () => saveTakes(recording, kept).then(refresh));
});

// A worker speaks for the voices, so look again until it has, and then play the one that was asked for.
let awaited = null;
on("done", "#speak", (_, { detail }) => (awaited = `#prompt-${detail.id} [data-play]`));
document.addEventListener("refreshed", () => {
  const button = awaited && document.querySelector(awaited);
  if (!button) return;
  awaited = null;
  play(button);
});
setInterval(() => document.querySelector("[data-pending]") && !document.hidden && refresh(), POLL_MS);
