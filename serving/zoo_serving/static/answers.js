// The answer to one request, from its busy sign to its predictions or its error.
import { ask, Refusal } from "./api.js";
import { present } from "./displays.js";
import { busySign, button, element, errorMessage } from "./elements.js";
import { presentExplanation } from "./explanations.js";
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

// An explanation can take seconds, so it waits to be asked for.
function whyButton(target, request, signal) {
  const place = element("div", { className: "explanation", tabIndex: -1 });
  const load = async () => {
    const { predictions } = await ask(`explain/${target.path}`, request, signal);
    return presentExplanation(predictions[0].explanation, request.json?.inputs?.[0]);
  };
  const explain = async () => {
    await fill(place, "Working out why…", load);
    if (place === document.activeElement) place.scrollIntoView({ block: "nearest" });
  };
  place.append(button("Why?", explain));
  return place;
}

function answer(target, request, signal) {
  const node = element("div", { className: "answer", tabIndex: -1 });
  const done = fill(node, "Waiting for the answer…", async () => {
    const { predictions } = await ask(`predict/${target.path}`, request, signal);
    const nodes = present(target.display, predictions);
    if (target.explains && predictions.length === 1) nodes.push(whyButton(target, request, signal));
    return nodes;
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
