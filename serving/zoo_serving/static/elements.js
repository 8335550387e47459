// Strings become text nodes here, so a label or a name can never be taken for markup.
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const $ = (id) => document.getElementById(id);
export const button = (text, onclick) => element("button", { type: "button", onclick }, text);
export const note = (...children) => element("p", { className: "faint" }, ...children);
export const busySign = (text) => element("p", { className: "busy", role: "status" }, text);
export const errorMessage = (text) => element("p", { className: "error", role: "alert" }, text);
