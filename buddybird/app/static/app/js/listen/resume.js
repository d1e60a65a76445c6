// On any page of a tab that listens: goes on listening, and shows that it does.
import { element } from "../page.js";
import { t } from "../strings.js";
import { listener } from "./listener.js";

const chip = element("a", { id: "listening-here", href: "/listen/", hidden: true });
if (location.pathname !== "/listen/") document.querySelector(".masthead .brand")?.after(chip);

listener.addEventListener("change", () => {
  const well = listener.state === "listening" || listener.state === "starting";
  const text = well ? t("Listening") : t("Not hearing");
  chip.hidden = !listener.running && !listener.problem;
  chip.className = `chip ${well ? "good" : "bad"}`;
  if (chip.textContent !== text) chip.replaceChildren(element("span", { className: "dot" }), text);
});
listener.resume();
