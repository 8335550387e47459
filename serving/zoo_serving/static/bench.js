// The bench on which an endpoint is tried: its input, its answer and its curl command.
import { requestAnswers } from "./answers.js";
import { exampleUpload, showCurl } from "./curl.js";
import { $, note } from "./elements.js";
import { createControl, emptyDraft } from "./inputs.js";

const GRACE_MS = 150; // a quick answer takes the last one's place without a busy sign flickering between
const REVEALED_PIXELS = 170;

const drafts = new Map();
let target = null;
let control = null;
let running = new AbortController();

const differ = (a, b) => JSON.stringify(a) !== JSON.stringify(b);
const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

// Scrolls no further than it must, since the user may be between two strokes of a drawing.
function revealAnswer() {
  const { top, height } = $("answer").getBoundingClientRect();
  const below = top + Math.min(height, REVEALED_PIXELS) - innerHeight;
  if (below > 0) scrollBy(0, below);
}

export async function run({ reveal = false } = {}) {
  if (!control) return;
  running.abort();
  running = new AbortController();
  const { signal } = running;
  const request = control.read();
  const example = target.takes.takes_files ? exampleUpload(target.takes) : control.example;
  showCurl(`predict/${target.path}`, request ?? example);
  if (!request) {
    $("answer").replaceChildren(note("The answer appears here."));
    return;
  }
  const answers = requestAnswers(target, request, signal);
  const done = Promise.all(answers.map((answer) => answer.done));
  await Promise.race([done, pause(GRACE_MS)]);
  if (signal.aborted) return;
  $("answer").replaceChildren(...answers.map((answer) => answer.node));
  if (reveal) revealAnswer();
  await done;
  if (reveal && !signal.aborted) revealAnswer();
}

// Takes {model, path, takes, display, explains}, and leaves alone whatever has not changed.
export function showBench(next, isLoaded) {
  const last = target;
  if (last?.path === next.path && !isLoaded) return; // the server says less of a version that it has unloaded
  target = next;
  if (last?.model !== next.model || differ(last.takes.widget, next.takes.widget)) {
    if (!drafts.has(next.model)) drafts.set(next.model, emptyDraft());
    control = createControl(next.takes.widget, drafts.get(next.model), () => run({ reveal: true }));
    $("input").replaceChildren(...control.nodes);
  }
  if (differ(last, next)) run();
}
