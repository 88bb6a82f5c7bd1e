for (const figure of document.querySelectorAll("[data-slides]")) {
  const slides = JSON.parse(figure.dataset.slides);
  const input = figure.querySelector("input");
  input.oninput = () => {
    figure.querySelector("img").src = slides[input.value].picture;
    figure.querySelector("figcaption").textContent = slides[input.value].caption;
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
    pointRadius: series.joined ? 0 : 3.5,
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
