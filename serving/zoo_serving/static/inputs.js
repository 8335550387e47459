// A control for each type of widget. Each calls `send` with {files} or {json}.
import { element } from "./elements.js";

const button = (text, onclick) => element("button", { type: "button", onclick }, text);

function form(action, read, send, ...fields) {
  const onsubmit = (event) => {
    event.preventDefault();
    send(read);
  };
  return element("form", { onsubmit }, ...fields, element("button", {}, action));
}

function numberField(name, properties) {
  const input = element("input", { type: "number", required: true, ...properties });
  return [element("label", { className: "field" }, name, input), input];
}

function dropZone({ hint, accept }, onfile) {
  const preview = element("img", { alt: "", hidden: true });
  const input = element("input", { type: "file", accept });
  const zone = element("label", { className: "drop" }, preview, hint, input);
  const take = ([file]) => {
    if (!file) return;
    URL.revokeObjectURL(preview.src);
    Object.assign(preview, { src: URL.createObjectURL(file), hidden: false });
    onfile(file);
  };
  preview.onerror = () => (preview.hidden = true); // the server reads more formats than a browser
  input.onchange = () => take(input.files);
  zone.ondragover = zone.ondragleave = zone.ondrop = (event) => {
    event.preventDefault();
    zone.classList.toggle("over", event.type === "dragover");
    if (event.type === "drop") take((input.files = event.dataTransfer.files));
  };
  return zone;
}

function sketchpad(onfile) {
  const size = 280;
  const canvas = element("canvas", { width: size, height: size, tabIndex: 0 });
  canvas.ariaLabel = "Drawing pad. Arrow keys move the pen, and draw while Shift is held.";
  const ink = Object.assign(canvas.getContext("2d"), { lineWidth: 20, lineCap: "round" });
  let pen = [size / 2, size / 2];
  const move = (to, drawing) => {
    if (drawing) ink.stroke(new Path2D(`M${pen} L${to}`));
    pen = to;
  };
  const place = (event) => [event.offsetX, event.offsetY].map((at) => (at * size) / canvas.clientWidth);
  const finish = () => {
    const png = atob(canvas.toDataURL().split(",")[1]); // toBlob can wait a second for an idle moment
    onfile(new File([Uint8Array.from(png, (byte) => byte.charCodeAt())], "drawing.png"));
  };
  canvas.onpointerdown = (event) => {
    canvas.setPointerCapture(event.pointerId);
    move(place(event), false);
    move(pen, true);
  };
  canvas.onpointermove = (event) => canvas.hasPointerCapture(event.pointerId) && move(place(event), true);
  canvas.onpointerup = finish;
  canvas.onkeydown = (event) => {
    const step = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
    if (!step) return;
    event.preventDefault();
    move(pen.map((at, axis) => Math.min(size, Math.max(0, at + 20 * step[axis]))), event.shiftKey);
    if (event.shiftKey) finish();
  };
  const hint = element("span", { className: "faint" }, "Draw here, or use Shift and the arrows.");
  const clear = button("Clear", () => ink.clearRect(0, 0, size, size));
  return [canvas, element("div", { className: "choices" }, clear, hint)];
}

function file(widget, send) {
  return [dropZone(widget, (chosen) => send(() => ({ files: [chosen] })))];
}

function drawing(widget, send) {
  return [...sketchpad((drawn) => send(() => ({ files: [drawn] }))), ...file(widget, send)];
}

function files({ hints, accept }, send) {
  const chosen = hints.map(() => null);
  return hints.map((hint, place) =>
    dropZone({ hint, accept }, (one) => {
      chosen[place] = one;
      if (chosen.every(Boolean)) send(() => ({ files: chosen }));
    }));
}

function text(_, send) {
  const area = element("textarea", { rows: 7, ariaLabel: "Text", placeholder: "Type or paste a text." });
  return [form("Predict", () => ({ json: { inputs: [area.value] } }), send, area)];
}

function fields({ names }, send) {
  const inputs = names.map((name) => numberField(name, { step: "any" }));
  const read = () => Object.fromEntries(names.map((name, at) => [name, inputs[at][1].valueAsNumber]));
  return [form("Predict", () => ({ json: { inputs: [read()] } }), send, ...inputs.map(([label]) => label))];
}

// Cells go as they were typed, so the model reads them as it read its table. Empty is a gap.
function row({ columns }, send) {
  const inputs = columns.map(({ choices, hint }) =>
    choices
      ? element("select", {}, new Option("(not known)", ""), ...choices.map((choice) => new Option(choice)))
      : element("input", { type: "text", placeholder: hint ?? "" }));
  const labels = columns.map(({ name }, at) => element("label", { className: "field" }, name, inputs[at]));
  const read = () => ({ json: { inputs: [Object.fromEntries(columns.map(({ name }, at) => [name, inputs[at].value]))] } });
  const fill = () => columns.forEach(({ example }, at) => (inputs[at].value = example ?? ""));
  return [form("Predict", read, send, ...labels, button("Fill in usual values", fill))];
}

function seed(_, send) {
  const [countLabel, count] = numberField("Count", { value: 20, min: 1, max: 256 });
  const [seedLabel, chosen] = numberField("Seed", { value: 7, min: 0, max: 2 ** 32 - 1 });
  const read = () => ({ json: { count: count.valueAsNumber, seed: chosen.valueAsNumber } });
  send(read);
  return [form("Sample", read, send, countLabel, seedLabel)];
}

function slider({ size }, send) {
  const normal = () => Math.sqrt(-2 * Math.log(1 - Math.random())) * Math.cos(2 * Math.PI * Math.random());
  const range = element("input", { type: "range", min: 0, max: 1, step: 0.02, value: 0 });
  let ends;
  const read = () => {
    const angle = (range.valueAsNumber * Math.PI) / 2; // an arc stays where latents are likely
    const mixed = ends.map(([from, to]) => from * Math.cos(angle) + to * Math.sin(angle));
    return { json: { inputs: [mixed.map((value) => Number(value.toFixed(3)))] } };
  };
  const shuffle = () => {
    ends = Array.from({ length: size }, () => [normal(), normal()]);
    send(read);
  };
  range.oninput = () => send(read);
  shuffle();
  const label = element("label", {}, "Slide between two random latents", range);
  return [label, element("div", {}, button("Two others", shuffle))];
}

function json(_, send) {
  const area = element("textarea", { rows: 5, ariaLabel: "Instances, as JSON", value: "[1.0, 2.0]" });
  const hint = element("p", { className: "faint" }, "This endpoint takes a JSON list of instances.");
  return [hint, form("Predict", () => ({ json: { inputs: JSON.parse(area.value) } }), send, area)];
}

export function controls(widget, send) {
  return ({ file, drawing, files, text, fields, row, seed, slider }[widget.type] ?? json)(widget, send);
}
