// What each version of a model is for, and how well it does.
import { element } from "./elements.js";
import { metricTitle, metricValue } from "./metrics.js";
import { amount } from "./numbers.js";

const share = (part) => `${amount(100 * part, 4)}%`;

// A canary has the alias `production` too, so the server's routes say which version is which.
function roles(model, { version, aliases, held_back, error }) {
  const found = [];
  if (version === model.default) {
    const role = aliases.includes("production") ? "production" : "default";
    found.push(model.canary ? `${role} ${share(1 - model.canary.share)}` : role);
  }
  if (version === model.canary?.version) found.push(`canary ${share(model.canary.share)}`);
  found.push(...aliases.filter((alias) => alias !== "production"));
  if (held_back) found.push("held back");
  if (error) found.push("cannot load");
  return found;
}

export function versionOption(model, version) {
  return new Option([version.version, ...roles(model, version)].join(" · "), version.version);
}

export function versionWarning({ error, held_back }) {
  if (error) return `This version cannot load: ${error}`;
  return held_back ? `This version is held back: ${held_back}` : "";
}

export function versionRows(model) {
  const metrics = [...new Set(model.versions.flatMap((version) => Object.keys(version.metrics ?? {})))];
  const row = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
  const rows = model.versions.flatMap((version) => {
    const figures = row("td", [
      String(version.version),
      roles(model, version).join(", "),
      ...metrics.map((name) => metricValue(name, version.metrics?.[name])),
      version.created?.slice(0, 16).replace("T", " ") ?? "",
    ]);
    const reason = version.error ?? version.held_back;
    if (!reason) return [figures];
    const cell = element("td", { colSpan: figures.cells.length - 1 }, reason);
    return [figures, element("tr", { className: "reason" }, element("td"), cell)];
  });
  return [row("th", ["version", "status", ...metrics.map(metricTitle), "created (UTC)"]), ...rows];
}
