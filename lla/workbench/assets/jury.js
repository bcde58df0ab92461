// The Jury screen: the panel, the sheets that go out and come back, the standings, the selection.
import { bdi, button, el, setChildren } from "lla/dom.js";
import { capitalise, formatted, integer, pluralise } from "lla/format.js";
import { openPanel } from "lla/panel.js";
import { resultView } from "lla/results.js";
import { adoptSections, currentStep, ideaPages, stepHeader, toStep } from "workbench/blocks.js";
import { field, fileDrop, meter, option, ticks } from "workbench/controls.js";
import { Failure, announce, download, get, post, redraw, refusal } from "workbench/shell.js";
import { showProblem, state, upload } from "workbench/shell.js";

let jury = null;
let shown = null;

export async function draw(root) {
  jury = await get("jury/state");
  const [started, marked] = ["options" in jury, jury.settled != null];
  const steps = [
    { id: "panel", name: "Name the judges", ready: true, view: panelView },
    { id: "sheets", name: "Sheets out and back", ready: started, view: sheetsView },
    { id: "standings", name: "Standings", ready: marked, view: standingsView },
    { id: "select", name: "Select", ready: marked, view: selectionView },
  ];
  const step = currentStep(steps, started ? "sheets" : "panel");
  if (step.id !== shown) scrollTo(0, 0);
  shown = step.id;
  setChildren(root, stepHeader("Jury", steps, step), await step.view());
}

export const keys = [
  { key: "w", does: "Make the next sheets", when: () => shown === "sheets", act: () => nextWave() },
];

// --- Forms.

const input = (name, value, more) =>
  el("input", { name, value, "data-focus": name, dir: "auto", autocomplete: "off", ...more });
const count = (name, value, more) => input(name, value, { type: "number", min: 1, ...more });
const menu = (name, options, more) => el("select", { name, "data-focus": name, ...more }, options);
const number = (text) => (text ? Number(text) : null);

/** A form that shows a refusal beside its button, and keeps what was typed. */
function form(classes, submit, confirm, ...fields) {
  const problem = el("p.problem", { role: "alert" });
  let busy = false;
  async function onsubmit(event) {
    event.preventDefault();
    if (busy) return;
    [busy, problem.textContent] = [true, ""];
    try {
      await submit(new FormData(event.target));
    } catch (failure) {
      problem.textContent = refusal(failure);
    } finally {
      busy = false;
    }
  }
  const send = el("button.primary", { "data-focus": "submit" }, confirm);
  return el(`form.card${classes}`, { onsubmit }, fields, el("div.actions", null, send, problem));
}

/** A list of rows of controls, to which the user can add. */
function rowList(values, makeRow, add, fixed = false) {
  const list = el("div.rows");
  const append = (value) => {
    const remove = () => (row.remove(), more.focus());
    const row = el(
      "div",
      null,
      makeRow(value),
      !fixed && button(".quiet-button", remove, "Remove"),
    );
    list.append(row);
    return row;
  };
  const more = button(".link", () => append().querySelector("input, select").focus(), add);
  values.forEach(append);
  return [list, !fixed && more];
}

// --- The panel.

const SCALES = ["1 to 10", "1 to 5", "0 to 10", "0 to 100", "yes or no"];

