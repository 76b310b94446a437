function setUpFilter(topics, buttons) {
  const described = topics.map((topic, id) => fold([id, topic.name, ...topic.words].join(" ")));
  byId("topic-filter").oninput = ({ target }) => {
    const patterns = patternsOf(target.value);
    buttons.forEach(
      (button, id) => (button.hidden = !patterns.every((pattern) => pattern.test(described[id]))),
    );
    byId("no-topics").hidden = buttons.some((button) => !button.hidden);
  };
}

/** Fit the trend panels on a phone. A caption's `name` is its short form. */
function narrow(layout) {
  for (const caption of layout.annotations) caption.text = caption.name ?? caption.text;
  for (const axis of Object.values(layout)) if (axis.type === "date") axis.nticks = 3;
}

run(async () => {
  const content = await unpack("content");
  const { topics, figures } = content;
  const list = byId("topic-list");
  const buttons = [...list.children];
  const search = setUpSearch(content);

  function show(id) {
    showTopic(content, id, search);
    buttons.forEach((button, other) => button.setAttribute("aria-current", other === id));
    const [row, frame] = [buttons[id].getBoundingClientRect(), list.getBoundingClientRect()];
    if (row.top < frame.top || row.bottom > frame.bottom)
      list.scrollTop += row.top - frame.top - frame.height / 2;
  }

  show(0);
  setUpFilter(topics, buttons);
  if (content.groups) setUpGroups(content, search);
  const highlight = await setUpMap(figures.map, topics);

  function choose(id, reveal = true) {
    show(id);
    highlight(id);
    const { top } = byId("detail").getBoundingClientRect();
    if (reveal && (top < 0 || top > innerHeight - 160)) byId("detail").scrollIntoView();
  }

  byId("whole-map").onclick = () => highlight(null);
  document.addEventListener("click", ({ target }) => {
    const button = target.closest("[data-topic]");
    if (button) choose(+button.dataset.topic);
  });
  for (const [name, figure] of Object.entries(figures)) {
    const plot = byId(`plot-${name}`);
    if (name !== "map") {
      await new Promise((resume) => setTimeout(resume)); // let the browser paint and answer between figures
      if (name === "time" && plot.clientWidth < 640) narrow(figure.layout);
      await draw(plot, figure);
    }
    // A tap is also how a finger reads a hover, so it must not carry the page away.
    const reveal = name !== "map" && !TOUCH;
    plot.on(
      "plotly_click",
      ({ points }) => points[0].customdata >= 0 && choose(points[0].customdata, reveal),
    );
  }
});
