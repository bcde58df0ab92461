// The view, as named settings that live in the address: `#ideas?search=bus&theme=3`.
// A control calls `remember`, and `onRestore` puts it back after a reload, Back or Forward.

let settings = new URLSearchParams();
let inAddress = false;
const restorers = new Map();

export const recall = (name) => settings.get(name) ?? "";

/** Register how one part of the page shows the settings. A newer view of that part replaces it. */
export const onRestore = (part, restore) => restorers.set(part, restore);

/** Change settings; an empty value removes one. A `step` is a change that Back undoes. */
export function remember(changes, { step = true } = {}) {
  const changed = Object.entries(changes).filter(([name, value]) => recall(name) !== value);
  for (const [name, value] of changed) {
    if (value) settings.set(name, value);
    else settings.delete(name);
  }
  if (!inAddress || !changed.length) return;
  const rest = String(new URLSearchParams([...settings].filter(([name]) => name !== "section")));
  // Only the fragment changes, as the query chooses a survey's question.
  const fragment = `#${recall("section")}${rest && `?${rest}`}`;
  history[step ? "pushState" : "replaceState"](null, "", fragment);
}

/** Show the view that the address names, and keep the two in step from now on. */
export function followAddress() {
  // A notebook's frame has no address of its own.
  if (location.protocol === "about:") return;
  const restore = () => {
    const [, section, rest] = location.hash.match(/^#?([^?]*)\??(.*)/);
    settings = new URLSearchParams(rest);
    settings.set("section", section);
    restorers.forEach((each) => each());
  };
  inAddress = true;
  history.scrollRestoration = "manual";
  addEventListener("popstate", restore);
  if (location.hash) restore();
}
