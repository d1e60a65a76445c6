// Records a few words from the microphone, showing their level, until a second tap or a pause.
import { api } from "./api.js";
import { Microphone } from "./microphone/microphone.js";
import { decibels, join, toWav } from "./microphone/samples.js";
import { stop as stopPlaying } from "./player.js";

const RATE = 16000;
const LONGEST_SECONDS = 14;
const PAUSE_SECONDS = 2;
const SPEECH_SECONDS = 0.2; // More than the sound of the tap itself.
const SPEECH_ABOVE_ROOM_DB = 12;
const QUIETEST_SPEECH_DB = -50;
const WARNING_SECONDS = 1;
const BAR_PITCH = 12;

function drawLevels(canvas, levels) {
  const pen = canvas.getContext("2d");
  pen.clearRect(0, 0, canvas.width, canvas.height);
  Object.assign(pen, { strokeStyle: getComputedStyle(canvas).color, lineWidth: BAR_PITCH / 2, lineCap: "round" });
  pen.beginPath();
  levels.slice(-canvas.width / BAR_PITCH).reverse().forEach((level, age) => {
    const reach = Math.min(1, Math.max(0.01, (level + 60) / 50)) * (canvas.height - BAR_PITCH) / 2;
    const x = canvas.width - (age + 0.5) * BAR_PITCH;
    pen.moveTo(x, canvas.height / 2 - reach);
    pen.lineTo(x, canvas.height / 2 + reach);
  });
  pen.stroke();
}

/** Whether someone has spoken and then fallen silent. The room's level is that of the quietest fifth. */
function hasPaused(levels, blockSeconds) {
  const room = [...levels].sort((a, b) => a - b)[Math.floor(levels.length / 5)];
  const spoken = levels.map((level) => level > Math.max(room + SPEECH_ABOVE_ROOM_DB, QUIETEST_SPEECH_DB));
  const silence = spoken.length - 1 - spoken.lastIndexOf(true);
  return spoken.filter(Boolean).length * blockSeconds >= SPEECH_SECONDS && silence * blockSeconds >= PAUSE_SECONDS;
}

/** Gives a WAV file. A tap on `button` ends it. */
export async function record({ button, canvas, onStart }) {
  stopPlaying();
  const blocks = [];
  const levels = [];
  let finish;
  const finished = new Promise((resolve) => (finish = resolve));
  const onSound = (samples) => {
    blocks.push(samples);
    levels.push(Math.max(-100, decibels(samples)));
    drawLevels(canvas, levels);
    if (hasPaused(levels, samples.length / RATE)) finish();
  };
  const microphone = await Microphone.open({ rate: RATE, onSound });
  // A listener must not take her for the bird. A moment at a time, since the bird may answer as soon as she has done.
  const warnListeners = () => api("POST", "playbacks/", { seconds: WARNING_SECONDS }).catch(() => {});
  const warnings = setInterval(warnListeners, WARNING_SECONDS * 1000);
  warnListeners();
  const limit = setTimeout(finish, LONGEST_SECONDS * 1000);
  button.setAttribute("aria-pressed", "true");
  button.addEventListener("click", finish);
  onStart();
  await finished;
  clearTimeout(limit);
  clearInterval(warnings);
  microphone.close();
  button.removeEventListener("click", finish);
  button.setAttribute("aria-pressed", "false");
  drawLevels(canvas, []);
  return toWav(join(blocks), RATE);
}
