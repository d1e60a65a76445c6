/* global AudioWorkletProcessor, registerProcessor */
const BLOCK = 2048;

/** Passes the microphone's samples to the page. They wait in its queue while it is busy, so none is lost. */
class Forwarder extends AudioWorkletProcessor {
  block = new Float32Array(BLOCK);
  filled = 0;

  process([[samples = []]]) {
    for (const sample of samples) {
      this.block[this.filled++] = sample;
      if (this.filled === BLOCK) {
        this.port.postMessage(this.block);
        this.filled = 0;
      }
    }
    return true;
  }
}

registerProcessor("forwarder", Forwarder);
