// The Codes screen: write the frame, code one answer at a time, and read the shares.
// The model's guess is never shown to the coder, as it would pull their codes towards it.
import { bdi, button, el, setChildren } from "lla/dom.js";
import { integer, percent, pluralise } from "lla/format.js";
import { openPanel } from "lla/panel.js";
import { resultView } from "lla/results.js";
import { adoptSections, currentStep, ideaPages, stepHeader, toStep } from "workbench/blocks.js";
import { dialog, field, fileDrop, key, matching, option } from "workbench/controls.js";
import { announce, download, get, post, refusal, state, undo, upload } from "workbench/shell.js";

// The keys 1 to 9 reach this many codes. With more, the search box has the focus.
const NUMBERED = 9;
// The model is fitted again after this many answers.
const REFIT_EVERY = 5;

/** The server's frame. `codes`, `known` and `recheck` are maps. */
let frame = null;
// Settles when the latest coded answer is on disk, or has failed.
let saving = Promise.resolve();
let shown = null;

export async function draw(root) {
  let loaded, awaited;
  // A frame that was read before a save would make that answer look undone.
  while (awaited !== saving) {
    await (awaited = saving);
    loaded = await get("codes/frame");
  }
  const before = frame;
  const [codes, known, recheck] = ["codes", "known", "recheck"].map((key) => new Map(loaded[key]));
  const reworded = new Set(loaded.reworded);
  frame = { ...loaded, codes, known, recheck, reworded, folder: state.folder };
  resume(before);
  const steps = [
    { id: "frame", name: "Write the codes", ready: true, view: frameView },
    { id: "code", name: "Code answers", ready: codes.size > 0, view: codingView },
    { id: "results", name: "See the shares", ready: codes.size > 0, view: resultsView },
  ];
  const step = currentStep(steps, known.size ? "code" : "frame");
  if (step.id !== shown) scrollTo(0, 0);
  shown = step.id;
  const header = stepHeader("Codes", steps, step);
  if (shown === "results" && !root.querySelector(".blocks"))
    setChildren(root, header, el("p.empty", { role: "status" }, "Counting…"));
  setChildren(root, header, await step.view());
  if (shown === "code") showAnswer();
}

// --- The frame.

const usesOf = (code) => [...frame.known.values()].filter((codes) => codes.includes(code)).length;
const DESCRIBE = "Use the words and the language of the answers.";

function codeFields(name, description) {
  // The box is for a long description, and not for several lines, so Enter ends the dialog.
  const onkeydown = (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    event.target.form.requestSubmit();
  };
  return [
    field("Name", el("input", { name: "name", value: name, required: true, dir: "auto" })),
    field(
      "Description",
      el("textarea", { name: "description", rows: 3, dir: "auto", onkeydown }, description),
      DESCRIBE,
    ),
  ];
}

async function addCode(name = "", description = "") {
  const form = await dialog("A new code", codeFields(name, description), { confirm: "Add" });
  if (form) await post("codes/add", Object.fromEntries(form));
}

async function editCode(code) {
  const fields = codeFields(code, frame.codes.get(code));
  const form = await dialog("Change the code", fields, { confirm: "Save" });
  if (form) await post("codes/rename", { code, ...Object.fromEntries(form) });
}

async function deleteCode(code) {
  const others = [...frame.codes.keys()].filter((name) => name !== code);
  const touched = others.length ? usesOf(code) : frame.known.size;
  if (!touched) return post("codes/remove", { code });
  const choices = [
    option("", "Only take this code off them"),
    others.map((name) => option(name, `Give them “${name}” instead`)),
  ];
  const body = others.length
    ? field(
        `You gave it to ${pluralise(touched, "answer")}`,
        el("select", { name: "into" }, choices),
        "They stay coded. One that is left with no code counts as “none fits”.",
      )
    : el(
        "p",
        null,
        `It is the last code, so your ${pluralise(touched, "coded answer")} will go too.`,
      );
  const form = await dialog(`Delete “${code}”?`, body, { confirm: "Delete" });
  if (form) await post("codes/remove", { code, into: form.get("into") || null });
}

function codeRow([code, description], at) {
  const uses = usesOf(code);
  const action = (name, act) =>
    el(
      "button.quiet-button",
      {
        type: "button",
        "aria-label": `${name} ${code}`,
        "data-focus": `${name}-${at}`,
        onclick: () => act(code),
      },
      name,
    );
  return el(
    "li",
    null,
    el("div", null, el("b", null, bdi(code)), el("p.note", { dir: "auto" }, description)),
    uses ? button(".text-link.note", () => openCoded(code), `${integer(uses)} coded`) : el("span"),
    action("Change", editCode),
    action("Delete", deleteCode),
  );
}

