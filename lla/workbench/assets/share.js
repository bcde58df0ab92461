// The Share screen: check what is masked, choose what the report shows, and export it.
import { recall, remember } from "lla/address.js";
import { bdi, button, el, setChildren } from "lla/dom.js";
import { integer, pluralise } from "lla/format.js";
import { countChip, dialog, field, ticks } from "workbench/controls.js";
import { announce, fileAddress, get, post, redraw, state } from "workbench/shell.js";

const MASKED = {
  "e-mail": "E-mail addresses",
  phone: "Phone numbers",
  word: "Your words",
  id: "Personal ids",
};
const READABLE = {
  name: "Possible names",
  "user name": "User names",
  link: "Links",
  number: "Long numbers",
};
const FILES = [
  ["report.html", "Report", "A page to explore.", true],
  ["brief.docx", "Brief", "A short Word document to edit.", true],
  ["report.xlsx", "Workbook", "Every row and column, unmasked. A withdrawn row has only its id.", false],
  ["steering.toml", "Steering file", "Your edits, to repeat them.", false],
];
// Long enough to type a name without a search for each letter.
const TYPING_MILLISECONDS = 200;
// A longer selection is a passage, and better withdrawn than masked.
const SELECTION_CHARACTERS = 120;

const byId = (id) => document.getElementById(id);
const selection = () => getSelection().toString().trim().slice(0, SELECTION_CHARACTERS);

export const keys = [
  { key: "/", does: "Type a word or name to mask", act: () => byId("mask-word").focus() },
  { key: "m", does: "Mask the selected text", act: () => mask(selection()), when: selection },
  { key: "e", does: "Export", act: exportFiles },
];

// These outlive a redraw, which would otherwise lose what is being typed.
let word, title, list;
// While a tick is being saved and drawn, the boxes are ahead of the server's view, and stay.
let [settingsCard, ticking] = [null, 0];

export async function draw(root) {
  const view = await get("share/view");
  if (!list) makeControls();
  const kinds = Object.keys({ ...MASKED, ...READABLE });
  const kind = recall("kind") || (kinds.find((each) => view.counts[each]) ?? "name");
  if (document.activeElement !== title) title.value = view.title;
  title.dataset.sent = view.title;
  title.placeholder = view.default_title;
  word.value = recall("word");
  list.dataset.kind = kind;
  await fillList();
  const checking = el("div.card", null, masking(view, kind), list);
  if (!ticking) settingsCard = settings(view);
  setChildren(root, checking, el("div.share-side", null, files(view), settingsCard));
}

function makeControls() {
  let timer;
  const oninput = () => {
    remember({ section: "share", word: word.value.trim() }, { step: false });
    clearTimeout(timer);
    timer = setTimeout(fillList, TYPING_MILLISECONDS);
  };
  const label = "A word or name to mask";
  const names = { id: "mask-word", placeholder: label, "aria-label": label, autocomplete: "off" };
  word = el("input", { ...names, dir: "auto", oninput });
  // No redraw, which would swallow the click that ended the typing.
  const onchange = async () => {
    if (title.value === title.dataset.sent) return;
    title.dataset.sent = title.value;
    await post("share/title", { title: title.value }, { redraw: false }).catch((failure) => {
      delete title.dataset.sent;
      throw failure;
    });
    const view = await get("share/view");
    setChildren(byId("share-files"), fileList(view));
  };
  // After a failure the same text is no change, and Enter tries it again.
  const onkeydown = ({ key }) => key === "Enter" && onchange();
  title = el("input", { id: "share-title", dir: "auto", onchange, onkeydown });
  const onpointerup = () => selection() && (word.value = selection());
  list = el("div.pieces", { onpointerup });
}

// Masking.

async function mask(text) {
  if (!text.trim()) return word.focus();
  await post("share/mask", { word: text }, { redraw: false });
  remember({ word: "" }, { step: false });
  await redraw();
}

function masking({ counts, mask: words }, chosen) {
  const tab = ([kind, name]) => {
    const choose = () => {
      remember({ section: "share", kind, word: "" });
      redraw();
    };
    const [count, wanted] = [integer(counts[kind] ?? 0), kind !== "id" || counts.id > 0];
    return wanted && countChip(`kind-${kind.replace(" ", "-")}`, count, name, choose, kind === chosen);
  };
  const tabs = (heading, kinds) => [
    el("dt", null, heading),
    el("dd.chips", null, Object.entries(kinds).map(tab)),
  ];
  const onsubmit = (event) => {
    event.preventDefault();
    mask(word.value);
  };
  const own = (each) => {
    const unmask = () => post("share/unmask", { word: each });
    const names = { type: "button", "aria-label": `Unmask ${each}`, onclick: unmask };
    return el("button.chip", names, bdi(each), el("small", null, "✕"));
  };
  const submit = el("button.secondary", { id: "mask" }, "Mask everywhere");
  return [
    el("h1", null, "Check before you share"),
    el(
      "p.quiet",
      null,
      "We mask e-mail addresses and phone numbers. ",
      el("b", null, "Names, street addresses, links and account numbers stay readable"),
      " unless you mask them, and our lists of them are only hints.",
    ),
    el("form.mask-form", { onsubmit }, word, submit),
    el(
      "dl",
      null,
      words.length > 0 && [el("dt", null, "Your words"), el("dd.chips", null, words.map(own))],
      tabs("Masked", MASKED),
      tabs("Not masked", READABLE),
    ),
  ];
}

let latestList = 0;

