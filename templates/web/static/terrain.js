// Shows a cell's counts as it is pointed at, or reached with the arrow keys.
// Without this script they are in each cell's tooltip, and in the table below the maps.

const readout = document.querySelector(".readout");
const maps = [...document.querySelectorAll(".map")];
const steps = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };

function cellAt(map, row, column) {
  const cell = map.rows[row]?.cells[column];
  return cell?.title ? cell : null;
}

function point(cell) {
  if (!cell.title) return;
  readout.textContent = cell.title;
  for (const old of document.querySelectorAll(".pointed")) old.classList.remove("pointed");
  for (const map of maps) {
    cellAt(map, cell.parentElement.rowIndex, cell.cellIndex).classList.add("pointed");
  }
}

for (const map of maps) {
  const current = () => map.querySelector(".pointed") ?? cellAt(map, 0, 1);
  map.tabIndex = 0;
  map.addEventListener("pointerover", (event) => point(event.target));
  map.addEventListener("focus", () => point(current()));
  map.addEventListener("keydown", (event) => {
    if (!(event.key in steps) || event.altKey || event.metaKey) return;
    event.preventDefault();
    const [down, across] = steps[event.key];
    const from = current();
    point(cellAt(map, from.parentElement.rowIndex + down, from.cellIndex + across) ?? from);
  });
}

if (readout) readout.textContent = "Point at a cell for its counts, or tab to a map and use the arrow keys.";