// What is typed for the next code outlives a redraw.
const adder = el(
  "form.add-code",
  {
    async onsubmit(event) {
      event.preventDefault();
      const values = Object.fromEntries(new FormData(adder));
      adder.reset();
      adder.elements.name.focus();
      await post("codes/add", values).catch((failure) => {
        for (const name in values) adder.elements[name].value ||= values[name];
        throw failure;
      });
    },
  },
  field("Name", el("input", { id: "code-name", name: "name", required: true, dir: "auto" })),
  field(
    "Description",
    el("input", { id: "code-words", name: "description", dir: "auto", placeholder: DESCRIBE }),
  ),
  el("button.secondary", null, "Add"),
);

function frameView() {
  const { codes, known, themes } = frame;
  const list = el(
    "div.card",
    null,
    el("h2", null, codes.size ? pluralise(codes.size, "code") : "What do you want to count?"),
    el(
      "p.note",
      null,
      "A code is a subject of your own choosing. An answer can have several, or none. " +
        "You code some answers, and lla learns from them to code the rest.",
    ),
    adder,
    el("ol.code-list", null, [...codes].map(codeRow)),
  );
  const side = el(
    "aside",
    null,
    codes.size > 0 && button(".primary", () => toStep("code"), "Next: code answers"),
    themes > 0 &&
      button(
        codes.size ? ".secondary" : ".primary",
        () => post("codes/from_themes"),
        `${codes.size ? "Add" : "Start from"} the ${pluralise(themes, "theme")}`,
      ),
    fileDrop("Load codes from a file", "Columns: code, description", (file) =>
      upload("codes/load_codes", file),
    ),
    codes.size > 0 && [
      fileDrop("Load coded answers", "Columns: id, codes", (file) =>
        upload("codes/load_known", file),
      ),
      button(".link", () => download("codes/codes_file"), "Download the codes"),
      known.size > 0 &&
        button(".link", () => download("codes/known_file"), "Download the coded answers"),
    ],
  );
  return [recheckNote(), el("div.with-side", null, list, side)];
}

/** Remind the coder of the answers whose codes may no longer be right. */
function recheckNote() {
  const { recheck, reworded } = frame;
  const note = (ids, values, ...told) =>
    ids.length > 0 &&
    el(
      "p.caveat.actions",
      null,
      el("span", null, told),
      button(".link", () => revisit(ids), "Read them again"),
      button(".link", () => post("codes/trust", values), "They are right as they are"),
    );
  const names = [...new Set([...recheck.values()].flat())];
  const added = names.length > 3 ? pluralise(names.length, "code") : `“${names.join("”, “")}”`;
  return [
    note(
      [...reworded],
      { reworded: true },
      `A later export changed the text of ${pluralise(reworded.size, "answer")} that you coded.`,
    ),
    note(
      [...recheck.keys()],
      {},
      `You coded ${pluralise(recheck.size, "answer")} before adding `,
      bdi(added),
      `, so ${names.length > 1 ? "those shares" : "its share"} may be too low.`,
    ),
  ];
}

// --- The order of the answers. They are all ids.

let current = null;
// Those to go back to, those that come next whatever is proposed, and the proposed ones.
let [past, ahead, proposed] = [[], [], []];
const skipped = new Set();
const texts = new Map();
let chosen = new Set();
let fit = null;

/** Compare two answers' codes. An answer that is not coded has undefined. */
const isSame = (ours, theirs) => ours?.toSorted().join("|") === theirs?.toSorted().join("|");

function propose(rows) {
  for (const { id, text } of rows) texts.set(id, text);
  proposed = rows.map(({ id }) => id);
}

function moveTo(id) {
  const waiting = proposed.filter((each) => !frame.known.has(each));
  current = id ?? waiting.find((each) => !skipped.has(each)) ?? waiting[0] ?? null;
  chosen = new Set(frame.known.get(current));
  finder.value = "";
}

