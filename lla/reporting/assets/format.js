// Numbers and dates in words.

const GROUPED = new Intl.NumberFormat("en");

export const integer = (value) => GROUPED.format(Math.round(value));
export const pluralise = (count, noun) => `${integer(count)} ${noun}${count === 1 ? "" : "s"}`;
export const capitalise = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export function percent(share) {
  const size = Math.abs(share);
  if (size > 0 && size < 0.0005) return "<0.1%";
  return `${(100 * share).toFixed(size > 0 && size < 0.0095 ? 1 : 0)}%`;
}

/** The share of the ideas that lie below one. No idea lies above all, as it is one of them. */
export const percentile = (share) => percent(Math.min(share, 0.99));

export function decimal(value) {
  if (Number.isInteger(value) || Math.abs(value) >= 100) return integer(value);
  return Math.abs(value) >= 0.095 ? value.toFixed(2) : String(Number(value.toPrecision(2)));
}

const FORMATS = {
  percent,
  percentile,
  fine: (share) =>
    share >= 0.0005 && share < 0.1 ? `${(100 * share).toFixed(1)}%` : percent(share),
  times: (value) => `${value.toFixed(1)}×`,
  fixed: (value) => value.toFixed(2),
  signed: (value) =>
    `${value >= 0.005 ? "+" : value <= -0.005 ? "−" : ""}${Math.abs(value).toFixed(2)}`,
  chance: (value) => (value < 0.001 ? "<0.001" : value.toFixed(3)),
};

export function formatted(value, format) {
  if (value === null || value === undefined) return "–";
  if (typeof value === "boolean") return value ? "yes" : "no";
  return typeof value === "number" ? (FORMATS[format] ?? decimal)(value) : value;
}

export function month(day) {
  const style = { month: "short", year: "numeric", timeZone: "UTC" };
  return new Date(day).toLocaleDateString("en", style);
}

export function truncate(text, most) {
  const letters = Array.from(text.slice(0, 2 * most + 2));
  return letters.length <= most
    ? text
    : `${letters
        .slice(0, most - 1)
        .join("")
        .trimEnd()}…`;
}

/** The start of an idea on one line, in which its title must not run into the rest. */
export const oneLine = (text) => truncate(text.trim().replace(/\s*\n\s*/g, " / "), 140);
