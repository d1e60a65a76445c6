// The labelling screen. #cards holds the cards; the first is shown, and in the queue the others wait loaded behind it.

import { playFromClick, playPart, stop } from "./player.js";
import { choose, chosen, following } from "./utterances.js";

const IDLE_MILLISECONDS = 15000;
const DOUBLE_PRESS_MILLISECONDS = 500;

const labelling = document.getElementById("labelling");
const cardList = document.getElementById("cards");
const status = labelling.querySelector("[role=status]");
const isQueue = "fill" in labelling.dataset;
// Clips whose label is on its way, and which the server therefore still counts as held.
const saving = new Set();
let requests = Promise.resolve();
let undoing = false;
let drawing = false;
let lastLabel = { key: null, at: 0 };
let lastActive = Date.now();

function say(message, bad = false) {
  if (!status) return;
  status.textContent = message;
  status.className = bad ? "review-note review-bad" : "";
}

// One request at a time, so that an undo never overtakes the label that it is for.
function inTurn(step) {
  requests = requests.then(step).catch(() => say(status.dataset.unanswered, true));
}

// Its failure has words of its own, since the label before it was saved.
function load() {
  requests = requests.then(refresh).catch(() => status.className || say(status.dataset.unloaded, true));
}

async function post(url, fields = []) {
  const body = new URLSearchParams(fields);
  body.set("csrfmiddlewaretoken", labelling.querySelector("[name=csrfmiddlewaretoken]").value);
  const response = await fetch(url, { method: "POST", body, redirect: "error", signal: AbortSignal.timeout(30000) });
  if (!response.ok && response.status !== 409) throw new Error(response.statusText);
  return { refused: !response.ok, ...(await response.json()) };
}

function parse(html) {
  const card = document.createRange().createContextualFragment(html).firstElementChild;
  if (card) choose(card, card.dataset.chosen);
  if (isQueue) card?.querySelector("[data-sound=clip] audio")?.setAttribute("preload", "auto");
  return card;
}

// The server runs the encoder for each alignment, so ask for one at a time, the shown clip's first.
async function drawAlignments() {
  if (drawing) return;
  drawing = true;
  for (let picture; (picture = cardList.querySelector("[data-utterance]:not([hidden]) img[data-src]")); ) {
    picture.src = picture.dataset.src;
    delete picture.dataset.src;
    await picture.decode().then(() => (picture.hidden = false), () => {});
  }
  drawing = false;
}

function sound(started) {
  if (status?.textContent === status?.dataset.silent) say("");
  started.catch((error) => error.name === "NotAllowedError" && say(status?.dataset.silent));
}

function showFirst() {
  stop();
  const card = cardList.firstElementChild;
  card?.focus({ preventScroll: true });
  if (!card || !isQueue) return;
  scrollTo(0, 0);
  sound(playPart(card, chosen(card) ? "stretch" : "clip"));
}

function putFirst(card) {
  cardList.querySelector(`[data-clip="${card.dataset.clip}"]`)?.remove();
  cardList.prepend(card);
  if (isQueue) document.getElementById("empty").hidden = true;
  showFirst();
  drawAlignments();
}

async function fill() {
  const have = [...saving, ...[...cardList.children].map((card) => card.dataset.clip)];
  const answer = await post(labelling.dataset.fill, have.map((id) => ["have", id]));
  const shown = cardList.firstElementChild;
  // A clip stays, held or not, while it has utterances to go, or a label that got no answer.
  const isCurrent = (card) => "stays" in card.dataset || answer.held.includes(card.dataset.clip);
  const cards = new Map([...cardList.children].filter(isCurrent).map((card) => [card.dataset.clip, card]));
  for (const card of answer.cards.map(parse)) {
    if (card && !saving.has(card.dataset.clip)) cards.set(card.dataset.clip, card);
  }
  const staying = shown && cards.get(shown.dataset.clip) === shown;
  for (const card of [...cardList.children].slice(staying ? 1 : 0)) card.remove();
  const place = (card) => answer.held.indexOf(card.dataset.clip);
  cardList.append(...[...cards.values()].filter((card) => card !== shown).sort((a, b) => place(a) - place(b)));
  if (status.textContent === status.dataset.unloaded) say("");
  document.getElementById("depth").innerHTML = answer.depth;
  document.getElementById("empty").hidden = cardList.children.length > 0 || saving.size > 0;
  if (cardList.firstElementChild !== shown) showFirst();
  drawAlignments();
}

// A clip's own page also shows its outcome and its labels, below the card.
async function refresh() {
  if (isQueue) return fill();
  const response = await fetch(location.href, { redirect: "error" });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  document.getElementById("clip_form").replaceWith(page.getElementById("clip_form"));
  const card = page.getElementById("cards").firstElementChild;
  choose(card, chosen(cardList.firstElementChild)?.dataset.choose ?? "");
  putFirst(card);
}

