// The Start screen: choose a file, check how it is read, and analyse it or add it to the analysis.
// The analyst's choices live in the address, so they survive a reload.
import { recall, remember } from "lla/address.js";
import { bdi, button, el, setChildren } from "lla/dom.js";
import { capitalise, integer, pluralise, truncate } from "lla/format.js";
import { field, fileDrop, option } from "workbench/controls.js";
import { get, go, post, redraw, state, upload } from "workbench/shell.js";

const FORMATS = "Excel, CSV, JSON, Parquet or plain text, with one idea or answer in each row";
const ENCODINGS = {
  cp1252: "Western European (Windows)",
  cp1250: "Central European",
  cp1251: "Cyrillic",
  cp1253: "Greek",
  cp1254: "Turkish",
  cp1255: "Hebrew",
  cp1256: "Arabic",
  cp1257: "Baltic",
  cp1258: "Vietnamese",
  cp874: "Thai",
  cp932: "Japanese",
  cp949: "Korean",
  gb18030: "Simplified Chinese",
  big5hkscs: "Traditional Chinese",
  "utf-8:replace": "Unicode, losing the bad letters",
};
const DATE_ORDERS = { dmy: "Day first", mdy: "Month first", ymd: "Year first" };
const QUESTIONS = {
  encoding: "Which of these reads correctly?",
  sheet: "Which sheet holds the ideas?",
  text: "Which columns hold the ideas?",
  id: "Which column names each idea?",
  date_order: "Which date is meant?",
  where: "Whose answers may be published?",
};

export const keys = [
  { key: "o", does: "Choose a file", act: () => press("input[type=file]") },
  { key: "Ctrl+Enter", does: "Take the next step", act: () => press(".primary") },
];
const press = (selector) => document.querySelector(`#screen-start ${selector}`)?.click();

// The last preview, and the file and options that it is for.
let previewed = {};
// A question that only the analysis itself raised.
let lateProblem = null;

function chosen() {
  try {
    return { ...JSON.parse(recall("read")) };
  } catch {
    return {};
  }
}

function choose(changes) {
  lateProblem = null;
  const read = JSON.stringify({ ...chosen(), ...changes });
  remember({ section: "start", read }, { step: false });
  return redraw();
}

function begin(options, as) {
  [previewed, lateProblem] = [{}, null];
  remember({ section: "start", read: options ? JSON.stringify(options) : "", as }, { step: false });
}

export async function draw(root) {
  const view = await get("start/view");
  if (view.survey && !view.analysis) {
    const note = "Each has its own themes, masks and report. Start leads back to the others.";
    const head = [el("h1", null, "Open a question"), el("p.quiet", null, note)];
    return setChildren(root, head, earlierWork(view));
  }
  const parts = view.file ? await checking(view) : view.analysis ? summary(view) : welcome(view);
  setChildren(root, parts, !view.file && earlierWork(view));
}

// Choosing a file.

async function receive(file, as) {
  await upload("start/receive", file);
  begin(null, as);
  // A later export is usually read as the first one was.
  await (as === "later" ? submit(file.name, true).finally(redraw) : redraw());
  focusNextStep();
}

async function useExample() {
  begin(await post("start/example"), "new");
  await redraw();
  focusNextStep();
}

const focusNextStep = () =>
  document.querySelector("#screen-start :is(.question input, .primary)")?.focus();

const welcome = ({ home }) =>
  el(
    "div.welcome",
    null,
    el("h1", null, "Find the themes in what people wrote"),
    el("p.quiet", null, "Then check them, correct them, and share a report that you can defend."),
    fileDrop("Drop a file here, or choose one", FORMATS, (file) => receive(file, "new")),
    el("p", null, button(".secondary", useExample, "Try the example")),
    el("p.note", null, "The example is a model-written consultation in a fictional town."),
    el(
      "p.note",
      null,
      "Nothing leaves this computer. Your work is saved in ",
      bdi(home ?? state.folder),
    ),
  );

/** Show an analysis that has just been opened. The screens may still hold parts of another. */
function enter(wasOpen) {
  go("themes");
  if (wasOpen) location.reload();
}

const resume = (name) =>
  post("start/resume", { name }, { label: "Opening", redraw: false, quiet: true });

