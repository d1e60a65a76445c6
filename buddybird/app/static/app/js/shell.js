// What every page does.
import "./forms.js";
import "./player.js";
import { api } from "./api.js";
import { on } from "./page.js";

on("click", "[data-opens]", (button) => document.getElementById(button.dataset.opens).showModal());
on("click", "[data-closes]", (button) => button.closest("dialog").close());
on("click", "[data-reloads]", () => location.reload());

// The pages that are kept for going offline hold the household's names.
on("done", "[data-leaves]", () => window.caches?.delete("pages"));

// The language and the theme belong to the device, so they are cookies.
async function prefer({ name, value, dataset }) {
  document.cookie = `${name}=${value}; path=/; max-age=${400 * 24 * 3600}; samesite=lax`;
  if ("notifies" in dataset) await api("PATCH", "account/notifications/", { language: value }).catch(() => {});
  location.reload();
}
on("click", "button[data-preference]", prefer);
on("change", "input[data-preference]", prefer);

function showConnection() {
  document.getElementById("offline")?.toggleAttribute("hidden", navigator.onLine);
}
addEventListener("online", showConnection);
addEventListener("offline", showConnection);
showConnection();

// Listening goes on as she moves between pages.
if (sessionStorage.getItem("listening")) import("./listen/resume.js");

// A browser refuses one where it does not trust the certificate. The pages work without it.
navigator.serviceWorker?.register("/service-worker.js").catch(() => {});
