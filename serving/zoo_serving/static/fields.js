// The fields of a form. Each keeps what is typed in the map `typed`, under its name.
import { element } from "./elements.js";
import { parseNumber } from "./numbers.js";

const labelled = (name, ...inputs) => element("label", { className: "field" }, element("span", {}, name), ...inputs);

function textInput(name, typed, properties) {
  const input = element("input", { type: "text", value: typed.get(name) ?? "", ...properties });
  input.addEventListener("input", () => typed.set(name, input.value));
  return input;
}

export function textField(name, typed, placeholder = "") {
  return labelled(name, textInput(name, typed, { placeholder, title: placeholder }));
}

// A browser's own number field drops a decimal comma unasked. `value()` is null until it is valid.
export function numberField(name, typed, { initial = "", max = Infinity } = {}) {
  const input = textInput(name, typed, { value: typed.get(name) ?? initial, required: true });
  const value = () => {
    try {
      const number = parseNumber(input.value);
      input.setCustomValidity(number > max ? `The most is ${max}.` : "");
      return input.validity.valid ? number : null;
    } catch (error) {
      input.setCustomValidity(error.message);
      return null;
    }
  };
  input.addEventListener("input", value);
  value();
  return { label: labelled(name, input), value };
}

// A list of choices, whose last opens a box for one that is not listed.
export function choiceField(name, typed, choices) {
  const another = new Option("Another…");
  const listed = ["", ...choices].map((choice) => new Option(choice || "(not known)", choice));
  const select = element("select", {}, ...listed, another);
  const input = textInput(name, typed, { ariaLabel: `Another ${name}` });
  (listed.find((option) => option.value === input.value) ?? another).selected = true;
  input.hidden = !another.selected;
  select.onchange = () => {
    input.hidden = !another.selected;
    input.value = another.selected ? "" : select.value;
    typed.set(name, input.value);
  };
  return labelled(name, select, input);
}
