// The widgets that take files, whether dropped, chosen or drawn.
import { button, element, note } from "./elements.js";
import { drawingPad } from "./pad.js";

const PAD_HINT = "Draw here, or use Shift and the arrows.";

export function thumbnail(file) {
  const image = element("img", { src: URL.createObjectURL(file), alt: "", className: "thumbnail" });
  image.onload = image.onerror = (event) => {
    URL.revokeObjectURL(image.src);
    image.hidden = event.type === "error"; // the server reads more formats than a browser
  };
  return image;
}

function dropZone({ hint, accept, multiple }, onfiles) {
  const input = element("input", { type: "file", accept, multiple });
  const chosen = element("span", { className: "chosen" });
  const zone = element("label", { className: "drop" }, chosen, element("span", {}, hint), input);
  const take = ([...files]) => {
    input.value = ""; // or choosing the same file again would be no change
    if (files.length) onfiles(multiple ? files : files.slice(0, 1));
  };
  input.onchange = () => take(input.files);
  zone.ondragover = zone.ondragleave = zone.ondrop = (event) => {
    event.preventDefault();
    zone.classList.toggle("over", event.type === "dragover");
    if (event.type === "drop") take(event.dataTransfer.files);
  };
  const show = (files) => {
    if (files.length === 1) chosen.replaceChildren(thumbnail(files[0]), files[0].name);
    else chosen.replaceChildren(files.length ? `${files.length} files` : "");
  };
  return { zone, show };
}

// One place for input. Its `slot` in the draft has the files, and the strokes if they were drawn.
function picker({ padName, fileName, ...settings }, slot, onchange) {
  const { zone, show } = dropZone(settings, choose);
  const pad = padName && drawingPad(padName, slot.strokes, (png) => update([new File([png], fileName)]));
  const clear = button("Clear", () => choose([]));
  const showFiles = () => show(pad && slot.strokes.length ? [] : slot.files);

  function choose(files) {
    pad?.erase();
    slot.strokes.length = 0;
    update(files);
  }
  function update(files) {
    slot.files = files;
    showFiles();
    onchange();
  }
  showFiles();
  if (!pad) return element("div", { className: "picker" }, zone, clear);
  return element("div", { className: "picker" }, pad.canvas, element("div", { className: "tools" }, clear, zone));
}

const slotOf = (draft, place) => (draft.slots[place] ??= { files: [], strokes: [] });

function separateFiles(settings, draft, send) {
  const slot = slotOf(draft, 0);
  return {
    nodes: [picker({ ...settings, multiple: true }, slot, send)],
    read: () => (slot.files.length ? { files: slot.files, isBatch: slot.files.length > 1 } : null),
  };
}

export function file({ hint, accept }, draft, send) {
  return separateFiles({ hint, accept }, draft, send);
}

export function drawing({ hint, accept }, draft, send) {
  const settings = { hint, accept, padName: "Drawing pad", fileName: "drawing.png" };
  const { nodes, read } = separateFiles(settings, draft, send);
  return { nodes: [note(PAD_HINT), ...nodes], read };
}

export function files({ hints, accept, drawing }, draft, send) {
  const slots = hints.map((_, place) => slotOf(draft, place));
  const pickers = hints.map((hint, place) => {
    const pad = drawing ? { hint: "Or a file", padName: hint, fileName: `drawing${place + 1}.png` } : {};
    const legend = element("legend", {}, hint);
    const settings = { hint: "Drop it here, or choose it.", accept, multiple: false, ...pad };
    return element("fieldset", {}, legend, picker(settings, slots[place], send));
  });
  const read = () => {
    const chosen = slots.map((slot) => slot.files[0]);
    return chosen.every(Boolean) ? { files: chosen } : null;
  };
  const grid = element("div", { className: "pair" }, ...pickers);
  return { nodes: drawing ? [note(PAD_HINT), grid] : [grid], read };
}
