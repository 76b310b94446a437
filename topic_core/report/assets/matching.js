// What a query matches, and the marks that show it.

const SPACED = "[\\p{sc=Latin}\\p{sc=Greek}\\p{sc=Cyrillic}\\d]";
const EXCERPT = 700; // characters of a result

/** Without case, accents or typographic signs. A final sigma is the only letter whose form depends on its place. */
const fold = (text) =>
  text
    .replace(/[‘’‛ʼʻ′´`]/g, "'")
    .replace(/[“”„«»]/g, '"')
    .normalize("NFKD")
    .toLowerCase()
    .replace(/[\u0300-\u036f]/g, "")
    .replace(/[‐‑‒–—−]/g, "-")
    .replaceAll("ς", "σ");

/** A term matches from the start of a word, or anywhere in a script that has no spaces. */
function expressionOf(term) {
  const literal = term.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&").replace(/[\s_]+/g, "[\\s_]+");
  return (new RegExp(`^${SPACED}`, "u").test(term) ? `(?<!${SPACED})` : "") + literal;
}

/** Patterns that must all match. OR or | makes one pattern of the terms on its two sides. */
function patternsOf(query) {
  const choices = [];
  let joins = false;
  for (const [written, quoted] of fold(query).matchAll(/"([^"]*)"?|\||[^\s"|]+/g)) {
    const term = (quoted ?? written).trim();
    if (written === "|" || (written === "or" && choices.length)) joins = choices.length > 0;
    else if (term) {
      if (!joins) choices.push([]);
      choices.at(-1).push(expressionOf(term));
      joins = false;
    }
  }
  return choices.map((terms) => new RegExp(terms.join("|"), "u"));
}

const foldedCharacters = new Map();
const foldOne = (character) =>
  foldedCharacters.get(character) ?? foldedCharacters.set(character, fold(character)).get(character);

/** For each character, whether it is in a match. */
function marksOf(characters, patterns) {
  const marked = characters.map(() => false);
  if (!patterns.length) return marked;
  const folded = characters.map(foldOne);
  const owners = folded.flatMap((part, i) => Array(part.length).fill(i));
  for (const pattern of patterns) {
    for (const match of folded.join("").matchAll(new RegExp(pattern, "gu"))) {
      marked.fill(true, owners[match.index], owners[match.index + match[0].length] ?? marked.length);
    }
  }
  return marked;
}

/** The text as nodes, with its matches marked. Past `length`, only the part around the first match. */
function highlighted(text, patterns, length = Infinity) {
  const characters = [...text];
  const marked = marksOf(characters, patterns);
  const first = Math.max(0, Math.min(marked.indexOf(true) - EXCERPT / 4, characters.length - length));
  const last = Math.min(characters.length, first + length);
  const parts = first ? ["…"] : [];
  for (let start = first, end = first + 1; end <= last; end++) {
    if (end < last && marked[end] === marked[start]) continue;
    const run = characters.slice(start, end).join("");
    parts.push(marked[start] ? element("mark", {}, run) : run);
    start = end;
  }
  return last < characters.length ? [...parts, "…"] : parts;
}
