/** Draw the map, and return a function that highlights a topic, or none for null. */
async function setUpMap(figure, topics) {
  const plot = byId("plot-map");
  const names = figure.layout.annotations.map((name) => ({ ...name }));
  const fading = document.head.appendChild(element("style", {}));
  const ruler = element("canvas", {}).getContext("2d");
  ruler.font = `11px ${getComputedStyle(document.body).fontFamily}`;
  const widths = names.map((name) => 12 + ruler.measureText(name.text.replace(/<\/?b>/g, "").replace(/&\S+?;/g, "&")).width);
  let chosen = null;

  // Names go to the chosen topic, then to the largest in view, as far as they fit without touching.
  function placeNames() {
    const { clientWidth: width, clientHeight: height } = plot;
    const [[left, right], [bottom, top]] = [plot.layout.xaxis.range, plot.layout.yaxis.range];
    const placed = [];
    for (const id of new Set([chosen ?? 0, ...topics.keys()])) {
      const centre = (width * (names[id].x - left)) / (right - left);
      const y = (height * (names[id].y - bottom)) / (top - bottom);
      if (centre < 0 || centre > width || y < 0 || y > height - 22) continue;
      const x = Math.min(Math.max(centre, widths[id] / 2), width - widths[id] / 2);
      const room = topics.length > 30 ? 44 : 22; // or the names of many small topics would hide their dots
      const touches = (other) => Math.abs(other.x - x) < (widths[id] + widths[other.id]) / 2 && Math.abs(other.y - y) < room;
      if (!placed.some(touches)) placed.push({ id, x, y, xshift: x - centre });
    }
    const annotations = placed.map(({ id, xshift }) => ({
      ...names[id],
      xshift,
      visible: true,
      opacity: chosen === null || id === chosen ? 1 : 0.6,
      bordercolor: id === chosen ? topics[id].colour : "transparent",
    }));
    return Plotly.relayout(plot, { annotations });
  }

  const touch = matchMedia("(pointer: coarse)").matches;
  const layout = { ...figure.layout, height: undefined, annotations: [], dragmode: touch ? false : "zoom" };
  if (plot.clientWidth < 450) for (const trace of figure.data) trace.marker.size *= 0.7;
  await draw(plot, { data: figure.data, layout }, ["zoom2d", "pan2d", "zoomIn2d", "resetScale2d"]);
  await placeNames();
  plot.on("plotly_relayout", (change) => "annotations" in change || placeNames());

  return (id) => {
    chosen = id;
    // A style rule fades thousands of dots at once, where a restyle would draw each of them again.
    const others = `#plot-map .scatterlayer .trace:not(.tracetopic${id}, .tracecentres)`;
    fading.textContent = id === null ? "" : `${others} { opacity: 0.22 !important; }`;
    byId("whole-map").hidden = id === null;
    placeNames();
  };
}