function earlierWork({ earlier, survey, file }) {
  const entry = ({ name, label, changed }) => {
    const open = async () => {
      const wasOpen = state.open;
      await resume(name);
      return file ? redraw() : enter(wasOpen);
    };
    const when = new Date(1000 * changed).toLocaleString([], {
      dateStyle: "medium",
      timeStyle: "short",
    });
    return el("li", null, button("", open, el("b", null, bdi(label)), el("span.note", null, when)));
  };
  const list = el("ul", null, earlier.map(entry));
  const title = survey ? "The survey’s questions" : "Carry on with earlier work";
  return earlier.length > 0 && card(title, list, ".earlier");
}

/** A fresh analysis of a later export would lack the analyst's withdrawals and masks. */
function continuation(name, file) {
  const add = async () => {
    const switched = state.open;
    await resume(name);
    remember({ as: "later" }, { step: false });
    await submit(file, true).finally(redraw);
    if (switched) location.reload();
  };
  const open = async () => {
    const wasOpen = state.open;
    await post("start/discard", {}, { redraw: false });
    await resume(name);
    enter(wasOpen);
  };
  const told =
    "Add the file there to keep your names, moves, withdrawals, masks, codes and marks. " +
    "“Find the themes” starts afresh, without them.";
  const actions = [
    button(".primary", add, "Add it to that analysis"),
    button(".secondary", open, "Open that without this file"),
  ];
  const body = [el("p", null, told), el("div.actions", null, actions)];
  return card(["You have worked on these ideas before, in “", bdi(name), "”"], body, ".arrivals");
}

const card = (title, body, classes = "") =>
  el(`div.card${classes}`, null, el("h2", null, title), body);

const noteList = (notes) =>
  notes.length > 0 && el("ul.notes.note", null, notes.map((note) => el("li", null, note)));

// The open analysis.

function summary({ analysis, home }) {
  const { files, rows, ideas, themes, notes } = analysis;
  const aside = rows > ideas && ` Set aside: ${pluralise(rows - ideas, "row")}.`;
  const later = "Your names, moves, withdrawals, codes and marks are kept.";
  return [
    el("h1", null, `${pluralise(ideas, "idea")} in ${pluralise(themes, "theme")}`),
    el("p.quiet", null, files.length > 0 && ["From ", bdi(files.join(", ")), "."], aside),
    el("p.note", null, "Saved in ", bdi(state.folder)),
    analysis.new + analysis.new_aside + analysis.changed + analysis.gone > 0
      ? latestExport(analysis)
      : el("div.actions", null, readThemes(true)),
    el(
      "div.columns",
      null,
      card(
        "More ideas have come in?",
        fileDrop("Drop the later export here", later, (file) => receive(file, "later")),
      ),
      home &&
        card(
          "Another subject?",
          fileDrop("Drop a file for a new analysis", "This one stays as it is.", (file) =>
            receive(file, "new"),
          ),
        ),
    ),
    notes.length > 0 && card("Notes on this analysis", noteList(notes)),
  ];
}

const readThemes = (primary) =>
  button(primary ? ".primary" : ".secondary", () => go("themes"), "Read the themes");

function latestExport({ new: added, new_aside: aside, changed, gone, arrivals }) {
  const chip = ({ label, count }) =>
    el("span.chip", null, bdi(label ?? "No theme"), el("small", null, `+${integer(count)}`));
  const readNew = button(".primary", () => go("themes", { view: "new" }), "Read the new ideas");
  const lacks =
    `It lacks ${pluralise(gone, "earlier row")}, which no longer count. ` +
    "A later export should hold the old ideas too. If this was the wrong file, choose Undo.";
  const body = [
    el("div.chips", null, arrivals.map(chip)),
    aside > 0 && el("p", null, `Also new, but set aside: ${pluralise(aside, "row")}.`),
    changed > 0 && el("p", null, `It changes the text of ${pluralise(changed, "idea")}.`),
    gone > 0 && el("p.problem", null, lacks),
    el("div.actions", null, added > 0 && readNew, readThemes(!added)),
  ];
  return card(`${pluralise(added, "new idea")} in the latest export`, body, ".arrivals");
}

// Checking how a file is read.