/** Fit the place in the order to a frame that was loaded anew. An undone answer comes back. */
function resume(before) {
  texts.clear();
  propose(frame.next);
  const isOpen = (id) => frame.known.has(id) || texts.has(id) || skipped.has(id);
  if (before?.folder !== frame.folder || before.answers !== frame.answers) {
    [past, ahead, fit] = [[...frame.known.keys()], [], null];
    skipped.clear();
    return moveTo(null);
  }
  const changed = (id) => !isSame(before.known.get(id), frame.known.get(id));
  const undone = [...before.known.keys()].filter(changed);
  const isSameFrame = String([...before.codes.keys()]) === String([...frame.codes.keys()]);
  if (undone.length === 1 && isSameFrame) {
    if (current !== null && current !== undone[0]) ahead.unshift(current);
    past = past.filter((id) => id !== undone[0]);
    moveTo(undone[0]);
  } else if (current !== null && !before.known.has(current) && frame.known.has(current)) {
    past.push(current);
    moveTo(ahead.shift());
  } else if (current === null || changed(current)) moveTo(current);
  past = past.filter(isOpen);
  chosen = new Set([...chosen].filter((code) => frame.codes.has(code)));
}

function revisit(ids) {
  document.getElementById("panel").close();
  ahead = [...new Set([...ids, current, ...ahead])].filter((id) => id !== null);
  moveTo(ahead.shift());
  return toStep("code");
}

function forward() {
  past.push(current);
  moveTo(ahead.shift());
  showAnswer();
}

function back() {
  if (!past.length) return announce("This is the first answer.");
  if (current !== null) ahead.unshift(current);
  moveTo(past.pop());
  showAnswer();
}

function skip() {
  if (current === null) return;
  if (!frame.known.has(current)) skipped.add(current);
  // If every proposed answer is skipped, they take turns.
  proposed = [...proposed.filter((id) => id !== current), current];
  forward();
}

let sinceFit = 0;

async function save(codes) {
  // An answer whose text has not arrived cannot have been read.
  if (current === null || !texts.has(current)) return;
  const [id, earlier] = [current, frame.known.get(current)];
  const isDoubted = frame.recheck.has(id) || frame.reworded.has(id);
  if (isSame(earlier, codes) && !isDoubted) return forward();
  frame.known.set(id, codes);
  frame.recheck.delete(id);
  frame.reworded.delete(id);
  skipped.delete(id);
  forward();
  const request = post("codes/mark", { id, codes }, { redraw: false });
  try {
    saving = request.catch(() => {});
    await request;
  } catch (failure) {
    if (earlier) frame.known.set(id, earlier);
    else frame.known.delete(id);
    if (current !== null && current !== id) ahead.unshift(current);
    past = past.filter((each) => each !== id);
    moveTo(id);
    chosen = new Set(codes.filter((code) => frame.codes.has(code)));
    showAnswer();
    throw failure;
  }
  if (++sinceFit >= REFIT_EVERY || current === null) refit();
}

function confirm() {
  if (chosen.size) return save([...chosen]);
  if (frame.known.get(current)?.length === 0) return save([]);
  if (current !== null) announce("Choose a code, or press 0 if none fits.");
}

let refitting = false;

async function refit() {
  if (refitting) return void (sinceFit = REFIT_EVERY);
  [refitting, sinceFit] = [true, 0];
  try {
    fit = await get("codes/fit");
    propose(fit.next);
  } catch (failure) {
    // Codes whose words no answer uses have no model until an answer is coded.
    refusal(failure);
    fit = null;
  } finally {
    refitting = false;
  }
  if (shown !== "code" || card.offsetParent === null) return;
  if (current === null) {
    moveTo(null);
    showAnswer();
  } else showProgress();
  if (sinceFit >= REFIT_EVERY) refit();
}

// --- Coding.

const quote = el("blockquote", { id: "answer", dir: "auto", "aria-live": "polite", tabindex: 0 });
const place = el("p.eyebrow");
const choices = el("div.code-choices", { id: "choices", role: "group", "aria-label": "Codes" });
const picked = el("p.chips.picked-codes", { "aria-live": "polite" });
const progress = el("div.coding-progress");
const reminder = el("div");
const finder = el("input", {
  id: "finder",
  type: "search",
  autocomplete: "off",
  "aria-label": "Find a code",
  placeholder: "Type to find a code, then Enter",
  oninput: () => showChoices(0),
  onkeydown: finderKey,
});
const command = (kind, act, name, shortcut) =>
  button(kind, () => (focusCoder(), act()), name, " ", key(shortcut));
