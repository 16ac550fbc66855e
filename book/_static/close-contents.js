// On a narrow screen the page's contents are a drawer, which would hide the section chosen.
document.addEventListener("click", (event) => {
  event.target.closest("a[href^='#']")?.closest("dialog")?.close();
});
