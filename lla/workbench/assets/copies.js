// The Copies screen: confirm or part the groups of copies, and join or dismiss the near misses.
import { recall, remember } from "lla/address.js";
import { bdi, button, clamp, el, setChildren } from "lla/dom.js";
import { integer, pluralise } from "lla/format.js";
import { markedText } from "lla/panel.js";
import { action, countChip, key, meter, orderMenu } from "workbench/controls.js";
import { differences } from "workbench/differences.js";
import { foresee, get, go, post, redraw, state } from "workbench/shell.js";

const EXCERPT = 420;
const QUEUES = { groups: "Groups", misses: "Near misses" };
const ORDERS = { "": "Largest first", unlike: "Least alike first" };

/** The server's latest answer. */
let shown;
/** The place of the line that keys act on. */
let cursor = 0;
/** How many verdicts and steps are under way. A verdict given meanwhile would be given unseen. */
let busy = 0;
let whole = false;
let root, position;
/** The entry that was open at each position of the history, which Undo opens again. */
const decided = new Map();

const isGroup = () => shown.queue === "groups";
const asked = () => ({ queue: recall("queue"), order: recall("order"), id: recall("id") });

function show(changes) {
  remember({ id: "", ...changes });
  busy++;
  return redraw().finally(() => busy--);
}
// --- Drawing.

export async function draw(screen) {
  if (state.position === position - 1 && decided.has(state.position))
    remember(decided.get(state.position), { step: false });
  position = state.position;
  const answer = await get("copies/view", { view: asked() });
  const isOther = answer.open?.id !== shown?.open?.id || answer.queue !== shown?.queue;
  const scroll = screen.querySelector(".theme-list")?.scrollTop;
  [root, shown] = [screen, answer];
  if (isOther) [cursor, whole] = [1, false];
  const focused = document.activeElement.id;
  setChildren(
    root,
    sideList(),
    el("div.card", null, shown.open ? entry(shown.open) : nothingLeft()),
  );
  const list = root.querySelector(".theme-list");
  list.scrollTop = scroll;
  list.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
  if (isOther) scrollTo(0, 0);
  point(cursor, !root.querySelector(`[id="${CSS.escape(focused)}"]`), false);
}

function sideList() {
  const tab = ([queue, name]) => {
    const [done, all] = shown.sizes[queue];
    const left = `${integer(all - done)} left`;
    return countChip(`queue-${queue}`, left, name, () => show({ queue }), queue === shown.queue);
  };
  const line = ({ at, id, done, copies, text }) => {
    const isOpen = at === shown.at;
    const attributes = { tabindex: isOpen ? 0 : -1, "aria-current": isOpen && "true" };
    const content = [
      el("bdi.name", null, text),
      done && el("span.tick", { role: "img", "aria-label": "done" }, "✓"),
      isGroup() && el("span.number", null, integer(copies)),
    ];
    const onclick = () => show({ queue: shown.queue, id });
    return el("li", null, el("button", { ...attributes, onclick }, content));
  };
  // A pair that was joined is no near miss any more, but was a step of the work.
  const [done, all] = shown.sizes[shown.queue].map((n) => n + (isGroup() ? 0 : shown.joined));
  return el(
    "aside",
    null,
    el("p.chips", null, Object.entries(QUEUES).map(tab)),
    el(
      "div.checking",
      null,
      `${integer(done)} of ${integer(all)} ${isGroup() ? "groups confirmed" : "pairs decided"}`,
      meter(done / (all || 1)),
    ),
    isGroup() &&
      all > 1 &&
      orderMenu("copy-order", ORDERS, recall("order"), (order) => show({ order })),
    el("ul.theme-list", { "aria-label": QUEUES[shown.queue] }, shown.entries.map(line)),
    isGroup() &&
      shown.identical > 1 &&
      action(
        ".quiet-button",
        "identical",
        confirmIdentical,
        null,
        `Confirm ${integer(shown.identical)} identical groups`,
      ),
  );
}

function entry({ id, done, copies, wordings, lines }) {
  const all = button(
    ".text-link",
    () => go("themes", { view: "all", copies: id }),
    pluralise(copies ?? 0, "idea"),
  );
  const title = isGroup() ? ["Are these ", all, " copies?"] : "Do these two say the same?";
  const about = isGroup()
    ? "Copies are all counted, but they share one theme and one rank, and lists show only one."
    : "They differ only in small words or endings. Joined, they count as copies of the first.";
  const sameness =
    wordings === 1 ? "The texts are identical." : "What differs from the first wording is marked.";
  const rest = (wordings > 1 ? wordings : isGroup() ? copies : 0) - lines.length;
  return [
    el(
      "header",
      null,
      el("h1", null, title),
      el("p.quiet", null, about, isGroup() && ` ${sameness}`),
      el(
        "div.actions",
        null,
        action(".primary", "yes", yes, "Y", isGroup() ? "Yes, copies" : "Yes, join them"),
        action(
          ".secondary",
          "no",
          no,
          "N",
          isGroup() ? "No, part them all" : "No, keep them apart",
        ),
        action(".secondary", "skip", () => turn(1), "→", "Skip"),
        done && el("span.tick", null, isGroup() ? "✓ Confirmed" : "✓ Kept apart"),
      ),
    ),
    el("ol.ideas", null, lines.map(wording)),
    rest > 0 &&
      el(
        "footer",
        null,
        el("span.note", null, `And ${integer(rest)} more. The number above opens them all.`),
      ),
  ];
}