async function fillList() {
  const [turn, asked] = [++latestList, { kind: list.dataset.kind, word: recall("word") }];
  const key = JSON.stringify(asked);
  const wanted = list.dataset.key === key ? list.querySelectorAll("li").length : 0;
  const items = el("ol");
  const more = button(".more", async () => (await extend())[0]?.querySelector("button").focus());
  let total = 0;
  async function extend() {
    const offset = items.children.length;
    const page = await get("share/pieces", { ...asked, offset });
    // A second click has asked for the same page.
    if (offset !== items.children.length) return [];
    const made = page.entries.map((entry, at) => piece(entry, offset + at));
    items.append(...made);
    total = page.total;
    more.hidden = items.children.length >= total;
    more.textContent = `Show more of the ${integer(total)}`;
    return made;
  }
  do await extend();
  while (items.children.length < Math.min(wanted, total));
  if (turn !== latestList) return;
  list.dataset.key = key;
  list.parentElement?.classList.toggle("searching", Boolean(asked.word));
  const heading = asked.word
    ? el("p.note", { role: "status" }, "“", bdi(asked.word), `” is in ${pluralise(total, "idea")}.`)
    : !total && el("p.empty", null, "We found none.");
  setChildren(list, heading, items, more);
}

function piece({ id, column, before, piece, after, masked, ideas }, at) {
  const act = (name, onclick) =>
    el("button.quiet-button", { type: "button", "data-focus": `${name} ${at}`, onclick }, name);
  const hit = el(masked ? "del" : "mark", null, piece);
  return el(
    "li",
    { "data-id": id },
    el(
      "div",
      null,
      el("p", { dir: "auto" }, before, hit, after),
      el("span.note", null, "Idea ", bdi(id), column !== "text" && [", column ", bdi(column)]),
      masked === false &&
        ideas > 1 &&
        el("span.note", null, `, and ${pluralise(ideas - 1, "other idea")}`),
    ),
    masked === false && act("Mask", () => mask(piece)),
    act("Read", () => read(id)),
    act("Withdraw", () => post("share/withdraw", { id }, { label: "Withdrawing" })),
  );
}

async function read(id) {
  const input = el("input", { name: "word", dir: "auto", required: true, autocomplete: "off" });
  const onpointerup = () => selection() && (input.value = selection());
  const text = await get("share/idea", { id });
  const body = [
    el("p.as-shared", { dir: "auto", tabindex: 0, onpointerup }, text),
    field("Select or type what to mask", input),
  ];
  const answer = await dialog(`Idea ${id}, as others will see it`, body, { confirm: "Mask" });
  if (answer) await mask(answer.get("word"));
}

// The report's settings and files.

function settings(view) {
  const boxes = (route, legend, names, chosen, fixed = []) => {
    const onchange = async (event) => {
      const ticked = event.target.closest("fieldset").querySelectorAll(":enabled:checked");
      const columns = [...ticked].map(({ value }) => value);
      ticking++;
      const saving = post(`share/${route}`, { columns }).finally(() => ticking--);
      saving.catch(redraw);
      await saving;
    };
    return ticks(legend, names, (name) => {
      const disabled = fixed.includes(name);
      const checked = disabled || chosen.includes(name);
      return { "data-focus": `${route} ${name}`, checked, disabled, onchange };
    });
  };
  return el(
    "div.card",
    null,
    el("h2", null, "What the report shows"),
    field("Title", title),
    boxes("show", "Columns beside each idea", view.columns, view.show, view.always_shown),
    boxes("group", "Groups to compare", view.groupable, view.group),
    view.author && el("p.note", null, "The column ", bdi(view.author), " is never shown."),
  );
}

async function exportFiles() {
  const notes = await post("share/export", {}, { label: "Exporting" });
  await redraw();
  announce(`Exported to ${state.folder}`);
  document.querySelector("#share-files a")?.focus();
  if (notes.length) await dialog("Exported", notes.map((note) => el("p", null, note)));
}

const files = (view) =>
  el(
    "div.card",
    null,
    el(
      "div.start-head",
      null,
      el("h2", null, "Files"),
      el("button.primary", { id: "export", type: "button", onclick: exportFiles }, "Export"),
    ),
    el("div", { id: "share-files" }, fileList(view)),
  );

function fileList({ ready, edited, outdated }) {
  const keep = async (name) => {
    const kept = await post("share/keep", { name });
    await exportFiles();
    announce(`Your version is now ${kept}`);
  };
  const entry = ([name, label, about, isMasked]) => {
    const link = (text, values, names) => {
      const href = fileAddress("share/file", { name, ...values });
      const own = { href, "aria-label": `${text} the ${label.toLowerCase()}`, ...names };
      return el("a.quiet-button", own, text);
    };
    const isReady = ready.includes(name) || name === "steering.toml";
    const badge = el(`small.${isMasked ? "masked" : "private"}`, null, isMasked ? "masked" : "private");
    const opens = name === "report.html" && isReady;
    return el(
      "li",
      null,
      el("div", null, el("b", null, label), badge, el("p.note", null, about)),
      opens && link("Open", { view: true }, { target: "_blank", rel: "noopener noreferrer" }),
      isReady && link("Download", {}, { download: name }),
      edited.includes(name) &&
        el(
          "p.note.edited",
          null,
          `You edited ${name}, so it stays as it is, without your later changes and masks. `,
          button(".link", () => keep(name), "Keep it under another name, and write a new one"),
        ),
    );
  };
  const note = outdated
    ? "The files in the folder lack your latest changes. Export again."
    : !ready.length && "Export to write the report, the brief and the workbook.";
  return [note && el("p.note", null, note), el("ul", null, FILES.map(entry))];
}
