const translations = JSON.parse(document.getElementById("strings").textContent);

/** The server finds the strings by reading the scripts, so `text` must be a double-quoted literal. */
export function t(text, values = {}) {
  return (translations[text] ?? text).replace(/\{(\w+)\}/g, (_, name) => values[name]);
}
