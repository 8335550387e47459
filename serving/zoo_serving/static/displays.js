// How each type of display shows predictions.
import { element, note } from "./elements.js";
import { amount, percent } from "./numbers.js";

const MAX_BARS = 6;

function verdictLine(text, sure) {
  const line = element("div", { className: "headline" }, element("p", { className: "verdict" }, text));
  if (sure === true) line.append(element("span", { className: "badge sure" }, "sure"));
  if (sure === false) line.append(element("span", { className: "badge unsure" }, "not sure"));
  return line;
}

function probabilities(predictions, { verdict }) {
  return predictions.flatMap((prediction) => {
    const labels = [prediction[verdict]].flat();
    const ranked = Object.entries(prediction.probabilities).sort((a, b) => b[1] - a[1]);
    const likeliest = ranked.filter(([name], place) => place < MAX_BARS || labels.includes(name));
    const bars = likeliest.flatMap(([name, value]) => [
      element("span", {}, name),
      element("progress", { value, ariaLabel: name }),
      element("span", { className: "figure" }, percent(value)),
    ]);
    const chart = element("div", { className: "bars" }, ...bars);
    return [verdictLine(labels.join(", ") || "no label", prediction.sure), chart];
  });
}

function number(predictions, { name }) {
  return [note(name), ...predictions.map(({ value }) => verdictLine(value === null ? "no number" : amount(value, 5)))];
}

function pictures(predictions) {
  const images = predictions.map(({ image }, place) =>
    element("img", { src: `data:image/png;base64,${image.b64}`, alt: `picture ${place + 1}` }));
  return [element("div", { className: "pictures" }, ...images)];
}

function json(predictions) {
  const isFraction = (value) => typeof value === "number" && !Number.isInteger(value);
  const rounded = (_, value) => (isFraction(value) ? Number(value.toPrecision(5)) : value);
  const text = JSON.stringify(predictions, rounded, 1).replace(/,\n */g, ", ").replace(/\n */g, "");
  const lists = Object.entries(predictions[0] ?? {}).filter(([, value]) => typeof value?.[0] === "number");
  const sizes = lists.map(([name, list]) => note(`${name}: ${amount(list.length)} numbers`));
  return [...sizes, element("pre", { tabIndex: 0 }, text)];
}

export function present(display, predictions) {
  return ({ probabilities, number, pictures }[display.type] ?? json)(predictions, display);
}
