import { api } from "./api.js";
import { attempt, on, toast } from "./page.js";
import { t } from "./strings.js";

on("done", "#invite", (_, { detail: { email, code } }) => {
  const link = `${location.origin}/join/?code=${code}`;
  const textContent = t("Invited. You can also pass this link to {email} yourself: {link}", { email, link });
  Object.assign(document.getElementById("invited"), { textContent, hidden: false });
});

const pushSwitch = document.getElementById("push");
const explain = (text) => (document.getElementById("push-status").textContent = text);

async function subscriptionHere(pushManager) {
  const subscription = await pushManager.getSubscription();
  const { results } = await api("GET", "account/push/");
  return { subscription, row: results.find(({ endpoint }) => endpoint === subscription?.endpoint) };
}

async function turnOn(pushManager) {
  if ((await Notification.requestPermission()) !== "granted") throw new Error(t("Allow notifications for this site in the browser’s settings."));
  await (await pushManager.getSubscription())?.unsubscribe(); // It may be for another server's key.
  const subscription = await pushManager.subscribe({ userVisibleOnly: true, applicationServerKey: pushSwitch.dataset.key }).catch(() => {
    throw new Error(t("This browser could not reach its notification service."));
  });
  await api("POST", "account/push/", subscription.toJSON());
}

async function turnOff(pushManager) {
  const { subscription, row } = await subscriptionHere(pushManager);
  if (row) await api("DELETE", `account/push/${row.id}/`);
  await subscription?.unsubscribe();
}

async function offerPush() {
  // A worker is refused where the certificate is not trusted.
  const registered = window.PushManager && (await navigator.serviceWorker.register("/service-worker.js").catch(() => null));
  if (!registered) return explain(t("Not in this browser. On an iPhone, first add BuddyBird to the Home Screen."));
  const { pushManager } = await navigator.serviceWorker.ready;
  pushSwitch.checked = Boolean((await subscriptionHere(pushManager)).row);
  pushSwitch.disabled = false;
  pushSwitch.addEventListener("click", (event) => pushSwitch.hasAttribute("aria-busy") && event.preventDefault());
  pushSwitch.onchange = () => {
    const wanted = pushSwitch.checked;
    const refused = (error) => {
      pushSwitch.checked = !wanted;
      toast(error.message);
    };
    attempt(pushSwitch, () => (wanted ? turnOn : turnOff)(pushManager).then(() => toast(t("Saved."))), refused);
  };
}

offerPush().catch((error) => explain(error.message));
