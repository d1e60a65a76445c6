import { answer } from "./answers.js";
import { on } from "./page.js";
import { stretchOf } from "./stretches.js";

// With the ends left alone, the server finds where the word fits best, and any other answer covers the whole clip.
on("input", ".stretch", (stretch) => {
  const { start, end } = stretchOf(stretch);
  const whole = start === 0 && end === Number(stretch.querySelector("input").max);
  for (const { dataset } of document.querySelectorAll("#play-stretch, #correction")) {
    Object.assign(dataset, { start, end });
    if (whole) ["start", "end"].forEach((name) => delete dataset[name]);
  }
});

on("click", "#missed", (button) => answer(button, { said: "word", word: document.getElementById("missed-word").value }));
