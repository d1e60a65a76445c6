export const RATE = 16000; // What the server works at.
export const SILENCE_DB = -120;

export function join(blocks) {
  const joined = new Float32Array(blocks.reduce((length, block) => length + block.length, 0));
  let filled = 0;
  for (const block of blocks) {
    joined.set(block, filled);
    filled += block.length;
  }
  return joined;
}

/** The RMS, in dBFS. */
export function decibels(samples) {
  const power = samples.reduce((sum, sample) => sum + sample * sample, 0) / samples.length;
  return Math.max(SILENCE_DB, 10 * Math.log10(power || 0));
}

export const toWav = (samples, rate) => new Blob([wavBytes(samples, rate)], { type: "audio/wav" });

/** 16-bit mono. */
export function wavBytes(samples, rate = RATE) {
  const view = new DataView(new ArrayBuffer(44 + 2 * samples.length));
  const text = (at, letters) => [...letters].forEach((letter, index) => view.setUint8(at + index, letter.charCodeAt(0)));
  text(0, "RIFF");
  view.setUint32(4, view.byteLength - 8, true);
  text(8, "WAVEfmt ");
  view.setUint32(16, 16, true); // The length of the format, which is:
  view.setUint16(20, 1, true); // PCM,
  view.setUint16(22, 1, true); // one channel,
  view.setUint32(24, rate, true); // samples a second,
  view.setUint32(28, 2 * rate, true); // bytes a second,
  view.setUint16(32, 2, true); // bytes a sample,
  view.setUint16(34, 16, true); // and bits a sample.
  text(36, "data");
  view.setUint32(40, 2 * samples.length, true);
  samples.forEach((sample, index) => view.setInt16(44 + 2 * index, Math.round(32767 * Math.max(-1, Math.min(1, sample))), true));
  return new Uint8Array(view.buffer);
}