const card = el(
  "div.coder",
  { id: "coder", tabindex: -1 },
  el(
    "div.card.reading",
    null,
    place,
    quote,
    picked,
    el(
      "div.actions",
      null,
      command(".primary", confirm, "Save and next", "Enter"),
      command(".secondary", () => save([]), "None fits", "0"),
      command(".secondary", back, "Back", "←"),
      command(".secondary", skip, "Skip", "→"),
    ),
    progress,
  ),
  el(
    "div.card.choosing",
    null,
    finder,
    choices,
    button(".link", () => addCode(finder.value), "A new code…"),
  ),
);
let highlighted = 0;

const focusCoder = () =>
  (frame.codes.size > NUMBERED ? finder : card).focus({ preventScroll: true });

function matches() {
  const codes = [...frame.codes].map(([name, about]) => ({ name, about }));
  return matching(codes, finder.value).map(({ name }) => name);
}

function toggle(code) {
  if (code === undefined || current === null) return;
  if (!chosen.delete(code)) chosen.add(code);
  finder.value = "";
  showChoices(0);
}

const numbered = (key) => toggle([...frame.codes.keys()][key - 1]);
const hasNumbers = () => [...frame.codes.keys()].some((name) => /^\d/.test(name));

/** While the search box is empty, it passes on the keys that code. */
function finderKey(event) {
  const { key, ctrlKey, metaKey, altKey, shiftKey, isComposing } = event;
  const found = matches();
  const step = (by) => () => showChoices((highlighted + by + found.length) % found.length);
  const acts = finder.value
    ? { Enter: () => toggle(found[highlighted]), ArrowDown: step(1), ArrowUp: step(-1) }
    : { Enter: confirm, ArrowLeft: back, ArrowRight: skip, Escape: () => card.focus() };
  if (!finder.value && /^\d$/.test(key) && !(hasNumbers() && key > 0))
    acts[key] = key > 0 ? () => numbered(key) : () => save([]);
  const isUndo = key === "z" && !shiftKey && !finder.value;
  // A name such as 01 must not be taken for “none fits”.
  if (found.some((name) => name.startsWith("0"))) delete acts[0];
  const act = ctrlKey || metaKey ? isUndo && undo : !altKey && !isComposing && acts[key];
  if (!act) return;
  event.preventDefault();
  if (!event.repeat || key.startsWith("Arrow")) act();
}

function showChoices(at) {
  highlighted = at;
  const names = [...frame.codes.keys()];
  const withKeys = names.length <= NUMBERED || !hasNumbers();
  const focused = choices.contains(document.activeElement) && document.activeElement.value;
  const choice = (code, order) => {
    const number = names.indexOf(code) + 1;
    const box = el("input", { type: "checkbox", value: code, checked: chosen.has(code) });
    box.onchange = () => toggle(code);
    return el(
      finder.value && order === at ? "label.highlighted" : "label",
      { title: frame.codes.get(code) },
      box,
      el("span", null, bdi(code), el("small", { dir: "auto" }, frame.codes.get(code))),
      withKeys && number <= NUMBERED && key(number),
    );
  };
  const found = matches();
  setChildren(choices, found.length ? found.map(choice) : el("p.empty", null, "No code has that."));
  choices.classList.toggle("many", names.length > NUMBERED);
  choices.querySelector(".highlighted")?.scrollIntoView({ block: "nearest" });
  [...choices.querySelectorAll("input")].find(({ value }) => value === focused)?.focus();
  setChildren(
    picked,
    [...chosen].map((code) => el("span.chip", null, bdi(code))),
    !chosen.size && frame.known.get(current)?.length === 0 && el("span.chip", null, "None fits"),
  );
}

async function showAnswer() {
  const id = current;
  const status = frame.known.has(id) ? " · coded before" : skipped.has(id) ? " · skipped" : "";
  setChildren(place, id === null ? "Done" : ["Answer ", bdi(id), status]);
  setChildren(reminder, recheckNote());
  const isEnd = fit?.next.length === 0 || frame.next.length === 0;
  quote.textContent =
    id === null ? (isEnd ? "Every answer is coded." : "Finding more…") : (texts.get(id) ?? "…");
  quote.dataset.id = id ?? "";
  quote.scrollTop = 0;
  showChoices(0);
  showProgress();
  if (!document.querySelector("dialog[open]")) focusCoder();
  // The proposed answers come with their texts. Any other is fetched a step early.
  for (const each of [id, ahead[0], past.at(-1)]) {
    if (each == null || texts.has(each)) continue;
    texts.set(each, await get("codes/text", { id: each }));
    if (each === current) quote.textContent = texts.get(each);
  }
}

