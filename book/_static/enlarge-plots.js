// A tap, or Enter, opens a plot at a legible size. Another tap, or Escape, closes it.
document.addEventListener("DOMContentLoaded", () => {
  function enlarge(plot) {
    const dialog = document.createElement("dialog");
    dialog.className = "enlarged-plot";
    const close = document.createElement("button");
    close.textContent = "Close";
    const image = new Image();
    Object.assign(image, { src: plot.src, alt: plot.alt });
    dialog.append(close, image);
    dialog.addEventListener("click", () => dialog.close());
    dialog.addEventListener("close", () => dialog.remove());
    document.body.append(dialog);
    dialog.showModal();
  }

  // A touch screen has no pointer to show that a plot enlarges.
  for (const caption of document.querySelectorAll("article figure:has(img) > figcaption")) {
    const hint = document.createElement("div");
    hint.className = "enlarge-hint";
    hint.textContent = "tap the plot to enlarge it";
    caption.before(hint);
  }

  for (const plot of document.querySelectorAll("article :is(figure, .werm-slider) > img")) {
    plot.tabIndex = 0;
    plot.title = "Enlarge";
    plot.addEventListener("click", () => enlarge(plot));
    plot.addEventListener("keydown", (event) => {
      if (event.key !== "Enter") return;
      // Or the same key would press Close.
      event.preventDefault();
      enlarge(plot);
    });
  }
});