function panelView() {
  const started = "options" in jury;
  const { judges = [], criteria = { mark: 1 }, scale, show = [], ...rest } = jury.options ?? {};
  const isPlain = String(Object.keys(criteria)) === "mark";
  const criterion = ([name, weight] = ["", 1]) => [
    field("Criterion", input("criterion", name, { required: true, readonly: started })),
    field("Weight", count("weight", weight, { required: true, min: 0, step: "any" })),
  ];
  const columns = jury.columns.filter((name) => name !== jury.author);
  const box = (name) => ({ name: "show", checked: show.includes(name) });

  async function submit(data) {
    const weights = data.getAll("weight").map(Number);
    const named = data.getAll("criterion").map((name, at) => [name.trim(), weights[at]]);
    if (new Map(named).size < named.length) throw new Failure("Two criteria have the same name.");
    // A name on a line of its own may hold a comma, as in “Okafor, Ann”.
    const lines = data.get("judges").trim().split("\n");
    const names = lines.length > 1 ? lines : lines[0].split(/[,;]/);
    const options = {
      judges: names.map((name) => name.trim()).filter(Boolean),
      criteria: named.length ? Object.fromEntries(named) : null,
      scale: data.get("scale"),
      winners: number(data.get("winners")),
      per_judge: number(data.get("per_judge")),
      show: data.getAll("show"),
    };
    await (started ? run(options, false) : nextWave(options));
    await toStep("sheets");
  }

  return form(
    ".jury-form",
    submit,
    started ? "Save" : "Make the sheets",
    el("h2", null, started ? "The jury" : "Let a jury choose the winners"),
    el(
      "p.note",
      null,
      started
        ? "The scale and the criteria are on the sheets, so only the weights can change now. " +
            `To start again, move the folder “jury” out of ${state.folder}`
        : `Each judge gets a spreadsheet with some of the ${integer(jury.entries)} ideas. lla evens ` +
            "out harsh and lenient judges, and sends later sheets where the cut is in doubt. " +
            "The scale and the criteria cannot change once the sheets are made.",
    ),
    el(
      "div.columns",
      null,
      field(
        "Judges",
        el("textarea", { name: "judges", rows: 7, required: true, dir: "auto" }, judges.join("\n")),
        `One name on each line.${started ? " If you take a judge out, their marks stay." : ""}`,
      ),
      el(
        "div.fields",
        null,
        field(
          "Scale",
          menu(
            "scale",
            (started ? [scale] : SCALES).map((name) => option(name)),
          ),
        ),
        field("Number of winners", count("winners", rest.winners ?? 10, { required: true })),
        field("Ideas on a sheet", count("per_judge", rest.per_judge, { placeholder: "Automatic" })),
        !(started && isPlain) &&
          el(
            "fieldset",
            null,
            el("legend", null, "Criteria"),
            !started && el("p.note", null, "With none, a judge gives each idea one mark."),
            rowList(isPlain ? [] : Object.entries(criteria), criterion, "Add a criterion", started),
          ),
        ticks("Beside the text, the judges see", columns, box),
      ),
    ),
  );
}

// --- The sheets.

// What became of each file in the last drop, and the notes of the last wave.
let [receipts, waveNotes] = [[], []];

const run = (options, wave) =>
  post(
    "jury/run",
    { ...options, wave },
    { label: wave ? "Making the sheets" : "Reading the marks" },
  );

async function nextWave(options) {
  const { written, notes } = await run(options, true);
  [receipts, waveNotes] = [[], notes];
  announce(written ? `Made ${pluralise(written, "sheet")}.` : "No judge is free for a new sheet.");
  await redraw();
}

let dropped = [];

/** Take the files of one drop together, so that a bad one does not hold up the others. */
function receive(file) {
  if (dropped.push(file) > 1) return;
  setTimeout(async () => {
    const files = dropped;
    [dropped, receipts, waveNotes] = [[], [], []];
    for (const each of files) {
      try {
        const marked = await upload("jury/hand_in", each, {}, { label: `Reading ${each.name}` });
        receipts.push({ name: each.name, text: `${pluralise(marked, "idea")} marked` });
      } catch (failure) {
        receipts.push({ name: each.name, text: `Not taken in. ${refusal(failure)}`, bad: true });
      }
    }
    const refused = receipts.filter(({ bad }) => bad).length;
    try {
      if (refused < files.length) await run({}, false);
    } finally {
      await redraw();
    }
    if (refused)
      showProblem(`Not taken in: ${pluralise(refused, "file")}. Correct and drop again.`);
  });
}

function judgeRow({ judge, marked, skipped, blank, awaited }) {
  const sheets = jury.awaited.filter(([name]) => name === judge);
  const share = (marked + skipped) / (marked + skipped + blank + awaited || 1);
  const save = ([, name]) =>
    el(
      "button.link",
      { type: "button", title: name, onclick: () => download("jury/sheets", { name }) },
      "Download",
    );
  const idle = jury.options.judges.includes(judge) ? "None out" : "Has left";
  return el(
    "tr",
    null,
    el("th", { scope: "row" }, bdi(judge)),
    el("td.judged", null, meter(share)),
    [marked, skipped, blank, awaited].map((value) => el("td.number", null, integer(value))),
    el("td", null, sheets.length ? sheets.map(save) : el("span.quiet", null, idle)),
  );
}

