// Lists with a figure for each entry: estimates with their intervals, and phrases.
import { button, el, own, paged, tipped } from "./dom.js";
import { capital, formatted, whole } from "./format.js";
import { chip, openPhrase } from "./reading.js";
import { openTargets, targetLink } from "./targets.js";

const FIRST_RANGES = 24;

export function rangesBlock({ items, format, baseline, parts }) {
  if (!items.length) return el("p.empty", null, "There is nothing to show.");
  const ends = [
    baseline,
    ...items.flatMap(({ value, low, high }) => [value, low ?? value, high ?? value]),
  ];
  const [least, most] = [Math.min(...ends), Math.max(...ends)];
  const at = (value) => 2 + (96 * (value - least)) / (most - least || 1);
  const shown = (value) => formatted(value, format);

  function range(item) {
    const { value, low, high } = item;
    const sure = item.sure ?? (low !== null && (low > baseline || high < baseline));
    const side = !sure ? "unsure" : value > baseline ? "above" : "below";
    const label =
      low === null ? shown(value) : `${shown(value)}, 95% interval ${shown(low)} to ${shown(high)}`;
    return el(
      "li.range",
      null,
      el("span.name", null, targetLink(item)),
      el(
        `span.gauge.${side}`,
        { role: "img", "aria-label": label, ...tipped(label) },
        el("span.baseline", { style: `left: ${at(baseline)}%` }),
        low !== null &&
          el("span.interval", { style: `left: ${at(low)}%; width: ${at(high) - at(low)}%` }),
        el("span.estimate", { style: `left: ${at(value)}%` }),
      ),
      el("span.number", null, shown(value)),
      parts &&
        el(
          "span.parts",
          null,
          parts.values.map((name, place) => {
            const open = () => openTargets([item, { facet: parts.facet, name }]);
            const count = item.parts[place];
            return count ? button(`.part.${name}`, open, `${whole(count)} ${name}`) : el("span");
          }),
        ),
    );
  }

  const list = el(parts ? "ol.ranges.with-parts" : "ol.ranges", {
    style: `--parts: ${parts?.values.length ?? 0}`,
  });
  const more = paged(items, list, range, FIRST_RANGES, 60);
  list.prepend(
    el(
      "li.range.scale",
      { "aria-hidden": "true" },
      el("span.name"),
      el("span.gauge", null, el("small", { style: `left: ${at(baseline)}%` }, shown(baseline))),
    ),
  );
  return [list, more];
}

export function phrasesBlock({ items }) {
  if (!items.length) return el("p.empty", null, "None stands out.");
  return el(
    "dl.phrases",
    null,
    items.map((item) => {
      const where = item.facet ? [[item.facet, item.name]] : [];
      return [
        el("dt", null, item.facet ? targetLink(item) : capital(item.name)),
        el(
          "dd.chips",
          null,
          item.phrases.map(([phrase, ideas]) =>
            chip(
              () => openPhrase(phrase, { where }),
              own(phrase),
              ideas ? el("small", null, whole(ideas)) : null,
            ),
          ),
        ),
      ];
    }),
  );
}
