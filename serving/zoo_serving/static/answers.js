// The answer to one request, from its busy sign to its predictions or its error.
import { ask, Refusal } from "./api.js";
import { present } from "./displays.js";
import { busySign, button, element, errorMessage } from "./elements.js";
import { thumbnail } from "./uploads.js";

// Fill `place` with the nodes that `load` gives.
async function fill(place, busyText, load) {
  if (place.contains(document.activeElement)) place.focus({ preventScroll: true }); // its button is about to go
  place.replaceChildren(busySign(busyText));
  try {
    place.replaceChildren(...(await load()));
  } catch (error) {
    place.replaceChildren(errorMessage(error.message));
    const mayPass = !(error instanceof Refusal) || error.status >= 500;
    if (mayPass) place.append(button("Try again", () => fill(place, busyText, load)));
  }
}

function answer(target, request, signal) {
  const node = element("div", { className: "answer", tabIndex: -1 });
  const done = fill(node, "Waiting for the answer…", async () => {
    const { predictions } = await ask(`predict/${target.path}`, request, signal);
    return present(target.display, predictions);
  });
  return { node, done };
}

// Gives each answer's `node`, and a promise that it is `done`.
// The files of a batch go one by one, so that one which cannot be read does not spoil the others.
export function requestAnswers(target, request, signal) {
  if (!request.isBatch) return [answer(target, request, signal)];
  return request.files.map((file) => {
    const { node, done } = answer(target, { files: [file] }, signal);
    const figure = element("figure", {}, thumbnail(file), element("figcaption", { title: file.name }, file.name));
    return { node: element("article", {}, figure, node), done };
  });
}
