import { join } from "./samples.js";

const ZERO_CROSSINGS = 16;
const PHASES = 128;

/** A windowed sinc. Firefox connects a microphone only to an AudioContext at the device's own rate. */
export class Resampler {
  constructor(from, to) {
    this.step = from / to;
    const cutoff = 0.92 * Math.min(1, to / from);
    const reach = Math.ceil(ZERO_CROSSINGS / cutoff);
    const weight = (distance) => {
      const angle = Math.PI * cutoff * distance;
      return cutoff * (angle ? Math.sin(angle) / angle : 1) * Math.cos((Math.PI * distance) / (2 * reach)) ** 2;
    };
    this.kernels = Array.from({ length: PHASES }, (_, phase) =>
      Float32Array.from({ length: 2 * reach }, (_, tap) => weight(tap - reach + 1 - phase / PHASES)),
    );
    this.held = new Float32Array(reach - 1);
    this.position = 0;
  }

  push(samples) {
    const input = join([this.held, samples]);
    const taps = this.kernels[0].length;
    const output = [];
    for (; Math.floor(this.position) + taps <= input.length; this.position += this.step) {
      const first = Math.floor(this.position);
      const kernel = this.kernels[Math.floor((this.position - first) * PHASES)];
      let sum = 0;
      for (let tap = 0; tap < taps; tap++) sum += kernel[tap] * input[first + tap];
      output.push(sum);
    }
    this.held = input.slice(Math.floor(this.position));
    this.position %= 1;
    return Float32Array.from(output);
  }
}
