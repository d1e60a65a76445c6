import { api } from "./api.js";
import { clearProblems, showProblems, valuesOf } from "./forms.js";
import { attempt, on } from "./page.js";

const firstIn = (names) => Object.entries(names).find(([mark]) => navigator.userAgent.includes(mark))?.[1];
const browser = firstIn({ Edg: "Edge", Samsung: "Samsung Internet", Firefox: "Firefox", FxiOS: "Firefox", Chrome: "Chrome", CriOS: "Chrome", Safari: "Safari" });
const system = firstIn({ iPhone: "iPhone", iPad: "iPad", Android: "Android", Windows: "Windows", Mac: "Mac", CrOS: "Chromebook", Linux: "Linux" });
const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;

const known = {
  device: [browser, system].filter(Boolean).join(" · "),
  time_zone: zone === "Etc/Unknown" ? "" : zone,
};
for (const [name, value] of Object.entries(known)) document.getElementsByName(name).forEach((field) => (field.value = value ?? ""));

on("done", "#forgot", () => document.querySelector("[name=code]").focus());

on("submit", "#reset", (form, event) => {
  event.preventDefault();
  const email = document.querySelector("[name=email]");
  if (!email.reportValidity()) return;
  const { code, new_password, device } = valuesOf(form);
  clearProblems(form);
  const reset = async () => {
    await api("POST", "auth/password/reset/", { email: email.value, code, new_password });
    await api("POST", "auth/login/", { email: email.value, password: new_password, device });
    location.assign("/");
  };
  attempt(form.querySelector("button"), reset, (error) => showProblems(form, error));
});