function wording({ id, text, copies, theme_label }, at, lines) {
  const spans = differences(text, lines[at ? 0 : 1].text);
  const filter = { view: "all", copies: id, ...(isGroup() && { wording: "1" }) };
  return el(
    "li.idea",
    { "data-id": id, tabindex: -1, onfocusin: () => point(at, false) },
    el("p.idea-text", { dir: "auto" }, markedText(text, {}, whole ? Infinity : EXCERPT, spans)),
    el(
      "p.facts",
      null,
      text.length > EXCERPT + 20 && button(".link", expand, whole ? "Show less" : "Read all"),
      copies > 1 && button(".tag", () => go("themes", filter), `sent ${integer(copies)} times`),
      (!at || !isGroup()) && el("span", null, "in ", bdi(theme_label ?? "no theme")),
      isGroup() && button(".link", () => partLine(at), "Not a copy ", key("X")),
      el("span.id", null, "id ", bdi(id)),
    ),
  );
}

function nothingLeft() {
  const other = isGroup() ? "misses" : "groups";
  const left = shown.sizes[other][1] - shown.sizes[other][0];
  const any = shown.sizes[shown.queue][1] > 0 || (!isGroup() && shown.joined > 0);
  const [title, about] = isGroup()
    ? [
        any ? "Every group is confirmed" : "There are no copies",
        "Copies say the same, word for word.",
      ]
    : [
        any ? "Every near miss is decided" : "There are no near misses",
        "We suggest only ideas that differ in small words or endings. To join others, select them in Themes.",
      ];
  const next = left
    ? [() => show({ queue: other }), `On to the ${QUEUES[other].toLowerCase()}`]
    : [() => go("share"), "On to Share"];
  const onward = action(".primary", "onward", next[0], null, next[1]);
  return el(
    "header.done",
    null,
    el("h1", null, title),
    el("p.quiet", null, about),
    el("p", null, onward),
  );
}

function point(at, focus = true, scroll = focus) {
  const items = [...root.querySelectorAll(".idea")];
  cursor = clamp(at, 0, items.length - 1);
  items.forEach((item, place) => item.classList.toggle("cursor", place === cursor));
  if (focus) (items[cursor] ?? root.querySelector("#onward")).focus({ preventScroll: true });
  if (scroll) items[cursor]?.scrollIntoView({ block: "nearest" });
}

// --- Verdicts.

/** Send a verdict on the open entry. */
async function decide(route, values = {}, stay = "") {
  if (busy) return;
  const view = { ...asked(), queue: shown.queue, id: stay, from: shown.at };
  const options = { label: "Working on the copies", redraw: false };
  busy++;
  decided.set(state.position, { queue: shown.queue, id: shown.open?.id ?? "" });
  try {
    const answer = await post(`copies/${route}`, { ...values, id: shown.open?.id, view }, options);
    if (recall("section") === "copies") {
      remember({ queue: answer.queue, id: answer.open?.id ?? "" }, { step: false });
      foresee("copies/view", { view: asked() }, answer);
    }
    await redraw();
  } finally {
    busy--;
  }
}

const yes = () => (isGroup() && shown.open.done ? turn(1) : decide(isGroup() ? "confirm" : "join"));
const no = () => (!isGroup() && shown.open.done ? turn(1) : decide(isGroup() ? "part" : "dismiss"));
const confirmIdentical = () => decide("confirm_identical");

function partLine(at) {
  const { lines } = shown.open;
  return decide("part", { line: lines[at].id }, lines[at ? 0 : 1].id);
}

function turn(by) {
  const next = shown.entries.find(({ at }) => at === (shown.at ?? -1) + by);
  if (next) show({ queue: shown.queue, id: next.id });
}

function expand() {
  whole = !whole;
  redraw();
}

const isOpen = () => Boolean(shown.open);

export const keys = [
  { key: "y", does: "Yes, they are copies", act: yes, when: isOpen },
  { key: "n", does: "No, they are not", act: no, when: isOpen },
  { key: ["ArrowRight", "s"], does: "Skip to the next", act: () => turn(1) },
  { key: "ArrowLeft", does: "Go to the one before", act: () => turn(-1), when: isOpen },
  { key: ["j", "ArrowDown"], does: "Next wording", act: () => point(cursor + 1), when: isOpen },
  { key: ["k", "ArrowUp"], does: "Wording before", act: () => point(cursor - 1), when: isOpen },
  {
    key: "x",
    does: "Take this wording out of the group",
    act: () => partLine(cursor),
    when: () => isOpen() && isGroup(),
  },
  { key: ["Enter", "o"], does: "Read the whole texts", act: expand, when: isOpen },
  {
    key: "q",
    does: "Switch between groups and near misses",
    act: () => show({ queue: isGroup() ? "misses" : "groups" }),
  },
];
