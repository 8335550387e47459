// Calls to the server. A request's body is {json} or {files}.
let key = "";

export const hasKey = () => key !== "";

export function setKey(typed) {
  key = String.fromCharCode(...new TextEncoder().encode(typed)); // a header holds bytes
}

// The zoo's own refusal, as opposed to a failure on the way to it.
export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

function fetchOptions({ json, files }) {
  const headers = key ? { Authorization: `Bearer ${key}` } : {};
  if (json) {
    return { method: "POST", headers: { ...headers, "Content-Type": "application/json" }, body: JSON.stringify(json) };
  }
  if (!files) return { headers };
  const body = new FormData();
  for (const file of files) body.append("file", file);
  return { method: "POST", headers, body };
}

// The window gets the event `locked` when the server wants a key that it was not given.
export async function ask(path, request = {}, signal = null) {
  let response;
  try {
    response = await fetch(path, { ...fetchOptions(request), signal });
  } catch {
    throw new Error("The server cannot be reached. Check that it is running, and that you are online.");
  }
  const answer = await response.json().catch(() => null);
  if (response.ok && answer) return answer;
  if (typeof answer?.error !== "string") {
    const status = `HTTP ${response.status} ${response.statusText}`.trim();
    throw new Error(`The server did not answer: a proxy in front of it may have (${status}).`);
  }
  if (response.status !== 401) throw new Refusal(answer.error, response.status);
  dispatchEvent(new Event("locked"));
  throw new Refusal("The server wants its API key.", 401);
}