async function submit(file, isLater) {
  const [route, label] = isLater ? ["update", "Adding the export"] : ["analyse", "Analysing"];
  const options = { label, redraw: false, quiet: !isLater };
  const wasOpen = state.open;
  lateProblem = await post(`start/${route}`, { ...chosen(), file }, options);
  if (lateProblem) return redraw();
  begin(null, "");
  return isLater ? redraw() : enter(wasOpen);
}

async function discard() {
  await post("start/discard");
  begin(null, "");
  await redraw();
}

async function previewOf(file, later) {
  const { themes, group, embeddings, ...reading } = { ...chosen(), later };
  const key = JSON.stringify([file, reading]);
  if (previewed.key !== key) {
    const options = { label: "Reading", redraw: false };
    const found = await post("start/preview", { ...reading, file }, options).catch((failure) => {
      if (!failure.cancelled) throw failure;
      return post("start/discard").then(() => null);
    });
    previewed = found ? { key, found } : {};
  }
  return previewed.found;
}

async function checking(view) {
  const { file, home, analysis } = view;
  const isLater = Boolean(analysis) && (recall("as") === "later" || !home);
  const found = await previewOf(file, isLater);
  if (!found) return analysis ? summary(view) : welcome(view);
  const problem = lateProblem ?? found.problem;
  const verb = isLater ? "Add to the analysis" : "Find the themes";
  const rank = problem || found.continues ? ".secondary" : ".primary";
  const next = button(rank, () => submit(file, isLater), verb);
  Object.assign(next, { id: "analyse", disabled: Boolean(found.problem) });
  const size = `${pluralise(found.rows, "row")} and ${pluralise(found.columns.length, "column")}. `;
  return [
    el(
      "div.start-head",
      null,
      el(
        "div",
        null,
        el("h1", null, bdi(file)),
        el("p.quiet", null, found.rows > 0 && size, !problem && "Check our guesses, then go on."),
      ),
      el("div.actions", null, button(".secondary", discard, "Choose another file"), next),
    ),
    !problem && found.continues && continuation(found.continues, file),
    problem?.option && question(problem),
    problem && !problem.option && el("p.card.problem", { role: "alert" }, problem.message),
    menus(file, found, isLater),
    found.rows > 0 && card("The first rows", [firstRows(found), noteList(found.notes)]),
  ];
}

function question({ message, option, choices, multiple }) {
  const choice = ({ value, sample, label }, at) => {
    const type = multiple ? "checkbox" : "radio";
    const name = { encoding: ENCODINGS, date_order: DATE_ORDERS }[option]?.[value] ?? value;
    return el(
      "label",
      null,
      el("input", { type, name: "answer", value, checked: at === 0 && option === "encoding" }),
      el("b", null, bdi(name), label && el("span.note", null, " ", bdi(label))),
      el("span", { dir: "auto" }, sample),
    );
  };
  const hint = el("p.problem", { role: "alert" });
  const onsubmit = async (event) => {
    event.preventDefault();
    const answers = new FormData(event.target).getAll("answer");
    if (!answers.length) return setChildren(hint, "Choose an answer first.");
    // Each column of consent adds its own test.
    if (option === "where") await choose({ where: [...(chosen().where ?? []), ...answers] });
    else await choose({ [option]: multiple ? answers : answers[0] });
    focusNextStep();
  };
  const title = QUESTIONS[option] ?? "Which one?";
  return el(
    "form.card.question",
    { onsubmit },
    el("h2", null, title),
    el("p.note", null, message),
    el("div", { role: "group", "aria-label": title }, choices.map(choice)),
    hint,
    el("button.primary", null, "Use this"),
  );
}

