// Arrow keys move between the cells of "Who can reach whom".

/** @type {Record<string, [rows: number, columns: number] | undefined>} */
const moves = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

document.addEventListener("keydown", (event) => {
  const move = moves[event.key];
  const cell = event.target instanceof Element && event.target.closest(".reach td");
  if (!move || event.altKey || event.metaKey || !(cell instanceof HTMLTableCellElement)) return;
  const row = cell.closest("table")?.rows[(cell.closest("tr")?.rowIndex ?? 0) + move[0]];
  row?.cells[cell.cellIndex + move[1]]?.querySelector("button")?.focus();
  event.preventDefault();
});

// The last cell's answer must not pass for this one's, while it loads or if it cannot.
document.addEventListener("click", ({ target }) => {
  if (target instanceof Element && target.closest(".reach td")) document.getElementById("reach-answer")?.replaceChildren();
});