function turnTo(button) {
  const card = cardList.firstElementChild;
  choose(card, button.dataset.choose);
  card.focus({ preventScroll: true });
  sound(playPart(card, chosen(card) ? "stretch" : "clip"));
  drawAlignments();
}

function moveOn() {
  cardList.firstElementChild.remove();
  showFirst();
}

function label(kind, word, inaccurate) {
  const card = cardList.firstElementChild;
  if (undoing) return; // The key was meant for the clip that is on its way back.
  const fields = { kind, word, ...(inaccurate && { inaccurate }), ...("queued" in card.dataset && { queued: 1 }) };
  const utterance = chosen(card);
  if (utterance) Object.assign(fields, { start: utterance.dataset.start, end: utterance.dataset.end });
  saving.add(card.dataset.clip);
  if (utterance && following(card, 1).dataset.choose) {
    card.dataset.stays = "";
    card.querySelector("[data-next]")?.removeAttribute("disabled");
    turnTo(following(card, 1));
  } else if (isQueue) moveOn();
  inTurn(async () => {
    const send = () => post(card.dataset.labelUrl, fields);
    try {
      // The queue takes a label twice as once, so asking again settles whether the first arrived.
      const answer = await (isQueue ? send().catch(send) : send());
      say(answer.message, answer.refused);
      if (utterance && answer.label) utterance.querySelector("small").textContent = answer.label;
    } catch (error) {
      card.dataset.stays = "";
      choose(card, utterance?.dataset.choose ?? "");
      if (isQueue) putFirst(card);
      throw error;
    } finally {
      saving.delete(card.dataset.clip);
    }
    load();
  });
}

function undo(url) {
  undoing = true;
  lastLabel.key = null;
  inTurn(async () => {
    try {
      const answer = await post(url);
      say(answer.message, answer.refused);
      if (answer.card) putFirst(parse(answer.card));
    } finally {
      undoing = false;
    }
    load();
  });
}

// The second half of a double click or tap would label the next clip unheard.
function isDoubled(key) {
  const doubled = key === lastLabel.key && Date.now() - lastLabel.at < DOUBLE_PRESS_MILLISECONDS;
  lastLabel = { key, at: Date.now() };
  return doubled;
}

function act(control, shift) {
  const { key, kind, word = "", play, undo: undoUrl } = control.dataset;
  if (control.disabled || (kind && isDoubled(key))) return;
  if (kind) label(kind, word, kind === "mimic" && (shift || "inaccurate" in control.dataset));
  else if (play) sound(playPart(cardList.firstElementChild, play));
  else if (undoUrl) undo(undoUrl);
  else if ("choose" in control.dataset) turnTo(control);
  else if ("next" in control.dataset) {
    moveOn();
    load();
  } else control.focus();
}

// With Hangul input on, `key` is a jamo or "Process", so the key's place on the keyboard names it.
function nameOf(event) {
  return /^[a-z]$/i.test(event.key) ? event.key.toUpperCase() : event.code.replace(/^(Key|Digit|Numpad)/, "");
}

function typeWord(event) {
  if (event.key === "Escape") cardList.firstElementChild.focus();
  // The Enter that only closes a Hangul syllable is not meant to send the word. Safari marks it by key code alone.
  if (event.key !== "Enter" || event.isComposing || event.keyCode === 229 || event.repeat) return;
  event.preventDefault();
  if (event.target.value.trim()) label("mimic", event.target.value, event.shiftKey);
}

document.addEventListener("keydown", (event) => {
  lastActive = Date.now();
  if (event.target.matches(".review-other input")) return typeWord(event);
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.closest("input, select, textarea")) return;
  const name = nameOf(event);
  if (name === "Space" && event.target.closest("button, audio, [role=button]")) return;
  if (name === "Enter" && event.target.closest("a, button, [role=button]")) return;
  const step = { ArrowLeft: -1, ArrowRight: 1 }[name];
  const key = `[data-key="${CSS.escape(name)}"]`;
  const card = cardList.firstElementChild;
  const control = (step ? following(card, step) : card?.querySelector(`${key}:not([hidden])`)) ?? labelling.querySelector(`${key}[data-undo]`);
  if (!control) return;
  event.preventDefault();
  if (!event.repeat) act(control, event.shiftKey); // A key that is held down must not label a run of clips.
});

labelling.addEventListener("click", (event) => {
  lastActive = Date.now();
  const button = event.target.closest("button[data-key], button[data-choose]");
  const panel = event.target.closest("[data-sound]");
  if (button && event.detail < 2) act(button, event.shiftKey);
  else if (panel) sound(playFromClick(panel, event));
});

addEventListener("beforeunload", (event) => saving.size && event.preventDefault());

drawAlignments();
if (isQueue) {
  load();
  // A page that was left open takes no clips, and lets go of those it has.
  setInterval(() => !document.hidden && Date.now() - lastActive < 300000 && load(), IDLE_MILLISECONDS);
  document.addEventListener("visibilitychange", () => document.hidden || load());
}
