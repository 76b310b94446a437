// The search: its controls write to the address, and its results follow from that.

const PAGE = 20;
const CONTROLS = {
  q: "query",
  in: "query-topic",
  sub: "query-subtopic",
  group: "query-group",
  order: "query-order",
};

/** The matching documents. Where a topic is asked for, a text that was cut stands for its passages on it. */
function findHits(texts, patterns, asked) {
  const hits = [];
  for (const i of texts.order) {
    if (asked.group && !texts.groups[i].includes(+asked.group)) continue;
    if (asked.sub && texts.subtopic[i] !== +asked.sub) continue;
    let [text, folded, topic] = [texts.text[i], texts.folded[i], texts.topic[i]];
    if (asked.in && texts.passages?.[i]) {
      if (!texts.passages[i].some((passage) => passage[2] === +asked.in)) continue;
      const own = runsOf(texts, i).runs.filter((run) => run.topic === +asked.in && run.text);
      text = own.map((run) => run.text).join(" […] ") || "[…]";
      [folded, topic] = [fold(text), +asked.in];
    }
    if (asked.in && topic !== +asked.in) continue;
    if (patterns.every((pattern) => pattern.test(folded))) hits.push({ i, text, topic });
  }
  // Documents that are mainly on the topic come first. Each sort keeps the earlier order among equals.
  hits.sort((a, b) => (b.topic === texts.topic[b.i]) - (a.topic === texts.topic[a.i]));
  if (!asked.order) return hits;
  const sign = asked.order === "low" ? 1 : -1;
  const rank = ({ i }) => (texts.value[i] === null ? Infinity : sign * texts.value[i]);
  return hits.sort((a, b) => (rank(a) > rank(b)) - (rank(a) < rank(b)));
}

function resultOf(content, texts, { i, text, topic }, patterns) {
  const open = link({ row: texts.row[i] }, text === texts.text[i] ? "Open" : "Open the whole text");
  open.setAttribute("aria-label", `${open.textContent}: row ${texts.row[i]}`);
  return element(
    "li",
    {},
    element("p", { dir: "auto" }, ...highlighted(text, patterns, EXCERPT)),
    element(
      "div",
      { className: "note" },
      topicOrNone(content.topics, topic),
      ...factsOf(content, texts, i),
      open,
    ),
  );
}

function narrowers(topics, hits) {
  const counts = topics.map(() => 0);
  for (const { topic } of hits) if (topic >= 0) counts[topic]++;
  const leading = [...counts.keys()].filter((id) => counts[id]).sort((a, b) => counts[b] - counts[a]);
  return leading.slice(0, 6).map((id) => {
    const button = topicButton(topics, id, number(counts[id]));
    button.onclick = (event) => {
      event.stopPropagation();
      address.go({ in: id });
    };
    return button;
  });
}

function showResults(content, texts, asked) {
  const patterns = patternsOf(asked.q);
  const isAsked = patterns.length || asked.in || asked.group || asked.order;
  const hits = isAsked ? findHits(texts, patterns, asked) : [];
  const [list, more] = [byId("results"), byId("more")];
  const arePassages = hits.some(({ i, text }) => text !== texts.text[i]);
  byId("found").textContent = isAsked
    ? `${arePassages ? "Passages from " : ""}${number(hits.length)} of ${counted(texts.text.length, "document")}`
    : "";
  byId("found-topics").replaceChildren(...(asked.in ? [] : narrowers(content.topics, hits)));
  function extend() {
    const next = hits.slice(list.childElementCount, list.childElementCount + PAGE);
    const items = next.map((hit) => resultOf(content, texts, hit, patterns));
    list.append(...items);
    more.hidden = list.childElementCount >= hits.length;
    return items;
  }
  more.onclick = () => focusOn(extend()[0]);
  list.replaceChildren();
  extend();
}

/** Return a function that shows the search of a place. */
function setUpSearch(content) {
  const { topics, groups, means, hasOutliers } = content;
  const controls = Object.fromEntries(SEARCH_KEYS.map((key) => [key, byId(CONTROLS[key])]));
  const read = () => Object.fromEntries(SEARCH_KEYS.map((key) => [key, controls[key].value]));
  controls.in.append(...topics.map((topic, id) => new Option(`${id} ${topic.name}`, id)));
  if (hasOutliers) controls.in.append(new Option("No clear topic", -1));
  if (groups) controls.group.append(...groupOptions(groups));
  if (means)
    controls.order.append(
      new Option(`Lowest ${means.name} first`, "low"),
      new Option(`Highest ${means.name} first`, "high"),
    );
  [controls.group.hidden, controls.order.hidden] = [!groups, !means];

  let timer, typedPlace; // the letters of one query are one step
  let shown = JSON.stringify(NO_SEARCH);
  function submit() {
    timer = clearTimeout(timer);
    address.go(read(), { stay: true, replace: typedPlace === address.place });
    typedPlace = address.place;
  }
  controls.q.oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(submit, 150);
  };
  function finish() {
    if (timer) submit();
    typedPlace = null;
  }
  controls.q.onblur = finish;
  controls.q.addEventListener("keydown", ({ key }) => key === "Enter" && finish());
  for (const key of ["sub", "group", "order"])
    controls[key].onchange = () => address.go(read(), { stay: true });
  controls.in.onchange = () => address.go({ ...read(), sub: "" }, { stay: true });

  return async (place) => {
    timer = clearTimeout(timer);
    for (const key of SEARCH_KEYS) {
      const [control, value] = [controls[key], place.get(key) ?? ""];
      if (key === "sub") {
        const subtopics = topics[controls.in.value]?.subtopics ?? [];
        control.length = 1;
        control.append(...subtopics.map(({ id, name }) => new Option(name, id)));
        control.hidden = !subtopics.length;
      }
      if (control.value !== value) control.value = value;
      if (control.selectedIndex < 0) control.value = ""; // the address names no option of the menu
    }
    if (JSON.stringify(read()) === shown) return;
    const texts = await loadTexts();
    shown = JSON.stringify(read());
    showResults(content, texts, read());
  };
}