function sheetsView() {
  const { awaited, returned, options, settled } = jury;
  const free = options.judges.filter((name) => !awaited.some(([judge]) => judge === name));
  const heads = ["Marked", "Skipped", "Left blank", "Awaited"];
  const putAway = async (name) => {
    await post("jury/put_away", { name });
    announce(`${name} is no longer read. Its marks stay until a newer file changes them.`);
    await redraw();
  };
  const out = el(
    "div.card",
    null,
    el("h2", null, settled == null ? "Send each judge their sheet" : "The judges"),
    el(
      "p.note",
      null,
      "A sheet shows no author, rank or other mark. A judge gets the next once theirs is back.",
    ),
    el(
      "div.scrolls",
      null,
      el(
        "table.judges",
        null,
        el(
          "thead",
          null,
          el(
            "tr",
            null,
            el("th", { colspan: 2 }, "Judge"),
            heads.map((name) => el("th.number", null, name)),
            el("th", null, "Sheet"),
          ),
        ),
        el("tbody", null, jury.judges.map(judgeRow)),
      ),
    ),
    el(
      "div.actions",
      null,
      awaited.length > 1 &&
        button(
          free.length ? ".secondary" : ".primary",
          () => download("jury/sheets"),
          `Download all ${awaited.length} sheets`,
        ),
      el(
        free.length ? "button.primary" : "button.secondary",
        { type: "button", id: "next-wave", onclick: () => nextWave() },
        `Make the next sheets${free.length ? ` for ${pluralise(free.length, "judge")}` : ""}`,
      ),
    ),
    [...new Set([...jury.notes, ...waveNotes])].map((note) => el("p.caveat", null, note)),
  );
  const cut =
    settled != null &&
    el(
      "div.card.settled",
      null,
      el("h2", null, "Would more marks change the winners?"),
      meter(settled),
      el("p", null, jury.summary.join(" ")),
      el(
        "p.note",
        null,
        "Stop when further sheets no longer raise it. ",
        button(".link", () => toStep("standings"), "See the standings"),
      ),
    );
  const back = el(
    "div.card.returns",
    null,
    el("h2", null, "Returned sheets"),
    fileDrop("Drop the returned sheets here", "Several at once, also half filled", receive, {
      multiple: true,
    }),
    el(
      "ul.receipts",
      { role: "status" },
      receipts.map(({ name, text, bad }) =>
        el(bad ? "li.bad" : "li", null, el("b", null, bdi(name)), ": ", text),
      ),
    ),
    returned.length > 0 &&
      el(
        "details",
        { open: receipts.some(({ bad }) => bad) },
        el("summary", null, `${pluralise(returned.length, "file")} taken in`),
        returned.map((name) =>
          el(
            "p",
            null,
            bdi(name),
            el(
              "button.link",
              { type: "button", "aria-label": `Remove ${name}`, onclick: () => putAway(name) },
              "Remove",
            ),
          ),
        ),
      ),
  );
  return el("div.sheets", null, el("div", null, out, cut), back);
}

// --- The standings.

/** Follow a link in a block, which leads to an idea or the ideas behind a count. */
function follow(kind, value) {
  if (kind === "idea") return openIdea(value);
  return (shown === "select" ? openReasons : openStanding)(value[0]);
}

async function openStanding(target) {
  const facts = ({ rank, merit, chance, marks }) =>
    `Rank ${integer(rank)} · merit ${formatted(merit, "fixed")} from ${pluralise(marks, "mark")}` +
    ` · ${formatted(chance, "percent")} chance to win`;
  const list = await ideaPages("jury/standing", target, "idea", facts);
  openPanel("Standings", capitalise(target.name), list);
}

async function openIdea(id) {
  const { idea, marks } = await get("jury/idea", { id });
  const [merit, low, high] = [idea.merit, idea.merit_low, idea.merit_high].map((value) =>
    formatted(value, "fixed"),
  );
  const row = ({ judge, criterion, mark, comment }) =>
    el(
      "tr",
      null,
      el("td", null, bdi(judge)),
      criterion && el("td", null, bdi(criterion)),
      el("td.number", null, formatted(mark)),
      el("td.words", { dir: "auto" }, comment),
    );
  openPanel(
    ["Idea ", bdi(id)],
    `Rank ${integer(idea.rank)}`,
    el("blockquote", { dir: "auto" }, idea.text),
    el("p", null, `Its merit is ${merit}, and likely between ${low} and ${high}.`),
    el("h3", null, "Its marks"),
    marks.length ? el("table", null, marks.map(row)) : el("p.empty", null, "None of its own."),
  );
}

async function standingsView() {
  const [standings, learning] = adoptSections(await get("jury/standings"), follow);
  const judges = learning.blocks.filter(({ kind, total }) => kind === "table" && total > 0);
  return resultView({ ...standings, blocks: [...standings.blocks, ...judges] });
}

// --- The selection.

/** Return the quotas of `least` and `most` as rows. A key is "column" or "column:group". */
function quotasOf({ least = {}, most = {} }) {
  const columns = [...jury.columns, "theme"].sort((a, b) => b.length - a.length);
  return Object.keys({ ...least, ...most }).map((key) => {
    const by = columns.find((name) => key === name || key.startsWith(`${name}:`)) ?? "theme";
    return { by, group: key.slice(by.length + 1), least: least[key], most: most[key] };
  });
}

