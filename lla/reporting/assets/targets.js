// A target is what a row, column or line of a chart stands for: a theme, a phrase, or a facet's value.
import { facets, themeByNumber, themes } from "./data.js";
import { button, own } from "./dom.js";
import { capital } from "./format.js";
import { themeLink } from "./cards.js";
import { openIdeas, phraseRuns, themeWords } from "./reading.js";
import { phraseWords } from "./words.js";

const themeOf = (target) => themeByNumber.get(target.theme);
export const targetName = (target) => themeOf(target)?.label ?? target.phrase ?? target.name;

/** Return the target that a name stands for: a theme, an event, or else a phrase. */
export function namedTarget(name) {
  const theme = themes.find(({ label }) => label === name);
  if (theme) return { theme: theme.theme };
  return facets.get("event")?.has(name) ? { facet: "event", name } : { phrase: name };
}

/** Open the ideas that meet all the targets. A target's `words` are marked. */
export function openTargets(targets, ...introduction) {
  const named = targets.filter((target) => target.facet);
  const phrase = targets.find((target) => target.phrase)?.phrase;
  const query = {
    theme: targets.find(themeOf)?.theme,
    runs: phrase === undefined ? undefined : phraseRuns(phrase),
    where: named.map(({ facet, name }) => [facet, name]),
    marks: targets.flatMap(
      (target) => themeWords(themeOf(target)) ?? phraseWords(target.words ?? ""),
    ),
  };
  const kinds = new Set(
    targets.map((target) => capital(target.facet ?? (target.phrase ? "phrase" : "theme"))),
  );
  openIdeas([...kinds].join(" and "), targets.map(targetName).join(" · "), query, introduction);
}

export function targetLink(target) {
  if (target.theme !== undefined) return themeLink(target.theme);
  if (target.phrase) return button(".text-link", () => openTargets([target]), own(target.phrase));
  if (!facets.has(target.facet)) return own(target.name);
  return button(".theme-link", () => openTargets([target]), own(target.name));
}