function showProgress() {
  const figure = (id, value, ...meaning) =>
    el("p", { id }, el("b", null, value), el("span.note", null, meaning));
  const { size } = frame.known;
  const isTested = fit?.agreement != null;
  setChildren(
    progress,
    figure(
      "coded",
      size ? button(".text-link", () => openCoded(), integer(size)) : "0",
      `of ${integer(frame.answers)} answers coded. A few hundred give shares to publish.`,
    ),
    figure(
      "agreement",
      isTested ? percent(fit.agreement) : "–",
      isTested
        ? `agreement (F1) with you, on ${integer(fit.tested)} random answers, each hidden from lla in turn.`
        : "Agreement shows once 20 answers can be tested. lla hides its guess, so as not to sway you.",
    ),
    size > 0 &&
      fit &&
      figure(
        "margin",
        `±${Math.ceil(100 * fit.margin)}`,
        "points is the widest margin of a share.",
      ),
    skipped.size > 0 &&
      el(
        "p.note.skipped",
        null,
        `${pluralise(skipped.size, "answer")} skipped. Leaving out the hard ones skews the shares. `,
        button(".link", () => revisit([...skipped]), "Code them now"),
      ),
  );
}

function codingView() {
  refit();
  return [reminder, card];
}

const coding = (act) => ({
  when: () => shown === "code",
  act: (event) => event.repeat || act(event.key),
});

export const keys = [
  { key: [..."123456789"], shown: "1–9", does: "Give or take off a code", ...coding(numbered) },
  { key: "/", does: "Find a code by typing", ...coding(() => finder.focus()) },
  { key: "Enter", does: "Save, and show the next answer", ...coding(confirm) },
  { key: "0", does: "Save that no code fits", ...coding(() => save([])) },
  { key: "ArrowRight", does: "Skip this answer", ...coding(skip) },
  { key: "ArrowLeft", does: "Go back an answer", ...coding(back) },
  { key: "n", does: "Add a code", act: () => addCode() },
];

// --- The shares, and the answers behind each number.

function answerFacts({ id, score }) {
  const own = frame.known.get(id);
  if (!own && score === 1) return "It has the words of an answer that you coded";
  if (!own) return score ? `Coded by lla, ${percent(score)} sure` : "lla finds no code for it";
  return [
    el("span", null, "Coded by you: ", bdi(own.join(", ") || "none fits")),
    button(".link", () => revisit([id]), "Change"),
  ];
}

async function openAnswers(eyebrow, title, route, values) {
  openPanel(eyebrow, title, await ideaPages(route, values, "answer", answerFacts));
}

const openCoded = (code) => openAnswers("Coded by you", code ?? "All", "codes/coded", { code });

async function resultsView() {
  let answer;
  try {
    answer = await get("codes/results");
  } catch (failure) {
    return el("p.caveat", null, refusal(failure));
  }
  const { shares, suggestions, uncoded, notes, themes } = answer;
  const openUncoded = (theme) => {
    const title = themes.find((each) => each.theme === theme)?.label ?? "All";
    openAnswers("No code fits", title, "codes/ideas", { theme });
  };
  const follow = (_, [{ name }]) => openAnswers("Code", name, "codes/ideas", { code: name });
  const [{ lead, sentences, blocks }] = adoptSections(answer, follow);
  const chart = {
    kind: "ranges",
    title: "Each code’s share",
    note: "The line is the 95% interval. Quote the share, which allows for the model’s errors.",
    items: shares.map(({ code, share, low, high }) => {
      return { facet: "code", name: code, value: share, low, high, sure: true };
    }),
    baseline: 0,
    format: "percent",
  };
  const suggestion = ({ theme, label, ideas, example }) =>
    el(
      "li",
      null,
      el("div", null, el("b", null, bdi(label)), el("p.note.example", { dir: "auto" }, example)),
      button(".text-link.note", () => openUncoded(theme), pluralise(ideas, "answer")),
      button(".quiet-button", () => addCode(label), "Make it a code"),
    );
  return [
    recheckNote(),
    resultView({ lead, sentences: [...sentences, ...notes], blocks: [chart, blocks[0]] }),
    uncoded > 0 &&
      el(
        "div.card.uncoded",
        null,
        el(
          "h3",
          null,
          "No code fits ",
          button(".text-link", () => openUncoded(), pluralise(uncoded, "answer")),
        ),
        el(
          "p.note",
          null,
          suggestions.length
            ? "They gather in these themes. Each may need a new code."
            : "They gather in no one theme.",
        ),
        el("ol.code-list", null, suggestions.map(suggestion)),
      ),
  ];
}
