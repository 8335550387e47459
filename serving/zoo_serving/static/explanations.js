// What in an input spoke for its answer, and what against.
import { element, note } from "./elements.js";
import { amount } from "./numbers.js";

const MAX_COLUMNS = 8;
const MAX_NAMED_WORDS = 3;
const NEGLIGIBLE = 0.1; // as a share of the largest weight

const signed = (weight) => (weight > 0 ? "+" : "") + amount(weight, 2);
const largest = (items) => items.reduce((most, { weight }) => Math.max(most, Math.abs(weight)), 0);

// An element whose colour has the weight's sign, and whose `--strength` is its share of the largest.
function weighted(tag, weight, most, ...children) {
  const made = element(tag, { className: weight < 0 ? "against" : "for" }, ...children);
  made.style.setProperty("--strength", most ? Math.abs(weight) / most : 0);
  return made;
}

function legend(of) {
  const [positive, negative] = of === null ? ["raises the number", "lowers it"] : [`speaks for ${of}`, "against it"];
  const keys = [weighted("mark", 1, 1, positive), weighted("mark", -1, 1, negative)];
  return element("p", { className: "legend" }, ...keys);
}

function heatMap({ of, image, peak }) {
  const third = (at) => Math.min(2, Math.floor(3 * at));
  const place = `${["top", "middle", "bottom"][third(peak.y)]} ${["left", "centre", "right"][third(peak.x)]}`;
  const effect = of === null ? "raises the number" : `speaks for ${of}`;
  return [
    element("img", { src: `data:image/png;base64,${image.b64}`, alt: "The input, with a heat map over it" }),
    note(`The ${place.replace("middle centre", "centre")} ${effect} most.`),
  ];
}

function strongestWords(title, words, sign) {
  const least = NEGLIGIBLE * largest(words);
  const ranked = words.filter(({ weight }) => sign * weight > least).sort((a, b) => sign * (b.weight - a.weight));
  const names = ranked.slice(0, MAX_NAMED_WORDS).map(({ text }) => `“${text}”`);
  return names.length ? [note(`${title}: ${names.join(", ")}`)] : [];
}

function markedText({ words }, text) {
  const characters = [...text]; // the offsets count code points, which a string's own indices do not
  const most = largest(words);
  const passage = element("p", { className: "passage", tabIndex: 0 });
  let done = 0;
  for (const word of words) {
    const mark = weighted("mark", word.weight, most, characters.slice(word.start, word.end).join("") || word.text);
    mark.title = signed(word.weight);
    passage.append(characters.slice(done, word.start).join(""), mark);
    done = word.end;
  }
  passage.append(characters.slice(done).join(""));
  return [passage, ...strongestWords("Most for", words, 1), ...strongestWords("Most against", words, -1)];
}

function weightBars(items, titleOf) {
  const most = largest(items);
  const cells = items.flatMap((item) => [
    element("span", {}, ...titleOf(item)),
    element("span", { className: "axis" }, weighted("span", item.weight, most)),
    element("span", { className: "figure" }, signed(item.weight)),
  ]);
  return element("div", { className: "bars" }, ...cells);
}

function columnBars({ columns }) {
  const cell = (value) => element("span", { className: "faint" }, String(value ?? "") || "(not known)");
  const bars = weightBars(columns.slice(0, MAX_COLUMNS), ({ name, value }) => [name, " ", cell(value)]);
  const rest = columns.length - MAX_COLUMNS;
  return rest > 0 ? [bars, note(`And ${rest} more, of less weight.`)] : [bars];
}

function partBars({ parts }) {
  const title = ({ start, end }) => [`${Math.round(100 * start)}% to ${Math.round(100 * end)}%`];
  return [weightBars(parts, title), note("Each part is a stretch of the input, from its start to its end.")];
}

// `input` is what was sent, if that was JSON.
export function presentExplanation(explanation, input) {
  if (explanation.image) return heatMap(explanation);
  const key = legend(explanation.of);
  if (explanation.words) return [key, ...markedText(explanation, typeof input === "string" ? input : "")];
  return [key, ...(explanation.columns ? columnBars(explanation) : partBars(explanation))];
}
