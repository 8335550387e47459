// The list of models, and the choice of a version and an endpoint, kept in step with the server.
import { ask, hasKey, setKey } from "./api.js";
import { run, showBench } from "./bench.js";
import { copyCurl } from "./curl.js";
import { $, element } from "./elements.js";
import { headline } from "./metrics.js";
import { versionOption, versionRows, versionWarning } from "./versions.js";

const POLL_MS = 5000;
const NO_MODELS = "There are no models yet. Try: zoo train mnist --data sample";
const IMPORTED = { takes: { widget: {} }, gives: { display: {} } };

let models = null;
let chosen = {}; // until the user picks a version, the page follows the one that the bare name means

const defaultVersion = (model) => model.versions.find(({ version }) => version === model.default);

function showModels(current) {
  const links = models.map((model) => {
    const properties = { href: `#${model.name}`, ariaCurrent: model === current ? "page" : null };
    const figure = element("small", {}, headline(defaultVersion(model)?.metrics ?? {}));
    return element("li", {}, element("a", properties, model.name, figure));
  });
  const focused = $("models").querySelector(":focus")?.hash;
  $("models").replaceChildren(...links);
  const anchors = [...$("models").querySelectorAll("a")];
  anchors.find(({ hash }) => hash === focused)?.focus();
  const link = anchors.find(({ ariaCurrent }) => ariaCurrent);
  // On a phone the list is one row, which scrolls.
  if (link) $("models").scrollLeft = link.offsetLeft - ($("models").clientWidth - link.offsetWidth) / 2;
}

function showEndpoint(model, version) {
  const names = Object.keys(version.endpoints ?? {});
  const name = names.includes(chosen.endpoint) ? chosen.endpoint : names[0];
  $("endpoint").replaceChildren(...names.map((each) => new Option(each, each, false, each === name)));
  $("endpoint").parentElement.hidden = names.length < 2;
  const { takes, gives, explains } = version.endpoints?.[name] ?? IMPORTED;
  const reference = `${model.name}@${version.version}`;
  const path = name === names[0] ? reference : `${reference}/${name}`;
  showBench({ model: model.name, path, takes, display: gives.display, explains }, version.loaded);
}

function showModel(model) {
  const picked = model.versions.find(({ version }) => version === chosen.version);
  const version = picked ?? defaultVersion(model) ?? model.versions[0];
  $("name").textContent = model.name;
  $("summary").textContent = version.summary ?? "An imported SavedModel.";
  $("version").replaceChildren(...model.versions.map((each) => versionOption(model, each)));
  $("version").value = version.version;
  $("warning").textContent = versionWarning(version);
  $("versions").replaceChildren(...versionRows(model));
  showEndpoint(model, version);
}

function show() {
  if (!models) return;
  const model = models.find(({ name }) => `#${name}` === location.hash) ?? models[0];
  if (chosen.model !== model?.name) chosen = { model: model?.name };
  showModels(model);
  $("notice").textContent = model ? (model.error ?? "") : NO_MODELS;
  $("model").hidden = !model?.versions.length;
  if (!$("model").hidden) showModel(model);
}

function choose(choice) {
  Object.assign(chosen, choice);
  show();
}

// A link cannot send the key, so behind one it leads to a copy of the document.
async function linkOpenApi() {
  if (hasKey()) {
    const text = JSON.stringify(await ask("openapi.json"), null, 2);
    URL.revokeObjectURL($("openapi").href);
    $("openapi").href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
  }
  $("openapi").hidden = false;
}

async function refresh() {
  try {
    const listed = (await ask("v1/models")).models;
    $("unlock").hidden = true;
    $("trouble").textContent = "";
    const hasChanged = JSON.stringify(listed) !== JSON.stringify(models);
    models = listed;
    if (hasChanged) show();
    if (hasChanged || $("openapi").hidden) await linkOpenApi();
  } catch (error) {
    if (error.status === 401) $("trouble").textContent = hasKey() ? "That is not the key." : "";
    else $("trouble").textContent = error.message;
  }
}

async function poll() {
  if (!document.hidden && $("unlock").hidden) await refresh();
  setTimeout(poll, POLL_MS);
}

function lock() {
  if (!$("unlock").hidden) return;
  $("unlock").hidden = false;
  $("openapi").hidden = true;
  $("key").focus();
}

async function unlock(event) {
  event.preventDefault();
  setKey($("key").value);
  await refresh();
  if ($("unlock").hidden) run();
}

$("version").onchange = () => choose({ version: Number($("version").value) });
$("endpoint").onchange = () => choose({ endpoint: $("endpoint").value });
$("unlock").onsubmit = unlock;
$("copy").onclick = copyCurl;
document.onvisibilitychange = () => {
  if (!document.hidden) refresh();
};
addEventListener("locked", lock);
addEventListener("hashchange", show);
poll();
