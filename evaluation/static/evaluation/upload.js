// Sends a large zip file in pieces that each fit in one request, and goes on from where it stopped.
const form = document.querySelector("form[data-piece-bytes]");
const [button, bar, problem] = ["button", "progress", "[role=alert]"].map((selector) => form.querySelector(selector));
const pieceBytes = Number(form.dataset.pieceBytes);
let sent = 0;

class Refused extends Error {}

// The pieces of two files must never share an id. crypto.randomUUID would need HTTPS.
function startOver() {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  form.elements.upload.value = Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
  sent = 0;
}

async function sendPiece(file) {
  const body = new FormData(form);
  body.set("piece", file.slice(sent, sent + pieceBytes), file.name);
  body.set("offset", sent);
  body.set("total", file.size);
  const response = await fetch(form.action, { method: "POST", body, headers: { Accept: "application/json" } });
  if (response.status === 400) throw new Refused((await response.json()).error);
  if (!response.ok) throw new Error(response.statusText);
  return (await response.json()).next;
}

async function send(file) {
  if (file.size > Number(form.dataset.mostBytes)) throw new Refused(form.dataset.tooLarge);
  for (;;) {
    bar.value = sent / (file.size || 1);
    const next = await sendPiece(file);
    if (next) return location.assign(next);
    sent += pieceBytes;
  }
}

form.elements.piece.addEventListener("change", startOver);
form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const file = form.elements.piece.files[0];
  problem.textContent = "";
  bar.hidden = false;
  button.disabled = form.elements.piece.disabled = true;
  try {
    await send(file);
  } catch (error) {
    problem.textContent = error instanceof Refused ? error.message : form.dataset.stopped;
    if (error instanceof Refused) startOver();
    bar.hidden = sent === 0;
  }
  button.disabled = form.elements.piece.disabled = false;
});
