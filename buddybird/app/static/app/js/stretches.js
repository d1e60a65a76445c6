// A stretch of a picture of sound, between two sliders. Being sliders, they work by keyboard and screen reader too.
import { on } from "./page.js";

const SHORTEST_SECONDS = 0.1;

export function stretchOf(stretch) {
  const [start, end] = [...stretch.querySelectorAll("input")].map((slider) => slider.valueAsNumber);
  return { start, end };
}

function draw(stretch) {
  const { start, end } = stretchOf(stretch);
  const duration = stretch.querySelector("input").max;
  stretch.style.setProperty("--start", start / duration);
  stretch.style.setProperty("--end", end / duration);
}

// An end stops short of its other end, and at the next stretch.
on("input", ".stretch input", (slider) => {
  const stretch = slider.closest(".stretch");
  const { start, end } = stretchOf(stretch);
  const beside = (neighbour) => (neighbour?.matches(".stretch") ? stretchOf(neighbour) : { start: Infinity, end: 0 });
  slider.value = slider.matches(".stretch-start")
    ? Math.max(beside(stretch.previousElementSibling).end, Math.min(start, end - SHORTEST_SECONDS))
    : Math.min(beside(stretch.nextElementSibling).start, Math.max(end, start + SHORTEST_SECONDS));
  draw(stretch);
});

const drawAll = () => document.querySelectorAll(".stretch").forEach(draw);
document.addEventListener("refreshed", drawAll);
drawAll();
