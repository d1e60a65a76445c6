import { api } from "../api.js";
import { clearProblems, showProblems, valuesOf } from "../forms.js";
import { attempt, on, refresh } from "../page.js";
import { keepFresh } from "./fresh.js";
import { listener } from "./listener.js";
import { pairThisDevice } from "./pairing.js";
import "./resume.js";

async function practise(form) {
  const begin = () => api("POST", "practice/sessions/", valuesOf(form));
  await begin().catch(async (error) => {
    if (error.code !== "no_listener" || valuesOf(form).listener) throw error;
    await listener.start(() => pairThisDevice(form.dataset.household));
    await begin();
  });
  if (listener.running) await listener.beat();
  await refresh();
  scrollTo({ top: 0 });
}

on("submit", "#practise", (form, event) => {
  event.preventDefault();
  clearProblems(form);
  attempt(form.querySelector("button.primary"), () => practise(form), (error) => showProblems(form, error));
});
on("done", "#session", () => listener.running && listener.beat());

keepFresh(() => !document.getElementById("session").hidden);
