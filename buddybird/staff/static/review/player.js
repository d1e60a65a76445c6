// Plays one spectrogram at a time, with a line that follows the sound.

let playing = null;

export function stop() {
  playing?.pause();
}

// Call it inside the key or click handler: Safari plays only in answer to a gesture.
export function play(panel, from = 0, to = Infinity) {
  stop();
  const audio = (playing = panel.querySelector("audio"));
  const head = panel.querySelector(".review-playhead");
  const follow = () => {
    if (audio.currentTime >= to) audio.pause();
    head.hidden = audio.paused;
    head.style.left = `${(100 * audio.currentTime) / audio.duration}%`;
    if (!audio.paused) audio.frame = requestAnimationFrame(follow);
  };
  cancelAnimationFrame(audio.frame);
  audio.currentTime = from;
  const started = audio.play();
  follow();
  return started;
}

// "clip" is all of it; "stretch" and "reference" are the frames of the utterance that is shown.
export function playPart(card, part) {
  const name = part === "stretch" ? "clip" : part;
  const panel = [...card.querySelectorAll(`[data-sound=${name}]`)].find((each) => !each.closest("[hidden]"));
  if (!panel) return Promise.resolve();
  const frame = part === "clip" ? null : panel.querySelector(".review-stretch:not([hidden])");
  return frame ? play(panel, Number(frame.dataset.start), Number(frame.dataset.end)) : play(panel);
}

export function playFromClick(panel, event) {
  const { left, width } = panel.getBoundingClientRect();
  return play(panel, ((event.clientX - left) / width) * (panel.querySelector("audio").duration || 0));
}
