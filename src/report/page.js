for (const figure of document.querySelectorAll("[data-slides]")) {
  const slides = JSON.parse(figure.dataset.slides);
  const input = figure.querySelector("input");
  const image = figure.querySelector("img");
  const drawing = figure.querySelector("svg");
  const polygon = ({ colour, tenths }) => {
    const shape = document.createElementNS(drawing.namespaceURI, "polygon");
    shape.setAttribute("points", tenths);
    shape.setAttribute("stroke", colour);
    return shape;
  };
  image.onload = () => {
    const side = image.getAttribute("width");
    drawing.setAttribute("viewBox", `-5 -5 ${10 * (side ?? image.naturalWidth)} ${10 * (side ?? image.naturalHeight)}`);
  };
  input.oninput = () => {
    const slide = slides[input.value];
    image.src = slide.picture;
    drawing.replaceChildren(...slide.outlines.map(polygon));
    figure.querySelector("figcaption").textContent = slide.caption;
  };
  input.oninput();
}

for (const canvas of document.querySelectorAll("[data-chart]")) {
  const chart = JSON.parse(canvas.dataset.chart);
  const axis = (text) => ({ title: { display: true, text } });
  const drawn = chart.series.filter((series) => series.points.length > 0);
  const datasets = drawn.map((series, index) => ({
    label: series.name,
    data: series.points.map(([x, y]) => ({ x, y })),
    borderColor: series.colour,
    backgroundColor: series.colour,
    borderWidth: series.joined ? 2 : 0,
    showLine: series.joined,
    pointRadius: series.joined && series.points.length > 16 ? 0 : 3.5,
    pointHitRadius: 6,
    order: -index,
  }));
  new Chart(canvas, {
    type: "scatter",
    data: { datasets },
    options: {
      animation: false,
      maintainAspectRatio: false,
      plugins: { legend: { display: datasets.length > 1, reverse: true } },
      scales: { x: axis(chart.x), y: axis(chart.y) },
    },
  });
}
