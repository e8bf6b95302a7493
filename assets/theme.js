// Light or dark: the system's choice until the user makes one.
window.thetalab = window.thetalab || {};

(function (thetalab) {
  const page = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  page.dataset.theme = localStorage.getItem("thetalab.theme") ?? system;

  function onClick() {
    page.dataset.theme = page.dataset.theme === "dark" ? "light" : "dark";
    localStorage.setItem("thetalab.theme", page.dataset.theme);
  }

  thetalab.ThemeButton = (attributes) => React.createElement("button", { ...attributes, onClick });
})(window.thetalab);
