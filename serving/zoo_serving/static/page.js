// The list of models, and the bench on which one is tried.
import { present } from "./answers.js";
import { element } from "./elements.js";
import { controls } from "./inputs.js";
import { headline, metricTitle, metricValue } from "./metrics.js";

const $ = (id) => document.getElementById(id);
const IMPORTED = { takes: { widget: {} }, gives: { display: {} } };
let models = [];
let latest = 0; // answers can overtake each other, and only the last request's is wanted

async function ask(path, { json, files } = {}) {
  const headers = $("key").value ? { Authorization: `Bearer ${$("key").value}` } : {};
  let body;
  if (json) [body, headers["Content-Type"]] = [JSON.stringify(json), "application/json"];
  if (files) body = new FormData();
  files?.forEach((file) => body.append("file", file));
  const response = await fetch(path, { method: body ? "POST" : "GET", headers, body });
  $("unlock").hidden = response.status !== 401;
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

function curl(path, { json, files }) {
  const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;
  const escaped = (name) => (/^[\w.-]+$/.test(name) ? name : `"${name.replace(/["\\]/g, "\\$&")}"`);
  const upload = (file) => `-F ${quoted(`file=@${escaped(file.name)}`)}`;
  const body = json ? ["-H 'Content-Type: application/json'", `-d ${quoted(JSON.stringify(json))}`] : files.map(upload);
  const key = $("key").value ? ['-H "Authorization: Bearer $ZOO_API_KEY"'] : [];
  return ["curl", quoted(new URL(path, location).href), ...key, ...body].join(" ");
}

function showEndpoint(model, version) {
  const name = $("endpoint").value;
  const { takes, gives } = version.endpoints?.[name] ?? IMPORTED;
  const path = `predict/${model.name}@${version.version}${$("endpoint").selectedIndex > 0 ? "/" + name : ""}`;
  const send = async (read) => {
    const mine = ++latest;
    let shown;
    try {
      const request = read();
      $("curl").textContent = curl(path, request);
      shown = present(gives.display, (await ask(path, request)).predictions);
    } catch (error) {
      shown = [element("p", { className: "error", role: "alert" }, error.message)];
    }
    if (mine === latest) $("answer").replaceChildren(...shown);
  };
  latest++;
  const example = { name: takes.widget.example ?? `file${takes.suffixes?.[0] ?? ""}` };
  $("curl").textContent = curl(path, takes.takes_files ? { files: [example] } : { json: { inputs: ["…"] } });
  $("answer").replaceChildren(element("p", { className: "faint" }, version.error ?? "The answer appears here."));
  $("input").replaceChildren(...controls(takes.widget, send));
}

function showVersion(model) {
  const version = model.versions[$("version").selectedIndex];
  const names = Object.keys(version.endpoints ?? {});
  $("summary").textContent = version.summary ?? "An imported SavedModel.";
  $("endpoint").replaceChildren(...names.map((name) => new Option(name)));
  $("endpoint").parentElement.hidden = names.length < 2;
  $("endpoint").onchange = () => showEndpoint(model, version);
  showEndpoint(model, version);
}

function showVersions({ versions }) {
  const metrics = [...new Set(versions.flatMap((version) => Object.keys(version.metrics ?? {})))];
  const row = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
  const rows = versions.map(({ version, aliases, created, metrics: own, error }) =>
    row("td", [
      String(version),
      aliases.join(", "),
      created?.slice(0, 16).replace("T", " ") ?? "",
      ...metrics.map((name) => metricValue(name, own?.[name])),
      error ?? "",
    ]));
  const titles = ["version", "aliases", "created (UTC)", ...metrics.map(metricTitle), ""];
  $("versions").replaceChildren(row("th", titles), ...rows);
}

function show() {
  const model = models.find(({ name }) => `#${name}` === location.hash) ?? models[0];
  const links = models.map((each) => {
    const shown = each.versions.find(({ version }) => version === each.default);
    const properties = { href: `#${each.name}`, ariaCurrent: each === model ? "page" : null };
    return element("li", {}, element("a", properties, each.name, element("small", {}, headline(shown?.metrics ?? {}))));
  });
  const hadFocus = $("models").contains(document.activeElement);
  $("models").replaceChildren(...links);
  if (hadFocus) $("models").querySelector("[aria-current]").focus();
  $("notice").textContent = model ? (model.error ?? "") : "There are no models yet. Try: zoo train mnist --data sample";
  $("model").hidden = !model?.versions.length;
  if ($("model").hidden) return;
  $("name").textContent = model.name;
  $("version").replaceChildren(...model.versions.map(({ version, aliases }) =>
    new Option([version, ...aliases].join(" · "), version, false, version === model.default)));
  $("version").onchange = () => showVersion(model);
  showVersion(model);
  showVersions(model);
}

async function load(event) {
  event?.preventDefault();
  try {
    ({ models } = await ask("v1/models"));
    show();
  } catch (error) {
    $("notice").textContent = $("unlock").hidden ? error.message : event ? "That is not the key." : "";
  }
}

$("unlock").onsubmit = load;
addEventListener("hashchange", show);
load();
