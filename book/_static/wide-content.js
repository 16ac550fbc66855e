// Keeps wide content readable. A table in the text becomes a list of rows. A formula or
// a cell's table says that it scrolls, and the table keeps its index in view.
document.addEventListener("DOMContentLoaded", () => {
  const BLOCKS = "div.math, .text_html:has(> table, > div > table.dataframe)";
  const TEXT_TABLES = ".pst-scrollable-table-container:has(thead)";

  function watchTextTable(box) {
    const headings = box.querySelectorAll("thead th");
    const cells = box.querySelectorAll("tbody td:not(:first-child)");
    for (const cell of cells) {
      const label = document.createElement("span");
      label.className = "row-label";
      label.innerHTML = headings[cell.cellIndex].firstElementChild?.innerHTML ?? "";
      if (cell.textContent.trim()) cell.prepend(label);
    }
    watch(box, () => {
      box.classList.remove("as-list");
      const isWide = box.scrollWidth > box.clientWidth + 1;
      const hasCramped = [...box.querySelectorAll("td > p")].some(isCramped);
      box.classList.toggle("as-list", isWide || hasCramped);
    });
  }

  // Whole sentences in a narrow column come out at a word or two a line.
  function isCramped(paragraph) {
    // A formula can fill a line by itself, so its words are no guide.
    if (paragraph.querySelector(".math")) return false;
    const lineHeight = parseFloat(getComputedStyle(paragraph).lineHeight);
    const lines = Math.round(paragraph.offsetHeight / lineHeight);
    const words = paragraph.textContent.split(" ").length;
    return lines >= 5 && words < 2.5 * lines;
  }

  function pinIndex(box) {
    const cells = [...box.querySelectorAll("table.dataframe th")];
    cells.forEach((cell) => cell.classList.remove("pinned"));
    const width = box.querySelector("table.dataframe td")?.offsetLeft;
    // A wider index would cover the numbers.
    if (!(width < 0.6 * box.clientWidth)) return;
    for (const cell of cells.filter((each) => each.offsetLeft < width)) {
      cell.style.left = `${cell.offsetLeft}px`;
      cell.classList.add("pinned");
    }
  }

  function watchBlock(box) {
    const hint = document.createElement("div");
    hint.className = "scroll-hint";
    hint.textContent = "scroll for more →";
    hint.hidden = true;
    box.before(hint);
    watch(box, () => {
      hint.hidden = box.scrollWidth <= box.clientWidth + 1;
      box.tabIndex = hint.hidden ? -1 : 0;
      if (!hint.hidden) pinIndex(box);
    });
  }

  // A formula is a box, and a line may break between a box and the comma after it.
  function keepPunctuation(formula) {
    const after = formula.nextSibling;
    if (after?.nodeType !== Node.TEXT_NODE || !/^[,.:;?)]/.test(after.data)) return;
    const unbroken = document.createElement("span");
    unbroken.className = "unbroken";
    after.splitText(1);
    formula.before(unbroken);
    unbroken.append(formula, after);
  }

  function watchInline(formula) {
    keepPunctuation(formula);
    watch(formula, () => {
      const width = formula.querySelector("mjx-math")?.offsetWidth;
      formula.classList.toggle("too-wide", width > formula.clientWidth + 2);
    });
  }

  // Sizes change when MathJax typesets, a solution unfolds or the window turns.
  function watch(element, update) {
    const later = () => requestAnimationFrame(update);
    new ResizeObserver(later).observe(element);
    new MutationObserver(later).observe(element, { childList: true, subtree: true });
  }

  const article = document.querySelector("article.bd-article");
  article?.querySelectorAll(BLOCKS).forEach(watchBlock);
  article?.querySelectorAll(TEXT_TABLES).forEach(watchTextTable);
  article?.querySelectorAll("span.math").forEach(watchInline);
});
