// The command that makes the same request from a terminal.
import { hasKey } from "./api.js";
import { $ } from "./elements.js";

const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;

function upload({ name }) {
  const escaped = /^[\w.-]+$/.test(name) ? name : `"${name.replace(/["\\]/g, "\\$&")}"`;
  return `-F ${quoted(`file=@${escaped}`)}`;
}

// Names that stand in for the user's files, until some are chosen.
export function exampleUpload({ widget, suffixes }) {
  const name = widget.example ?? `file${suffixes[0] ?? ""}`;
  const names = widget.hints?.map((_, place) => name.replace(/\.|$/, `${place + 1}$&`)) ?? [name];
  return { files: names.map((name) => ({ name })) };
}

export function showCurl(path, { json, files }) {
  const words = ["curl", quoted(new URL(path, location).href)];
  if (hasKey()) words.push('-H "Authorization: Bearer $ZOO_API_KEY"');
  if (json) words.push("-H 'Content-Type: application/json'", `-d ${quoted(JSON.stringify(json))}`);
  else words.push(...files.map(upload));
  $("curl").textContent = words.join(" ");
  $("copied").textContent = "";
}

export async function copyCurl() {
  try {
    await navigator.clipboard.writeText($("curl").textContent);
    $("copied").textContent = "Copied.";
  } catch {
    getSelection().selectAllChildren($("curl")); // plain HTTP has no clipboard API, except on loopback
    $("copied").textContent = document.execCommand("copy") ? "Copied." : "Press Ctrl+C to copy it.";
  }
}
