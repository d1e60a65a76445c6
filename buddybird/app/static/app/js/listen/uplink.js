// A listener's side of the API: the heartbeat, the server's clock, and emptying the outbox.
import { api, formData } from "../api.js";
import { outbox } from "./outbox.js";
import { forgetPairing, pairing } from "./pairing.js";

const RETRY_MS = 3000;
const REFUSED_MS = 10000;
const SLOWEST_READING_MS = 1000; // An answer that took longer says too little of the server's time.

/** Fires `change`, `revoked`, and `instructions` with the heartbeat's answer. */
export class Uplink extends EventTarget {
  offset = null; // Added to our clock, it gives the server's.
  reachable = true;
  refusal = "";
  waiting = 0;
  sent = 0;
  #beats = Promise.resolve();
  #beating = 0;
  #sending = false;
  #beatAt = 0;
  #sendAt = 0;
  #refused; // The key of a clip that the server could not take, which must hold up no other.

  get beatIsDue() {
    return !this.#beating && performance.now() >= this.#beatAt;
  }

  /** One after another, so that the server hears our states in order. `report` is called when it is sent. */
  beat(report) {
    this.#beating++;
    return (this.#beats = this.#beats.then(() => this.#beat(report())).finally(() => this.#beating--));
  }

  async #beat(report) {
    const askedAt = performance.now();
    const answer = await this.#ask("heartbeat/", { ...report, waiting: this.waiting }, 10000).catch(() => null);
    this.#beatAt = performance.now() + (answer ? answer.next_in * 1000 : RETRY_MS);
    if (!answer) return false;
    if (this.offset === null || performance.now() - askedAt < SLOWEST_READING_MS) this.offset = Date.parse(answer.now) - Date.now();
    this.dispatchEvent(new CustomEvent("instructions", { detail: { ...answer, report } }));
    return true;
  }

  async keep(wav, time) {
    await outbox.add({ key: [pairing().household, time, crypto.randomUUID()], offset: this.offset, wav });
    await this.count();
    this.send();
  }

  async count() {
    this.waiting = pairing() ? await outbox.count(pairing().household) : 0;
    this.dispatchEvent(new Event("change"));
  }

  retryNow() {
    this.#beatAt = this.#sendAt = 0;
  }

  async send() {
    if (this.#sending || !this.waiting || performance.now() < this.#sendAt) return;
    this.#sending = true;
    try {
      for (let clip; pairing() && (clip = await this.#next()); ) {
        await this.#upload(clip);
        await outbox.remove(clip);
        this.waiting = Math.max(0, this.waiting - 1);
        this.dispatchEvent(new Event("change"));
      }
    } catch (error) {
      this.refusal = this.reachable ? error.message : "";
      this.#sendAt = performance.now() + Math.max(this.reachable ? REFUSED_MS : RETRY_MS, 1000 * (error.retryAfter ?? 0));
    } finally {
      this.#sending = false;
      await this.count();
    }
  }

  async #next() {
    const [before, { household }] = [this.#refused, pairing()];
    this.#refused = undefined;
    return (before?.[0] === household && (await outbox.newest(household, before))) || outbox.newest(household);
  }

  async #upload({ key, offset, wav }) {
    const captured_at = new Date(key[1] + (offset ?? this.offset ?? 0)).toISOString();
    try {
      await this.#ask("clips/", formData({ audio: new File([wav], "clip.wav"), client_id: key[2], captured_at }), 60000);
      this.sent++;
    } catch (error) {
      if (this.reachable) this.#refused = key;
      if (!(this.reachable && [400, 413].includes(error.status))) throw error; // It will never be taken.
    }
    this.refusal = "";
  }

  async #ask(path, body, patience) {
    const token = pairing()?.token;
    try {
      const answer = await api("POST", `listener/${path}`, body, { token, signal: AbortSignal.timeout(patience) });
      this.reachable = true;
      return answer;
    } catch (error) {
      this.reachable = error.code !== "unreachable";
      if (this.reachable && error.status === 401 && token === pairing()?.token) {
        forgetPairing();
        this.dispatchEvent(new Event("revoked"));
      }
      throw error;
    } finally {
      this.dispatchEvent(new Event("change"));
    }
  }
}
