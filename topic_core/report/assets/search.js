// Search of the packed texts, which are unpacked on first use.

const PAGE = 20;
const SPACED = "[\\p{sc=Latin}\\p{sc=Greek}\\p{sc=Cyrillic}\\d]";

/** Without case or accents. A final sigma is the only letter whose small form depends on its place. */
const fold = (text) =>
  text
    .normalize("NFKD")
    .toLowerCase()
    .replace(/[\u0300-\u036f]/g, "")
    .replaceAll("ς", "σ");

/** A term matches from the start of a word, or anywhere in a script that has no spaces. */
function patternsOf(query) {
  const terms = [
    ...fold(query)
      .replace(/[“”]/g, '"')
      .matchAll(/"([^"]*)"?|[^\s"]+/g),
  ].map((term) => (term[1] ?? term[0]).trim());
  return terms.filter(Boolean).map((term) => {
    const literal = term.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&").replace(/[\s_]+/g, "[\\s_]+");
    const start = new RegExp(`^${SPACED}`, "u").test(term) ? `(?<!${SPACED})` : "";
    return new RegExp(start + literal, "u");
  });
}

function highlighted(text, patterns) {
  const characters = [...text];
  const folded = characters.map(fold);
  const owners = folded.flatMap((part, i) => Array(part.length).fill(i));
  const marked = characters.map(() => false);
  for (const pattern of patterns) {
    for (const match of folded.join("").matchAll(new RegExp(pattern, "gu"))) {
      marked.fill(true, owners[match.index], owners[match.index + match[0].length] ?? marked.length);
    }
  }
  const parts = [];
  for (let start = 0, end = 1; end <= characters.length; end++) {
    if (marked[end] === marked[start]) continue;
    const run = characters.slice(start, end).join("");
    parts.push(marked[start] ? element("mark", {}, run) : run);
    start = end;
  }
  return parts;
}

async function loadTexts() {
  const texts = await unpack("texts");
  texts.folded = texts.text.map(fold);
  // They come by topic, the most typical first. Results take from all topics in step.
  const sizes = new Map();
  const turns = texts.topic.map((topic) => sizes.set(topic, (sizes.get(topic) ?? 0) + 1).get(topic));
  const depths = turns.map((turn, i) => (texts.topic[i] < 0 ? 2 : turn / sizes.get(texts.topic[i])));
  texts.order = [...depths.keys()].sort((a, b) => depths[a] - depths[b]);
  return texts;
}

/** Wire up the search, and return a function that starts one. */
function setUpSearch({ topics, groups, hasOutliers }) {
  const [box, topicMenu, groupMenu] = ["query", "query-topic", "query-group"].map(byId);
  let loading, timer;
  topicMenu.append(...topics.map((topic, id) => new Option(`${id} ${topic.name}`, id)));
  if (hasOutliers) topicMenu.append(new Option("No clear topic", -1));
  if (groups) groupMenu.append(...groupOptions(groups));
  groupMenu.hidden = !groups;

  function result(texts, i, patterns) {
    const day = texts.day?.[i] ?? null;
    const facts = [
      day !== null && new Date(day * 864e5).toISOString().slice(0, 10),
      ...(texts.groups?.[i] ?? []).map((id) => groups.names[id]),
      `row ${texts.row[i]}`,
    ];
    const topic =
      texts.topic[i] < 0 ? element("span", {}, "No clear topic") : topicButton(topics, texts.topic[i]);
    const about = element(
      "div",
      { className: "note" },
      topic,
      ...facts.filter(Boolean).map((fact) => element("span", {}, fact)),
    );
    return element("li", {}, element("p", { dir: "auto" }, ...highlighted(texts.text[i], patterns)), about);
  }

  function narrowers(texts, hits) {
    const counts = topics.map(() => 0);
    for (const i of hits) if (texts.topic[i] >= 0) counts[texts.topic[i]]++;
    const leading = [...counts.keys()].filter((id) => counts[id]).sort((a, b) => counts[b] - counts[a]);
    return leading.slice(0, 6).map((id) => {
      const button = topicButton(topics, id, number(counts[id]));
      button.onclick = (event) => {
        event.stopPropagation();
        topicMenu.value = id;
        update();
      };
      return button;
    });
  }

  async function update() {
    const texts = await (loading ??= loadTexts());
    const [patterns, topic, group] = [patternsOf(box.value), topicMenu.value, groupMenu.value];
    const asked = patterns.length || topic || group;
    const matches = (i) =>
      (!topic || texts.topic[i] === +topic) &&
      (!group || texts.groups[i].includes(+group)) &&
      patterns.every((pattern) => pattern.test(texts.folded[i]));
    const hits = asked ? texts.order.filter(matches) : [];
    const [list, more] = [byId("results"), byId("more")];
    byId("found").textContent = asked
      ? `${number(hits.length)} of ${counted(texts.text.length, "document")}`
      : "";
    byId("found-topics").replaceChildren(...(topic ? [] : narrowers(texts, hits)));
    list.replaceChildren();
    more.onclick = () => {
      list.append(
        ...hits
          .slice(list.childElementCount, list.childElementCount + PAGE)
          .map((i) => result(texts, i, patterns)),
      );
      more.hidden = list.childElementCount >= hits.length;
    };
    more.onclick();
  }

  box.oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(update, 150);
  };
  topicMenu.onchange = groupMenu.onchange = update;
  return async ({ query = "", topic = "", group = "" }) => {
    [box.value, topicMenu.value, groupMenu.value] = [query, topic, group];
    await update();
    byId("search").scrollIntoView();
  };
}
