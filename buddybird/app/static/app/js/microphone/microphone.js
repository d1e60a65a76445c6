import { t } from "../strings.js";
import { Resampler } from "./resampler.js";
import { RATE } from "./samples.js";

// Each of these takes a bird for noise.
const UNPROCESSED = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };

export class MicrophoneError extends Error {}

function explained({ name }) {
  if (name === "NotAllowedError") return t("The microphone is blocked. Allow it in the browser's settings for this site, and try again.");
  if (name === "NotFoundError") return t("No microphone was found. Plug one in, and try again.");
  return t("The microphone would not start. Close any other app that uses it, and try again.");
}

export class Microphone {
  /** Call it in a tap. `onSound` is given mono Float32Arrays of about 45 ms at `rate`, until `close`. */
  static async open({ onSound, rate = RATE }) {
    if (!navigator.mediaDevices) {
      throw new MicrophoneError(t("A browser gives its microphone only to an address that begins with https://, or to localhost."));
    }
    const microphone = new Microphone();
    try {
      await microphone.#connect(onSound, rate);
      return microphone;
    } catch (cause) {
      microphone.close();
      throw new MicrophoneError(explained(cause), { cause });
    }
  }

  async #connect(onSound, rate) {
    this.stream = await navigator.mediaDevices.getUserMedia({ audio: UNPROCESSED });
    // Only now: an iPhone changes its rate as the microphone opens, and a page that records needs no tap to start one.
    this.context = new AudioContext();
    await this.context.audioWorklet.addModule(new URL("worklet.js", import.meta.url));
    const resampler = new Resampler(this.context.sampleRate, rate);
    this.forwarder = new AudioWorkletNode(this.context, "forwarder", { channelCount: 1, channelCountMode: "explicit" });
    this.forwarder.port.onmessage = ({ data }) => onSound(resampler.push(data));
    this.source = this.context.createMediaStreamSource(this.stream);
    this.source.connect(this.forwarder).connect(this.context.destination); // It gives no sound. Safari runs only what leads there.
    this.wake();
  }

  /** Safari starts suspended, and suspends again for a call or a locked screen. Not awaited: it may need a tap. */
  wake() {
    if (this.context.state !== "running") this.context.resume().catch(() => {});
  }

  close() {
    if (this.forwarder) this.forwarder.port.onmessage = null;
    this.stream?.getTracks().forEach((track) => track.stop());
    this.context?.close().catch(() => {});
  }
}
