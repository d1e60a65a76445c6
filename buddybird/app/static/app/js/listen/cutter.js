// Cuts a microphone's endless sound into clips. buddybird/audio/cutter.py explains it, and does the same to the sample.
import { join, RATE, SILENCE_DB } from "../microphone/samples.js";

const FRAME = RATE / 50;
const MILLISECOND = RATE / 1000;
const [LEAD_IN, TAIL, LONGEST] = [25, 40, 500];
const SHORTEST_SOUND = 3;
const [SPLIT_WITHIN, SPLIT_PAUSE] = [100, 10];
const [ROOM_MEMORY, WARM_UP] = [750, 50];
const [ABOVE_ROOM_DB, FAINTEST_DB, DEAD_DB] = [8, -58, -110];
const [WANTED_DB, MOST_GAIN_DB] = [-20, 24];

function levelOf(frame) {
  let energy = 0;
  for (let start = 0; start < FRAME; start += MILLISECOND) {
    const part = frame.subarray(start, start + MILLISECOND);
    const mean = part.reduce((sum, sample) => sum + sample, 0) / MILLISECOND;
    energy += part.reduce((sum, sample) => sum + (sample - mean) ** 2, 0);
  }
  return Math.max(SILENCE_DB, 10 * Math.log10(energy / FRAME));
}

const loudest = (frames) => Math.max(...frames.map(({ level }) => level));

export class Cutter {
  heard = 0;
  alive = false;
  level = SILENCE_DB; // Of the latest frames.
  open = false;
  #spare = new Float32Array();
  #levels = [];
  #waiting = [];
  #held = [];
  #first = 0;
  #loud = 0;
  #quiet = 0;

  /** Gives the clips that have ended, each as `start` and `samples`. */
  push(samples) {
    this.heard += samples.length;
    const frames = [];
    for (this.#spare = join([this.#spare, samples]); this.#spare.length >= FRAME; this.#spare = this.#spare.subarray(FRAME)) {
      const frame = this.#spare.slice(0, FRAME);
      frames.push({ samples: frame, level: levelOf(frame) });
    }
    if (frames.length) this.level = loudest(frames);
    this.alive = this.level > DEAD_DB;
    return frames.flatMap((frame) => {
      if (this.#levels.push(frame.level) > ROOM_MEMORY) this.#levels.shift();
      this.#waiting.push(frame);
      return this.#levels.length >= WARM_UP ? this.#takeWaiting() : [];
    });
  }

  flush() {
    const cuts = [...this.#takeWaiting(), ...this.#cut(this.#held.length)];
    [this.open, this.#loud] = [false, 0];
    return cuts;
  }

  #takeWaiting() {
    const room = Float64Array.from(this.#levels).sort()[Math.floor(this.#levels.length / 10)];
    return this.#waiting.splice(0).flatMap((frame) => this.#take(frame, Math.max(room + ABOVE_ROOM_DB, FAINTEST_DB)));
  }

  #take(frame, threshold) {
    this.#held.push(frame);
    this.#loud = frame.level > threshold ? this.#loud + 1 : 0;
    frame.sound = this.#loud >= SHORTEST_SOUND;
    this.#quiet = frame.sound ? 0 : this.#quiet + 1;
    this.open ||= frame.sound;
    if (!this.open) return this.#cut(Math.max(0, this.#held.length - LEAD_IN - SHORTEST_SOUND + 1));
    if (this.#quiet >= TAIL) {
      this.open = false;
      return this.#cut(this.#held.length);
    }
    return this.#held.length >= LONGEST ? this.#cut(this.#quietest()) : [];
  }

  #quietest() {
    const levelAt = (start) => loudest(this.#held.slice(start, start + SPLIT_PAUSE));
    let pause = LONGEST - SPLIT_WITHIN;
    for (let start = pause; start < LONGEST - SPLIT_PAUSE - SHORTEST_SOUND; start++) {
      if (levelAt(start) < levelAt(pause)) pause = start;
    }
    return pause + SPLIT_PAUSE / 2;
  }

  #cut(count) {
    const [frames, start] = [this.#held.splice(0, count), this.#first * FRAME];
    this.#first += count;
    if (!frames.some(({ sound }) => sound)) return [];
    const samples = join(frames.map((frame) => frame.samples));
    const peak = samples.reduce((most, sample) => Math.max(most, Math.abs(sample)), 0);
    const gain = Math.max(1, Math.min(10 ** (Math.min(WANTED_DB - loudest(frames), MOST_GAIN_DB) / 20), 0.9 / peak));
    return [{ start, samples: samples.map((sample) => sample * gain) }];
  }
}
