// A click on a heading sorts by that column, and another turns the order around.
for (const button of document.querySelectorAll(".sortable th button")) {
  button.addEventListener("click", () => {
    const heading = button.parentElement;
    const body = heading.closest("table").tBodies[0];
    const direction = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
    const compare = (...rows) => {
      const [a, b] = rows.map((row) => row.cells[heading.cellIndex]);
      if (!("key" in a.dataset)) return direction * a.textContent.localeCompare(b.textContent);
      const [x, y] = [a, b].map((cell) => parseFloat(cell.dataset.key));
      // Rows without a figure stay at the end in both directions.
      return isNaN(x) || isNaN(y) ? isNaN(x) - isNaN(y) : direction * (x - y);
    };
    body.append(...[...body.rows].sort(compare));
  });
}
