// What every page does.
import "./forms.js";
import "./player.js";
import { on } from "./page.js";

on("click", "[data-opens]", (button) => document.getElementById(button.dataset.opens).showModal());
on("click", "[data-closes]", (button) => button.closest("dialog").close());
on("click", "[data-reloads]", () => location.reload());

// The language and the theme belong to the device, so they are cookies.
function prefer({ name, value }) {
  document.cookie = `${name}=${value}; path=/; max-age=${400 * 24 * 3600}; samesite=lax`;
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

// A browser refuses one where it does not trust the certificate. The pages work without it.
navigator.serviceWorker?.register("/service-worker.js").catch(() => {});
