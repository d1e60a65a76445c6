// This tab as the cage's microphone. It goes on across reloads and from page to page, until it is stopped or closed.
import { Microphone } from "../microphone/microphone.js";
import { RATE, wavBytes } from "../microphone/samples.js";
import { t } from "../strings.js";
import { CuePlayer } from "./cues.js";
import { Cutter } from "./cutter.js";
import { outbox } from "./outbox.js";
import { pairing } from "./pairing.js";
import { Uplink } from "./uplink.js";

const SILENT_AFTER_MS = 10000;
const REOPEN_EVERY_MS = 15000;
const GAP_MS = 3000; // With no sound for this long, the clip in hand is over.
const SHORTEST_CLIP = RATE / 10;

class AlreadyListening extends Error {}

/** Two tabs that both listened would send each word twice. Gives the function that lets go. */
const soleListener = () =>
  new Promise((resolve, reject) => {
    const signal = AbortSignal.timeout(3000); // The page before this one may not have let go yet.
    navigator.locks.request("listening", { signal }, () => new Promise(resolve)).catch(() => reject(new AlreadyListening(t("Another tab is already listening."))));
  });

/** Fires `change`, and `level` with each block of sound. */
class Listener extends EventTarget {
  state = "stopped"; // Or starting, listening, silent.
  problem = "";
  word = null; // That it is practising.
  awake = false; // Whether the screen is kept on.
  cutter = new Cutter();
  uplink = new Uplink();
  #cues = new CuePlayer();
  #since = 0;
  #blockAt = 0;
  #blockTime = 0; // The same moment by the wall clock, which alone runs on while a laptop sleeps.
  #heardAt = 0;
  #openedAt = 0;
  #untold = false; // The server has yet to hear that we stopped.
  #microphone;
  #wakeLock;
  #letGo;

  constructor() {
    super();
    this.uplink.addEventListener("change", () => this.#changed());
    this.uplink.addEventListener("instructions", ({ detail }) => this.#follow(detail));
    this.uplink.addEventListener("revoked", () => {
      this.#close();
      this.problem = t("This device was removed as a listener. Pair it again to go on.");
    });
    addEventListener("online", () => this.uplink.retryNow());
    addEventListener("click", () => this.#wake());
    document.addEventListener("visibilitychange", () => this.#wake());
    addEventListener("pagehide", () => {
      this.#keep(this.cutter.flush());
      outbox.rescue();
    });
    addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
    setInterval(() => this.#tick(), 1000);
    outbox.takeInRescued().then(() => this.uplink.count());
  }

  get running() {
    return this.state !== "stopped";
  }

  /** `pair` is called once the microphone is open, so that a refusal of it leaves no listener behind. */
  async start(pair = async () => {}) {
    if (this.running) return;
    this.problem = "";
    this.#become("starting");
    try {
      await this.#open();
      this.#letGo = await soleListener();
      await pair();
      if (!pairing()) throw new Error(t("This device was removed as a listener. Pair it again to go on."));
    } catch (error) {
      this.problem = error.message;
      this.#close();
      throw error;
    }
    sessionStorage.setItem("listening", "yes");
    navigator.storage?.persist?.(); // Or a browser that is short of room may empty the outbox.
    [this.#heardAt, this.#untold] = [performance.now(), false];
    this.#become("listening");
    this.#wake();
    await this.uplink.count();
    await this.beat();
  }

  /** After a reload, or on the next page. */
  async resume() {
    if (!sessionStorage.getItem("listening")) return;
    await this.start().catch((error) => {
      if (error instanceof AlreadyListening) this.problem = ""; // A tab that it opened inherits the mark.
      this.#changed();
    });
  }

  async stop() {
    this.#keep(this.cutter.flush());
    this.#close();
    this.#untold = true;
    await this.beat();
  }

  beat() {
    const seconds = () => Math.max(0, Math.floor((performance.now() - this.#since) / 1000));
    const state = () => (this.state === "starting" ? "stopped" : this.state);
    return this.uplink.beat(() => ({ state: state(), seconds: seconds(), can_play: true, played: [...this.#cues.played].slice(0, 100) }));
  }

  async #open() {
    this.#microphone?.close();
    [this.#microphone, this.#openedAt] = [null, Infinity];
    try {
      this.#microphone = await Microphone.open({ onSound: (samples) => this.#hear(samples) });
      if (!this.running) this.#microphone.close();
    } finally {
      this.#openedAt = performance.now();
    }
  }

  #close() {
    sessionStorage.removeItem("listening");
    this.#microphone?.close();
    this.#wakeLock?.release();
    this.#letGo?.();
    [this.cutter, this.word] = [new Cutter(), null];
    this.#become("stopped");
  }

  #hear(samples) {
    if (this.state === "starting") return;
    if (this.cutter.heard && Date.now() - this.#blockTime > GAP_MS) {
      this.#keep(this.cutter.flush());
      if (Date.now() - this.#blockTime > SILENT_AFTER_MS) this.#since = performance.now();
    }
    [this.#blockAt, this.#blockTime] = [performance.now(), Date.now()];
    this.#keep(this.cutter.push(samples));
    if (this.cutter.alive) this.#heardAt = performance.now();
    this.dispatchEvent(new Event("level"));
    this.#tick(); // A hidden tab's timers are slowed, and its microphone is not.
  }

  #keep(cuts) {
    for (const { start, samples } of cuts) {
      const time = this.#blockTime - (1000 * (this.cutter.heard - start)) / RATE;
      if (samples.length >= SHORTEST_CLIP && pairing()) this.uplink.keep(wavBytes(samples), time);
    }
  }

  #tick() {
    if (this.state === "listening" || this.state === "silent") this.#watchMicrophone();
    const due = this.state === "stopped" ? this.#untold : this.state !== "starting";
    if (due && this.uplink.beatIsDue) this.beat();
    // A clip from before the first heartbeat waits for it, to learn the time.
    if (!this.running || this.uplink.offset !== null) this.uplink.send();
  }

  // Safari can come back from a locked screen with zeros, and a microphone that was unplugged never comes back.
  #watchMicrophone() {
    const now = performance.now();
    const state = now - this.#heardAt > SILENT_AFTER_MS ? "silent" : "listening";
    if (now - this.#blockAt > GAP_MS) this.#keep(this.cutter.flush());
    if (state !== this.state) {
      this.problem = "";
      this.#become(state);
      this.beat();
    }
    if (state === "silent" && now - this.#openedAt > REOPEN_EVERY_MS) {
      this.#open().catch((error) => (this.problem = error.message));
    }
  }

  #follow({ word, cues, report }) {
    report.played.forEach((id) => this.#cues.played.delete(id));
    if (report.state === "stopped") this.#untold = false;
    if (!this.running) return;
    this.word = word;
    this.#cues.follow(cues, this.uplink.offset, this.#microphone?.context);
    this.#changed();
  }

  /** A wake lock ends whenever the page is hidden, and Safari may want a tap for either. */
  async #wake() {
    if (!this.running || this.state === "starting" || document.hidden) return;
    this.#microphone?.wake();
    if (this.#wakeLock?.released === false) return;
    this.#wakeLock = { released: false, release() {} }; // Until the answer comes.
    this.#wakeLock = await navigator.wakeLock?.request("screen").catch(() => null);
    if (!this.running) this.#wakeLock?.release();
    this.awake = Boolean(this.#wakeLock);
    this.#changed();
  }

  #become(state) {
    [this.state, this.#since] = [state, performance.now()];
    this.#changed();
  }

  #changed() {
    this.dispatchEvent(new Event("change"));
  }
}

export const listener = new Listener();
