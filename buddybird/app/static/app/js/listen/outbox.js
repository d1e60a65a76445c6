// Clips that the server has not yet taken. Each has `key` ([household, time, id]), `offset` and `wav`.
const RESCUED = "rescued-clip ";

const settled = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = request.oncomplete = () => resolve(request.result);
    request.onerror = request.onabort = () => reject(request.error);
  });

let database;

async function inStore(mode, ask) {
  database ??= settled(Object.assign(indexedDB.open("outbox"), { onupgradeneeded: ({ target }) => target.result.createObjectStore("clips", { keyPath: "key" }) }));
  try {
    const transaction = (await database).transaction("clips", mode);
    const request = ask(transaction.objectStore("clips"));
    await settled(transaction);
    return request.result;
  } catch (error) {
    database = null; // Safari closes it under a page that has been in the background.
    throw error;
  }
}

// Not in the database: on their way there, or refused for lack of room. They can be sent all the same.
const unsaved = new Set();
const MOST_UNSAVED = 200;

export const outbox = {
  full: false,

  async add(clip) {
    if (unsaved.size < MOST_UNSAVED) unsaved.add(clip);
    this.full = await inStore("readwrite", (clips) => clips.put(clip)).then(() => false, () => true);
    if (!this.full) unsaved.delete(clip);
    return !this.full;
  },

  /** The newest goes first, so that what the bird says now does not wait behind a day offline. */
  async newest(household, before = [household, Infinity]) {
    const inMemory = this.full && [...unsaved].findLast(({ key }) => key[0] === household && key[1] < before[1]);
    const range = IDBKeyRange.bound([household], before, false, true);
    return inMemory || (await inStore("readonly", (clips) => clips.openCursor(range, "prev")))?.value;
  },

  async remove(clip) {
    unsaved.delete(clip);
    await inStore("readwrite", (clips) => clips.delete(clip.key));
  },

  async count(household) {
    const range = IDBKeyRange.bound([household], [household, Infinity]);
    return (await inStore("readonly", (clips) => clips.count(range)).catch(() => 0)) + (this.full ? unsaved.size : 0);
  },

  /** As the page closes, only a synchronous write is sure to finish. */
  rescue() {
    for (const { key, offset, wav } of unsaved) {
      const text = btoa(Array.from(wav, (byte) => String.fromCharCode(byte)).join(""));
      localStorage.setItem(RESCUED + key[2], JSON.stringify({ key, offset, text }));
    }
  },

  async takeInRescued() {
    for (const [name, stored] of Object.entries(localStorage).filter(([name]) => name.startsWith(RESCUED))) {
      const { key, offset, text } = JSON.parse(stored);
      if (await this.add({ key, offset, wav: Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0)) })) localStorage.removeItem(name);
    }
  },
};
