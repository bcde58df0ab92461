// The dialog in which a theme is chosen by typing.
import { bdi, clamp, el, setChildren } from "lla/dom.js";
import { integer, oneLine } from "lla/format.js";
import { classMark } from "lla/panel.js";
import { fold } from "lla/words.js";
import { dialog, matching } from "workbench/controls.js";
import { LISTS, current, labelOf, named, order, shown, themeByNumber } from "workbench/theme-view.js";

const MOST_CHOICES = 200;

/**
 * Ask for a theme by typing, and resolve to `{ to }`, or null. The `first` themes lead. If the
 * choice is `open`, it may be no theme, or a new one: `{ label }`. The dialog covers the idea that is
 * being placed, and so repeats its `text`.
 */
export async function pickTheme(title, { first = [], open: isOpen = false, lists = false, text }) {
  const themes = [...new Set([...first, ...order])]
    .filter((number) => themeByNumber.has(number) && (lists || number !== current()?.theme))
    .map((to) => ({ to, name: labelOf(to), theme: themeByNumber.get(to) }));
  const others = lists ? Object.entries(LISTS).map(([to, [name]]) => ({ to, name })) : [];
  const all = [...themes, ...others, ...(isOpen ? [{ to: null, name: "No theme" }] : [])];
  const list = el("ul.picker", { id: "picker", role: "listbox", "aria-label": "Themes" });
  let [choices, at] = [[], 0];
  const point = (next) => {
    at = clamp(next, 0, choices.length - 1);
    [...list.children].forEach((option, place) => (option.ariaSelected = place === at));
    input.setAttribute("aria-activedescendant", `choice-${at}`);
    list.children[at]?.scrollIntoView({ block: "nearest" });
  };
  const option = ({ name, theme, label }, place) =>
    el(
      "li",
      {
        id: `choice-${place}`,
        role: "option",
        onclick: () => (point(place), input.form.requestSubmit()),
      },
      theme && classMark(theme.theme_class),
      el("span.name", null, label ? [el("b", null, "New theme "), named(label)] : bdi(name)),
      theme && el("span.number.quiet", null, integer(theme.ideas)),
    );
  const narrow = () => {
    const label = input.value.trim();
    choices = matching(all, label).slice(0, MOST_CHOICES);
    const taken = [...shown.themes.map((theme) => theme.label), "No theme"];
    const isTaken = taken.some((name) => fold(name) === fold(label));
    if (isOpen && label && !isTaken) choices.push({ label });
    input.setCustomValidity(choices.length ? "" : "No other theme has this name.");
    setChildren(list, choices.map(option));
    point(0);
  };
  const input = el("input", {
    role: "combobox",
    dir: "auto",
    autocomplete: "off",
    placeholder: isOpen ? "Type a theme’s name, or a new one" : "Type a theme’s name",
    "aria-label": "Theme",
    "aria-controls": "picker",
    "aria-expanded": "true",
    oninput: narrow,
    onkeydown(event) {
      const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (!by || event.isComposing) return;
      event.preventDefault();
      point((at + by + choices.length) % choices.length);
    },
  });
  const quote = Boolean(text) && el("p.idea-text", { dir: "auto" }, oneLine(text));
  narrow();
  if (!(await dialog(title, [quote, input, list], { confirm: "Choose" }))) return null;
  const { to, label } = choices[at];
  return label ? { label } : { to };
}
