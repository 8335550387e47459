// The widgets that take JSON.
import { button, element, note } from "./elements.js";
import { choiceField, numberField, textField } from "./fields.js";

const oneInput = (input) => ({ json: { inputs: [input] } });
const fieldGrid = (labels) => element("div", { className: "fields" }, ...labels);

function form(action, send, content, ...buttons) {
  const onsubmit = (event) => {
    event.preventDefault();
    send();
  };
  const actions = element("div", { className: "actions" }, element("button", {}, action), ...buttons);
  return element("form", { onsubmit }, content, actions);
}

function textArea(draft, key, properties) {
  const area = element("textarea", { value: draft[key] ?? "", required: true, ...properties });
  area.oninput = () => (draft[key] = area.value);
  return area;
}

export function text(_, draft, send) {
  const area = textArea(draft, "text", { rows: 7, ariaLabel: "Text", placeholder: "Type or paste a text." });
  return {
    nodes: [form("Predict", send, area)],
    read: () => (area.value ? oneInput(area.value) : null),
    example: oneInput("Your text goes here."),
  };
}

export function fields({ names }, draft, send) {
  const numbers = names.map((name) => numberField(name, draft.cells));
  const request = (values) => oneInput(Object.fromEntries(names.map((name, place) => [name, values[place]])));
  const read = () => {
    const values = numbers.map((field) => field.value());
    return values.includes(null) ? null : request(values);
  };
  const grid = fieldGrid(numbers.map(({ label }) => label));
  return { nodes: [form("Predict", send, grid)], read, example: request(names.map(() => 0)) };
}

// Cells go as they were typed, so the model reads them as it read its table. Empty is a gap.
export function row({ columns }, draft, send) {
  const request = (cellOf) => oneInput(Object.fromEntries(columns.map((column) => [column.name, cellOf(column)])));
  const grid = fieldGrid([]);
  const showCells = () => {
    const fieldOf = ({ name, choices, hint }) =>
      choices ? choiceField(name, draft.cells, choices) : textField(name, draft.cells, hint);
    grid.replaceChildren(...columns.map(fieldOf));
  };
  const fill = () => {
    for (const { name, example } of columns) draft.cells.set(name, example ?? "");
    showCells();
  };
  const submit = () => {
    for (const { name } of columns) draft.cells.set(name, draft.cells.get(name) ?? ""); // gaps alone are a row too
    send();
  };
  const read = () => {
    const isBegun = columns.some(({ name }) => draft.cells.has(name));
    return isBegun ? request(({ name }) => draft.cells.get(name) ?? "") : null;
  };
  showCells();
  return {
    nodes: [form("Predict", submit, grid, button("Fill in usual values", fill))],
    read,
    example: request(({ example }) => example ?? ""),
  };
}

export function seed(_, draft, send) {
  const countField = numberField("Count", draft.cells, { initial: 20, max: 256 });
  const seedField = numberField("Seed", draft.cells, { initial: 7 });
  const read = () => {
    const json = { count: countField.value(), seed: seedField.value() };
    return Object.values(json).includes(null) ? null : { json };
  };
  const nodes = [form("Sample", send, fieldGrid([countField.label, seedField.label]))];
  return { nodes, read, example: { json: { count: 20, seed: 7 } } };
}

export function slider({ size }, draft, send) {
  const normal = () => Math.sqrt(-2 * Math.log(1 - Math.random())) * Math.cos(2 * Math.PI * Math.random());
  const shuffle = () => (draft.ends = Array.from({ length: size }, () => [normal(), normal()]));
  if (draft.ends?.length !== size) shuffle();
  const range = element("input", { type: "range", min: 0, max: 1, step: 0.02, value: draft.position ?? 0 });
  range.oninput = () => {
    draft.position = range.valueAsNumber;
    send();
  };
  const read = () => {
    const angle = (range.valueAsNumber * Math.PI) / 2; // an arc stays where latents are likely
    const mixed = draft.ends.map(([from, to]) => from * Math.cos(angle) + to * Math.sin(angle));
    return oneInput(mixed.map((value) => Number(value.toFixed(3))));
  };
  const others = button("Two others", () => {
    shuffle();
    send();
  });
  const label = element("label", {}, "Slide between two random latents", range);
  return { nodes: [label, element("div", {}, others)], read };
}

export function json(_, draft, send) {
  const area = textArea(draft, "json", { rows: 5, ariaLabel: "Instances, as JSON", placeholder: "[1.0, 2.0]" });
  const read = () => {
    try {
      const inputs = JSON.parse(area.value);
      area.setCustomValidity("");
      return { json: { inputs } };
    } catch (error) {
      area.setCustomValidity(`This is not JSON: ${error.message}`);
      return null;
    }
  };
  area.addEventListener("input", read);
  return {
    nodes: [note("This endpoint takes a JSON list of instances."), form("Predict", send, area)],
    read,
    example: { json: { inputs: [1, 2] } },
  };
}
