// One player for the page. A button names its sound in data-play, and may name a stretch in data-start and data-end.
import { api } from "./api.js";
import { on, toast } from "./page.js";
import { t } from "./strings.js";

const LONGEST_CLIP_SECONDS = 60;
const audio = new Audio();
let current = null;

export function stop() {
  audio.pause();
  current?.button.classList.remove("playing");
  current?.button.setAttribute("aria-pressed", "false");
  current?.finish(false);
  current = null;
}

/** Resolves to true if the sound was heard to its end. */
export function play(button, { play: source, start = 0, end = Infinity } = button.dataset) {
  stop();
  return new Promise((finish) => {
    const playing = (current = { button, finish, start: Number(start), end: Number(end) });
    button.classList.add("playing");
    button.setAttribute("aria-pressed", "true");
    audio.src = playing.start ? `${source}#t=${playing.start}` : source;
    audio.play().then(
      () => {
        // So that a listener in the room does not take this for the bird.
        api("POST", "playbacks/", { seconds: Math.min(LONGEST_CLIP_SECONDS, lengthOf(playing)) }).catch(() => {});
        follow(playing);
      },
      (error) => {
        if (current !== playing) return;
        stop();
        if (error.name !== "AbortError") toast(t("That sound could not be played."));
      },
    );
  });
}

const lengthOf = ({ start, end }) => Math.min(end, audio.duration) - start;

// By the frame, since `timeupdate` comes too seldom to stop at the end of a word.
function follow(playing) {
  if (current !== playing) return;
  if (audio.currentTime >= playing.end) return finished();
  playing.button.style.setProperty("--played", (audio.currentTime - playing.start) / lengthOf(playing));
  requestAnimationFrame(() => follow(playing));
}

function finished() {
  current?.finish(true);
  stop();
}

audio.onended = finished;
on("click", "[data-play]", (button) => (current?.button === button ? stop() : play(button)));
