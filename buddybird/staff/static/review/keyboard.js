// The admin's theme opens its sidebar, menus and filters from elements that only a mouse can reach.
document.addEventListener("DOMContentLoaded", () => {
  for (const element of document.querySelectorAll("[x-on\\:click]")) {
    const isBackdrop = !element.textContent.trim();
    if (isBackdrop || element.matches("a[href], button, input, tr") || element.querySelector("a, button, input")) continue;
    element.tabIndex = 0;
    element.setAttribute("role", "button");
    element.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      element.click();
      // The filters come after every row of a list, which is too far to tab.
      if (element.getAttribute("x-on:click").includes("filterOpen")) {
        setTimeout(() => document.querySelector("#changelist-filter a[href]")?.focus(), 100);
      }
    });
  }
});
