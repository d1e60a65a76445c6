// Plays practice, each cue at its time or not at all: the server silences those times in what listeners send.
import { API } from "../api.js";
import { pairing } from "./pairing.js";

const LATEST_MS = 300;

export class CuePlayer {
  played = new Set(); // Until the server has counted them.
  #cues = new Map();

  /** `cues` are all that are still to come, and `offset` turns our clock into the server's. */
  follow(cues, offset, context) {
    for (const [id, cue] of this.#cues) {
      if (cues.some((each) => each.id === id) && cue.context === context) continue;
      if (cue.at > Date.now() + LATEST_MS) cue.source?.stop();
      else if (cue.at > Date.now() - LATEST_MS) continue; // It has left the list because it is beginning.
      this.#cues.delete(id);
    }
    for (const { id, starts_at } of cues) {
      if (this.#cues.has(id) || context?.state !== "running") continue;
      this.#cues.set(id, { at: Date.parse(starts_at) - offset, context });
      this.#schedule(id, this.#cues.get(id)).catch(() => this.#cues.delete(id)); // The next heartbeat tries again.
    }
  }

  async #schedule(id, cue) {
    const { context } = cue;
    const response = await fetch(`${API}listener/cues/${id}/audio/`, { headers: { Authorization: `Bearer ${pairing().token}` } });
    const buffer = await context.decodeAudioData(await response.arrayBuffer());
    const wait = cue.at - Date.now();
    if (this.#cues.get(id) !== cue || wait < -LATEST_MS) return;
    cue.source = new AudioBufferSourceNode(context, { buffer });
    cue.source.onended = () => Date.now() > cue.at && this.played.add(id);
    cue.source.connect(context.destination);
    cue.source.start(context.currentTime + Math.max(0, wait / 1000 - (context.outputLatency ?? 0)));
  }
}
