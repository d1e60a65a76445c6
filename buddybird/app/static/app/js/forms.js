// Forms and buttons that name a request, as in data-api="POST birds/", and need no script of their own.
import { api } from "./api.js";
import { attempt, confirmed, element, on, refresh, toast } from "./page.js";

export function valuesOf(form) {
  const values = {};
  for (const field of form.elements) {
    const { name, type, value, checked, dataset } = field;
    if (!name || field.matches(":disabled, button, [type=file]") || (type === "radio" && !checked)) continue;
    if ("list" in dataset) values[name] = [...(values[name] ?? []), ...(checked ? [value] : [])];
    else if (type === "checkbox") values[name] = checked;
    else if (value !== "" || !("optional" in dataset)) values[name] = ["number", "range"].includes(type) ? Number(value) : value;
  }
  return values;
}

export function clearProblems(form) {
  form.querySelectorAll("[data-problem]").forEach((problem) => problem.remove());
  form.querySelectorAll("[aria-invalid]").forEach((field) => field.removeAttribute("aria-invalid"));
}

function problem(tag, className, textContent) {
  const shown = element(tag, { className, textContent });
  shown.setAttribute("role", "alert");
  shown.dataset.problem = "";
  return shown;
}

/** Inside its field's label, so that a screen reader reads it with the field. Any other goes above the button. */
export function showProblems(form, error) {
  const faults = Object.entries(error.fields ?? {}).map(([name, problems]) => [form.elements[name], problems]);
  if (!faults.length || !faults.every(([field]) => field?.closest?.(".field"))) {
    const notice = problem("p", "notice bad", error.message);
    const button = form.querySelector(":scope > button, :scope > .row:last-child");
    if (button && !form.matches(".inline-form")) button.before(notice);
    else form.append(notice);
    return;
  }
  for (const [field, problems] of faults) {
    field.setAttribute("aria-invalid", "true");
    field.closest(".field").append(problem("small", "problem", problems.map(({ message }) => message).join(" ")));
  }
  faults[0][0].focus();
}

async function send(source, body) {
  const { api: request, confirm, done, then } = source.dataset;
  if (confirm && !(await confirmed(confirm))) return;
  const answer = await api(...request.split(" "), body);
  source.dispatchEvent(new CustomEvent("done", { bubbles: true, detail: answer }));
  if (then === "reload") return location.reload();
  if (then) return location.assign(then.replace("{id}", answer?.id));
  source.closest("dialog")?.close();
  if (source.matches("form[data-resets]")) source.reset();
  if (done) toast(done);
  await refresh();
}

function submit(form) {
  clearProblems(form);
  attempt(form.querySelector("button:not([type])") ?? form, () => send(form, valuesOf(form)), (error) => showProblems(form, error));
}

on("submit", "form[data-api]", (form, event) => {
  event.preventDefault();
  submit(form);
});

// One after another, so that two quick taps on a switch end as the second left it. A refused one springs back.
let saving = Promise.resolve();
on("change", "form[data-auto]", (form, { target }) => {
  const values = valuesOf(form);
  const { checked } = target;
  saving = saving.then(() =>
    attempt(form, () => send(form, values), (error) => {
      if (target.type === "checkbox") target.checked = !checked;
      else form.reset();
      toast(error.message);
    }),
  );
});

on("click", "button[data-api]", (button) => attempt(button, () => send(button, JSON.parse(button.dataset.body ?? "null") ?? undefined)));