function menus(file, found, isLater) {
  const options = chosen();
  const named = (names) => names.map((name) => [name, name]);
  const select = (id, entries, value, act) => {
    const all = value && !entries.some(([each]) => each === value) ? named([value]) : [];
    const item = ([each, text]) => option(each, truncate(text, 70), value ?? "");
    const items = [...entries, ...all].map(item);
    const onchange = (event) => act(event.target.value || undefined);
    return el("select", { id: `read-${id}`, dir: "auto", onchange }, items);
  };
  const menu = (name, label, blank, entries, value = options[name], reset = {}) => {
    const act = (each) => choose({ ...reset, [name]: each });
    return field(label, select(name, blank ? [["", blank], ...entries] : entries, value, act));
  };
  // Each chosen column has a menu, and one more adds to them.
  const several = (name, label, blank, more, columns, values) =>
    [...values, undefined].map((value, at) => {
      const act = (each) => {
        const next = [...new Set(values.toSpliced(at, 1, each).filter(Boolean))];
        choose({ [name]: next.length ? next : undefined });
      };
      const free = columns.filter((each) => each === value || !values.includes(each));
      const entries = [["", at ? "None" : blank], ...named(free)];
      return field(at ? more : label, select(`${name}-${at}`, entries, value, act));
    });
  const { columns, sheets, problem } = found;
  const [all, text] = [named(columns), options.text ?? found.text];
  const cleared = Object.fromEntries(
    ["text", "id", "date", "author", "weight", "group", "where"].map((name) => [name, undefined]),
  );
  const languages = found.languages.map(capitalise).join(", ");
  const reading = [
    sheets.length > 1 &&
      menu("sheet", "Sheet", null, named(sheets), options.sheet ?? found.sheet, cleared),
    !/\.(xls[xmb]?|ods|parquet)$/i.test(file) &&
      (columns.length > 0 || options.encoding) &&
      menu("encoding", "Encoding", "Unicode", Object.entries(ENCODINGS), options.encoding, cleared),
    columns.length > 0 && [
      several("text", "Text", "Choose…", "More text", columns, text),
      menu("id", "Id", "Our guess", [["row", "Row numbers"], ...all], options.id ?? found.id),
      !isLater &&
        menu("language", "Language", (!options.language && languages) || "Our guess", [
          ...found.known_languages.map((name) => [name, `${capitalise(name)} only`]),
          ["none", "Another language"],
        ]),
    ],
    options.date_order && menu("date_order", "Dates", null, Object.entries(DATE_ORDERS)),
    options.where && menu("where", "Rows", "Ask again", [], options.where.join(", ")),
  ];
  const unused = (names, ...own) =>
    names.filter((name) => ![...text, found.id, ...own].includes(name));
  const others = named(unused(columns));
  const themes = el("input", {
    id: "read-themes",
    type: "number",
    min: 1,
    value: options.themes,
    placeholder: "As the text shows",
    // No redraw, which would swallow the click that ended the typing.
    oninput({ target }) {
      const read = { ...chosen(), themes: target.value ? Math.round(target.value) : undefined };
      remember({ read: JSON.stringify(read) }, { step: false });
    },
  });
  const groups = unused(found.groups, options.author);
  const further = [
    menu("date", "Date, for trends", "None", others, options.date, { date_order: undefined }),
    menu("author", "Author, never shown", "None", others, options.author),
    menu("weight", "Survey weight", "None", others),
    several("group", "Groups to compare", "None", "More groups", groups, options.group ?? []),
    field("Number of themes", themes),
    found.model && menu("embeddings", "Find themes by", "Words", [["yes", "Meaning too"]]),
  ];
  const optional = !isLater && columns.length > 0 && (found.text.length > 0 || !problem);
  return (
    reading.some(Boolean) &&
    el(
      "div.columns",
      null,
      card("How we read it", el("div.menus", null, reading)),
      optional && card("Optional", [el("div.menus", null, further), modelNote(found.model)]),
    )
  );
}

function modelNote(model) {
  if (!model || !chosen().embeddings) return null;
  const cost = model.megabytes
    ? `This downloads the model ${model.name} (about ${model.megabytes} MB) from the ` +
      "Hugging Face Hub, once. No text is sent."
    : `This uses the model ${model.name}, which is on this computer.`;
  return el("p.note.model", { role: "status" }, `${cost} It takes longer, and suits short answers.`);
}

function firstRows({ head, text, id }) {
  const cell = (tag, name, ...content) =>
    el(`${tag}${text.includes(name) ? ".is-text" : ""}`, null, el("div", { dir: "auto" }, content));
  const role = (name) => (text.includes(name) ? "text" : name === id && "id");
  const heading = ([name]) => cell("th", name, name, role(name) && el("small", null, role(name)));
  const row = (_, at) => el("tr", null, head.map(([name, cells]) => cell("td", name, cells[at])));
  const table = el(
    "table",
    null,
    el("thead", null, el("tr", null, head.map(heading))),
    el("tbody", null, head[0][1].map(row)),
  );
  return el("div.scrolls", { tabindex: 0, role: "region", "aria-label": "The first rows" }, table);
}
