// What the Codes and Jury screens share: steps as tabs, the report's blocks, and lists of ideas.
import { recall, remember } from "lla/address.js";
import { setData } from "lla/data.js";
import { button, el, setChildren } from "lla/dom.js";
import { pluralise } from "lla/format.js";
import { divertLinks } from "lla/panel.js";
import { get, redraw } from "workbench/shell.js";

/** Return the step that the address names, if it can be shown, or else the `usual` one. */
export const currentStep = (steps, usual) =>
  steps.find(({ id, ready }) => ready && id === recall("step")) ??
  steps.find(({ id }) => id === usual);

export function toStep(id) {
  remember({ step: id });
  return redraw();
}

/** A screen's title, and a numbered tab for each of its steps. */
export function stepHeader(title, steps, current) {
  const tab = ({ id, name, ready }, at) =>
    el(
      "button",
      {
        type: "button",
        "data-focus": `step-${id}`,
        "aria-current": id === current.id && "step",
        disabled: !ready,
        onclick: () => toStep(id),
      },
      el("small", { "aria-hidden": "true" }, String(at + 1)),
      name,
    );
  return el("header.step-tabs", null, el("h1", null, title), el("div", null, steps.map(tab)));
}

/**
 * Make the answer of `blocks.sections` the data that the report's modules draw, and return its
 * sections. A link calls `follow` with the kind of page that the report would open, and its values.
 */
export function adoptSections({ sections, ideas, themes, facets }, follow) {
  const rows = new Map(ideas.id.map((id, row) => [id, row]));
  for (const block of sections.flatMap(({ blocks }) => blocks)) {
    block.rows = block.ids?.map((id) => rows.get(id) ?? null);
  }
  const named = facets.map((name) => ({ name, values: [] }));
  setData({ about: {}, columns: ideas, themes, sections, shown: [], measures: [], facets: named });
  divertLinks(follow);
  return sections;
}

/** A searchable list of the ideas that a route pages through. `facts` go below each text. */
export async function ideaPages(route, values, noun, facts) {
  const [list, count] = [el("ol.ideas.plain"), el("p.count", { role: "status" })];
  const more = button(".more", () => load(list.children.length), "Show more");
  const search = el("input", { type: "search", placeholder: "Search", "aria-label": "Search" });
  let latest = 0;

  async function load(start) {
    const asked = ++latest;
    const { total, ideas } = await get(route, { ...values, start, search: search.value });
    if (asked !== latest) return;
    const cards = ideas.map((idea) =>
      el(
        "li.idea",
        { "data-id": idea.id, tabindex: -1 },
        el("p.idea-text", { dir: "auto" }, idea.text),
        el("p.facts", null, facts(idea)),
      ),
    );
    if (!start) setChildren(list);
    list.append(...cards);
    if (start) cards[0]?.focus();
    count.textContent = pluralise(total, noun);
    more.hidden = list.children.length >= total;
  }

  search.oninput = () => load(0);
  await load(0);
  return [el("div.list-head.paged", null, count, search), list, more];
}
