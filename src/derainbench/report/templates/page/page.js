const details = JSON.parse(document.getElementById("details").textContent);
const cellDialog = document.getElementById("cell");
const figureDialog = document.getElementById("enlarged");

function element(name, ...children) {
  const node = document.createElement(name);
  node.append(...children);
  return node;
}

function drawHistogram(svg, values) {
  const shape = (name, attributes, text = "") => {
    const node = document.createElementNS(svg.namespaceURI, name);
    for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, value);
    node.textContent = text;
    return node;
  };
  const sorted = values.filter((text) => isFinite(text)).sort((a, b) => a - b);
  const [low, high] = [sorted[0], sorted.at(-1)];
  const counts = Array(25).fill(0);
  for (const value of sorted) counts[Math.min(24, Math.floor((25 * (value - low)) / (high - low || 1)))]++;
  const unit = 48 / Math.max(1, ...counts);
  svg.replaceChildren(
    ...counts.map((count, i) => shape("rect", { x: 16 * i, y: 49 - count * unit, width: 15, height: count * unit + 1 })),
    shape("text", { x: 0, y: 62 }, low),
    shape("text", { x: 400, y: 62, "text-anchor": "end" }, high),
  );
}

function showCell(cell) {
  cellDialog.querySelector("p").textContent = cell.table;
  cellDialog.querySelector("h2").textContent = cell.title;
  cellDialog.querySelector("dl").replaceChildren(...cell.facts.flatMap(([term, text]) => [element("dt", term), element("dd", text)]));
  cellDialog.querySelector("section").hidden = !cell.scores;
  if (cell.scores) {
    const columns = cell.scores.map((texts) => texts.split(" "));
    const rows = details.images[cell.images].map((name, i) => [name, ...columns.map((column) => column[i])]);
    rows.sort((a, b) => a[0].localeCompare(b[0], "en", { numeric: true }));
    const line = (name, texts) => element("tr", ...texts.map((text) => element(name, text)));
    cellDialog.querySelector("table").replaceChildren(
      element("thead", line("th", ["Image", ...cell.columns])),
      element("tbody", ...rows.map((row) => line("td", row))),
    );
    drawHistogram(cellDialog.querySelector("svg"), columns.flat());
  }
  cellDialog.showModal();
  cellDialog.scrollTop = 0;
}

function enlarge(button) {
  const image = button.querySelector("img");
  figureDialog.querySelector("p").textContent = button.closest("figure")?.querySelector("figcaption").textContent ?? image.alt;
  figureDialog.querySelector("div").replaceChildren(image.cloneNode());
  figureDialog.showModal();
}

function reveal(hash) {
  const target = document.getElementById(decodeURIComponent(hash.slice(1)));
  if (target instanceof HTMLDetailsElement) target.open = true;
}

document.addEventListener("click", ({ target }) => {
  const control = target.closest("[data-cell], .zoom, a[href^='#']");
  if (target instanceof HTMLDialogElement) target.close(); // its backdrop
  else if (control?.dataset.cell) showCell(details.cells[control.dataset.cell]);
  else if (control?.hash) reveal(control.hash);
  else if (control) enlarge(control);
});
reveal(location.hash);

// The range input serves the keyboard and screen readers. A pointer drags on the picture itself.
for (const slider of document.querySelectorAll(".slider")) {
  const range = slider.querySelector("input");
  const update = () => slider.style.setProperty("--split", `${range.value}%`);
  range.oninput = update;
  slider.onpointerdown = slider.onpointermove = (event) => {
    if (!event.buttons) return;
    slider.setPointerCapture(event.pointerId);
    const box = slider.getBoundingClientRect();
    range.value = (100 * (event.clientX - box.left)) / box.width;
    update();
  };
}
