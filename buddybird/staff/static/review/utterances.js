// Which utterance of a card is shown, and whether the keys label it or the whole clip.

const buttonsOf = (card) => [...(card?.querySelectorAll("[data-choose]") ?? [])];
const isPressed = (button) => button.getAttribute("aria-pressed") === "true";

// The chosen utterance's button, or nothing for the whole clip.
export function chosen(card) {
  return buttonsOf(card).find((button) => isPressed(button) && button.dataset.choose);
}

// After the last utterance comes the whole clip.
export function following(card, step) {
  const buttons = buttonsOf(card);
  return buttons.at((buttons.findIndex(isPressed) + step) % buttons.length);
}

// With "" for the whole clip, the best utterance is shown.
export function choose(card, number) {
  const buttons = buttonsOf(card);
  const button = buttons.find((each) => each.dataset.choose === number) ?? buttons[0];
  if (!button) return;
  const { shows, word, name } = button.dataset;
  for (const each of buttons) each.setAttribute("aria-pressed", each === button);
  for (const part of card.querySelectorAll("[data-utterance]")) part.hidden = part.dataset.utterance !== shows;
  for (const key of card.querySelectorAll("[data-likeliest]")) key.dataset.word = word;
  for (const key of card.querySelectorAll(".review-words button")) {
    key.classList.toggle("review-likely", key.dataset.word === word);
  }
  card.querySelector("[data-likeliest] q")?.replaceChildren(word);
  card.querySelector("[data-scope]")?.replaceChildren(name);
}
