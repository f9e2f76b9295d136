// Small helpers. Text always goes in as text.

const SVG = "http://www.w3.org/2000/svg";

export const byId = (id) => document.getElementById(id);

export function html(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function svg(tag, attributes = {}, ...children) {
  const made = document.createElementNS(SVG, tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

// The one viewer of a Why: the server's own renderer, which escapes every claim, made `markup`.
export function showWhy(place, markup) {
  if (place.shown !== markup) place.innerHTML = place.shown = markup ?? "";
  return place;
}

export async function ask(path, options) {
  let response;
  try {
    response = await fetch(path, options);
  } catch {
    throw new Error("The lab does not answer. Is `whyso lab` still running?");
  }
  const found = await response.json().catch(() => ({}));
  if (response.ok) return found;
  throw new Error(typeof found.detail === "string" ? found.detail : "The lab could not do that.");
}

// What cannot be done comes back as `problem`.
export const post = (path, body) => ask(path, { method: "POST", body: JSON.stringify(body) }).catch((error) => ({ problem: error.message }));

// One run of `work` at a time. Calls made meanwhile go together in the next, and `work` can ask if one waits.
export function inTurn(work) {
  let isRunning = false, isWanted = false;
  return async () => {
    isWanted = true;
    if (isRunning) return;
    isRunning = true;
    try {
      while (isWanted) {
        isWanted = false;
        await work(() => isWanted);
      }
    } finally {
      isRunning = false;
    }
  };
}

// One word of a POSIX shell.
export const shellWord = (text) => `'${text.replaceAll("'", "'\\''")}'`;
