import "./answers.js";
import { on } from "./page.js";
import { play, stop } from "./player.js";
import { t } from "./strings.js";

on("click", "#play-best", async (button) => {
  if (button.getAttribute("aria-pressed") === "true") return stop();
  button.setAttribute("aria-pressed", "true");
  for (const moment of document.querySelectorAll("#best [data-play]")) {
    moment.scrollIntoView({ behavior: "smooth", block: "nearest", inline: "center" });
    if (!(await play(moment))) break;
  }
  button.setAttribute("aria-pressed", "false");
});

on("click", "#choose-day", (input) => input.showPicker?.());
on("change", "#choose-day", (input) => {
  if (!input.value || !input.checkValidity()) return;
  const address = new URL(location);
  address.searchParams.set("day", input.value);
  location.assign(address);
});

let newest = document.querySelector("#feed .moment")?.id;
document.addEventListener("refreshed", () => {
  const first = document.querySelector("#feed .moment");
  if (first?.matches(".arrived") && first.id !== newest) {
    document.getElementById("announcer").textContent = t("Just heard: {word}", { word: first.querySelector("strong").textContent });
  }
  newest = first?.id;
});
