// A button with data-said answers for the clip, the stretch and the bird that it or its ancestors name.
import { api } from "./api.js";
import { attempt, on, refresh, toast } from "./page.js";
import { stop } from "./player.js";
import { t } from "./strings.js";

// The next question takes this one's place, where a second tap would answer it unheard.
const DOUBLE_TAP_MS = 600;
let answering = false;

export function answer(button, more = {}) {
  if (answering) return;
  const { clip, said, word, bird, start, end } = { ...button.closest("[data-clip]").dataset, ...button.dataset, ...more };
  const stretch = start === undefined ? {} : { start: Number(start), end: Number(end) };
  answering = true;
  attempt(button, async () => {
    stop();
    const { id } = await api("POST", `clips/${clip}/answers/`, { said, word, bird, ...stretch });
    const undo = () => api("DELETE", `clips/${clip}/answers/${id}/`).then(refresh);
    await refresh();
    toast(said === "word" ? t("Lovely! We’ll know it better next time.") : t("Thanks. We won’t count that."), { undo });
  }).then(() => setTimeout(() => (answering = false), DOUBLE_TAP_MS));
}

on("click", "[data-said]", (button) => answer(button));
