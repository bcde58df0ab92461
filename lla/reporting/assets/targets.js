// A target is what a row, column or line of a chart stands for: a theme, or a value of a facet.
import { facets, themeByNumber } from "./data.js";
import { button, own } from "./dom.js";
import { capital } from "./format.js";
import { themeLink } from "./cards.js";
import { openIdeas, themeWords } from "./reading.js";
import { phraseWords } from "./words.js";

const themeOf = (target) => themeByNumber.get(target.theme);
export const targetName = (target) => themeOf(target)?.label ?? target.name;

/** Open the ideas that meet all the targets. A target's `words` are marked. */
export function openTargets(targets, ...introduction) {
  const named = targets.filter((target) => target.facet);
  const query = {
    theme: targets.find(themeOf)?.theme,
    where: named.map(({ facet, name }) => [facet, name]),
    marks: targets.flatMap((target) => themeWords(themeOf(target)) ?? phraseWords(target.words ?? "")),
  };
  const kinds = new Set(targets.map((target) => capital(target.facet ?? "theme")));
  openIdeas([...kinds].join(" and "), targets.map(targetName).join(" · "), query, introduction);
}

export function targetLink(target) {
  if (target.theme !== undefined) return themeLink(target.theme);
  if (!facets.has(target.facet)) return own(target.name);
  return button(".theme-link", () => openTargets([target]), own(target.name));
}