function quotaRow({ by = "theme", group = "", least, most } = {}) {
  const each = option("", "Each one");
  const groups = menu("group", [each, group && option(group, group, group)]);
  const names = [...new Set(["theme", ...jury.columns])];
  const column = menu(
    "by",
    names.map((name) => option(name, name, by)),
  );
  async function fill(kept) {
    const [asked, found] = [column.value, await get("jury/groups", { by: column.value })];
    if (asked !== column.value) return;
    const all = new Set([...found, kept].filter(Boolean));
    setChildren(
      groups,
      each,
      [...all].map((name) => option(name, name, kept)),
    );
  }
  column.onchange = () => ((groups.value = ""), fill());
  fill(group);
  return [
    field("Winners by", column),
    field("In", groups),
    field("At least", count("least", least, { min: 0 })),
    field("At most", count("most", most, { min: 0 })),
  ];
}

async function choose(data) {
  const groups = data.getAll("group");
  const names = data.getAll("by").map((by, at) => (groups[at] ? `${by}:${groups[at]}` : by));
  const bounds = (side) => {
    const given = data
      .getAll(side)
      .flatMap((text, at) => (text ? [[names[at], Number(text)]] : []));
    if (new Map(given).size < given.length) throw new Failure("Two quotas are for the same group.");
    return Object.fromEntries(given);
  };
  const [size, budget] = [number(data.get("size")), data.get("budget").trim() || null];
  if (!size && !budget) throw new Failure("Give a number of winners, a budget, or both.");
  if (budget && !data.get("cost")) throw new Failure("Choose the column that holds the costs.");
  const ids = (name) =>
    data
      .get(name)
      .split(",")
      .map((id) => id.trim())
      .filter(Boolean);
  const rules = {
    size,
    budget,
    cost: data.get("cost") || null,
    least: bounds("least"),
    most: bounds("most"),
    min_merit: data.get("min_merit").trim() || null,
    unread: data.has("unread"),
    include: ids("include"),
    exclude: ids("exclude"),
  };
  await post("jury/select", rules, { label: "Selecting" });
}

async function saveFile(name) {
  // Marks may have come in since the files were written.
  await post("jury/write_selection", {}, { label: "Writing the selection" });
  await download("jury/selection_file", { name });
}

async function openReasons(target) {
  const facts = ({ id, rank, selected, reason }) => [
    el("b", null, selected ? "Selected" : "Not selected"),
    el("span", null, reason),
    el("span", null, `Rank ${integer(rank)} · id `, bdi(id)),
  ];
  const list = await ideaPages("jury/reasons", target, "idea", facts);
  openPanel("Selection", capitalise(target?.name ?? "Every idea’s reason"), list);
}

async function selectionView() {
  const answer = await get("jury/selection");
  const { rules, problem } = answer;
  const { min_merit, unread, include = [], exclude = [] } = rules;
  const costs = [option("", "None"), jury.columns.map((name) => option(name, name, rules.cost))];
  const size = "size" in rules || "budget" in rules ? rules.size : jury.options.winners;
  const ruleForm = form(
    ".jury-form",
    choose,
    "Select the winners",
    el(
      "div.fields",
      null,
      field("Number of winners", count("size", size), "With a budget, the most. May be blank."),
      field("Budget", input("budget", rules.budget, { inputmode: "decimal", placeholder: "None" })),
      field("Column of the costs", menu("cost", costs)),
    ),
    el("div", null, rowList(quotasOf(rules), quotaRow, "Add a least or most per theme or group")),
    el(
      "details",
      { open: Boolean(min_merit || unread || include.length || exclude.length) },
      el("summary", null, "More rules"),
      el(
        "div.fields",
        null,
        field(
          "Lowest merit that can win",
          input("min_merit", min_merit, { inputmode: "decimal" }),
          "If blank, the last of a budget goes to nothing below the average.",
        ),
        field("Must win", input("include", include.join(", ")), "Ids, with commas between."),
        field("Cannot win", input("exclude", exclude.join(", "))),
        el(
          "label",
          null,
          input("unread", "yes", { type: "checkbox", checked: unread }),
          " An unread idea can win",
        ),
      ),
    ),
  );
  if (problem) ruleForm.querySelector(".problem").textContent = problem;
  const late = jury.awaited.map(([judge]) => judge);
  return [
    late.length > 0 &&
      el("p.caveat", null, "A sheet is still out with ", bdi(late.join(", ")), "."),
    ruleForm,
    answer.sections &&
      el(
        "div.outcome",
        null,
        el(
          "div.actions",
          null,
          button(".secondary", () => openReasons(), "Every idea’s reason"),
          button(".secondary", () => saveFile("selection.csv"), "Download the selection"),
          button(".secondary", () => saveFile("feedback.csv"), "Download the feedback"),
          button(".secondary", () => saveFile("report.html"), "Download the report"),
        ),
        resultView(adoptSections(answer, follow)[0]),
      ),
  ];
}
