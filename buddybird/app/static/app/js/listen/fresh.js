import { refresh } from "../page.js";

/** Refreshes the page every 2 s while `isBusy()`, and else every 10 s. */
export function keepFresh(isBusy, turn = 1) {
  setTimeout(async () => {
    if (!document.hidden && (isBusy() || turn % 5 === 0)) await refresh();
    keepFresh(isBusy, turn + 1);
  }, 2000);
}
