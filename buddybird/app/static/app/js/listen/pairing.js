// Which listener this browser is. Its token can only upload, so a phone left by the cage gives nothing away.
import { api } from "../api.js";
import { t } from "../strings.js";

export const pairing = () => JSON.parse(localStorage.getItem("pairing"));
export const forgetPairing = () => localStorage.removeItem("pairing");

/** `household` is the one that is signed in, if any. A stranger's link must not make her microphone theirs. */
export async function pairByCode(code, household) {
  const paired = await api("POST", "listener/pair/", { code });
  if (household && paired.household !== household) throw new Error(t("That link belongs to another household."));
  localStorage.setItem("pairing", JSON.stringify(paired));
}

/** For someone who is signed in. With no network, a pairing that we hold is taken to be good. */
export async function pairThisDevice(household) {
  if (pairing()?.household === household) {
    const known = await api("GET", `listeners/${pairing().id}/`).catch(({ status }) => status !== 404 && {});
    if (known && known.state !== "unpaired") return;
  }
  const name = matchMedia("(pointer: coarse)").matches ? t("Phone") : t("Computer");
  await pairByCode((await api("POST", "listeners/", { name })).pairing.code, household);
}
