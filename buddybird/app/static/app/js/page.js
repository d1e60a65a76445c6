import { t } from "./strings.js";

export const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

/** Listens on the document, so that it also hears elements that `refresh` brings later. */
export function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const target = event.target.closest?.(selector);
    if (target) handle(target, event);
  });
}

export function toast(text, { undo } = {}) {
  const shown = element("div", { className: "toast", textContent: text });
  if (undo) {
    const button = element("button", { textContent: t("Undo") });
    button.onclick = () => attempt(button, () => undo().then(() => shown.remove()));
    shown.append(button);
  }
  document.getElementById("toasts")?.replaceChildren(shown);
  const expire = () => (shown.matches(":hover, :focus-within") ? setTimeout(expire, 2000) : shown.remove());
  setTimeout(expire, undo ? 12000 : 6000);
}

/** Runs `action` once at a time for a control. It is not disabled, which would drop the keyboard's focus. */
export async function attempt(control, action, report = (error) => toast(error.message)) {
  if (control.getAttribute("aria-busy")) return;
  control.setAttribute("aria-busy", "true");
  try {
    await action();
  } catch (error) {
    if (error.status === 401 && error.code !== "wrong_credentials") location.reload(); // To the login page.
    else report(error);
  } finally {
    control.removeAttribute("aria-busy");
  }
}

export function confirmed(question) {
  const dialog = document.getElementById("confirm");
  dialog.querySelector("p").textContent = question;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "yes")));
}

// What the server last sent for an element, before scripts and the user touched it.
const sent = new WeakMap();
const remember = (root) => root.querySelectorAll("[data-region], [data-region] > *").forEach((node) => sent.set(node, node.outerHTML));
remember(document);

/** Keeps each child that has not changed, and so its focus, its sound and whatever is typed into it. */
function update(region, fresh) {
  const unchanged = new Map([...region.children].map((child) => [sent.get(child), child]));
  const wanted = [...fresh.children].map((child) => {
    const kept = unchanged.get(sent.get(child));
    unchanged.delete(sent.get(child));
    if (!kept && child.id && !document.getElementById(child.id)) child.classList.add("arrived");
    return kept ?? child;
  });
  const focused = region.contains(document.activeElement) && document.activeElement;
  for (const child of [...region.children]) if (!wanted.includes(child)) child.remove();
  wanted.forEach((child, place) => region.children[place] === child || region.insertBefore(child, region.children[place] ?? null));
  region.hidden = fresh.hidden;
  if (focused && !focused.isConnected) {
    const heir = (focused.id && document.getElementById(focused.id)) || (region.hidden ? document.getElementById("main") : region);
    if (heir === region) region.tabIndex = -1;
    heir.focus({ preventScroll: true });
  }
}

let refreshes = 0;

/** Fetches this page again, and updates each `[data-region]`. With no answer, it stays as it is. */
export async function refresh() {
  const turn = ++refreshes;
  const response = await fetch(location.href).catch(() => null);
  if (response?.redirected) return location.reload();
  if (response?.status === 404) return location.replace(document.querySelector("a.up")?.href ?? "/"); // It was deleted.
  const text = response?.ok && (await response.text().catch(() => null));
  if (!text || turn !== refreshes) return;
  const fresh = new DOMParser().parseFromString(text, "text/html");
  remember(fresh);
  for (const region of document.querySelectorAll("[data-region]")) {
    const counterpart = fresh.getElementById(region.id);
    if (counterpart) update(region, counterpart);
  }
  document.dispatchEvent(new Event("refreshed"));
}
