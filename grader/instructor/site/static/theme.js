// Light or dark: the system's choice, until the reader makes one. This runs before the first
// paint, so it is no module.
{
  const KEY = "backprop-grader:theme";
  const style = document.documentElement.style;
  const isDark = () =>
    style.colorScheme
      ? style.colorScheme === "dark"
      : matchMedia("(prefers-color-scheme: dark)").matches;
  try {
    style.colorScheme = localStorage.getItem(KEY) ?? "";
  } catch {
    // Storage is blocked, which the editor reports.
  }
  addEventListener("DOMContentLoaded", () => {
    const button = document.getElementById("theme");
    button.ariaPressed = isDark();
    button.addEventListener("click", () => {
      style.colorScheme = isDark() ? "light" : "dark";
      button.ariaPressed = isDark();
      try {
        localStorage.setItem(KEY, style.colorScheme);
      } catch {
        // It then holds for this page only.
      }
    });
  });
}
