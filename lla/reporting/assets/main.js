// The report's entry module: read the embedded data, then add the sections and their tabs.
// No other module does anything on import.
import { followAddress, onRestore, recall, remember } from "lla/address.js";
import { data, setData } from "lla/data.js";
import { el, setChildren } from "lla/dom.js";
import { ideasView } from "lla/ideas.js";
import { methodView } from "lla/method.js";
import { networkView } from "lla/network.js";
import { overview } from "lla/overview.js";
import { restorePanel } from "lla/panel.js";
import { resultView } from "lla/results.js";

/** A survey's page has data and a link for each question, and the address says which to show. */
function chooseQuestion() {
  const asked = document.getElementById(
    `data-${new URLSearchParams(location.search).get("question")}`,
  );
  const chosen = asked ?? document.getElementById("data");
  document
    .querySelector(`.questions [data-shows="${chosen.id}"]`)
    ?.setAttribute("aria-current", "page");
  return chosen;
}

async function readData() {
  const { type, textContent } = chooseQuestion();
  if (type === "application/json") return JSON.parse(textContent);
  const packed = atob(textContent);
  const bytes = new Uint8Array(packed.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = packed.charCodeAt(at);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).json();
}

setData(await readData());

const parts = [
  { id: "overview", name: "Overview", view: overview },
  { id: "network", name: "Network", title: "How the words connect", view: networkView },
  { id: "ideas", name: "Ideas", title: "All the ideas", view: ideasView },
  ...data.sections.map((section, at) => ({
    id: `results-${at + 1}`,
    name: section.tab,
    title: section.title,
    first: section.first,
    view: () => resultView(section),
  })),
  { id: "method", name: "Method", title: "How this was made", view: methodView },
]
  .filter(({ id }) => id.startsWith(data.only ?? ""))
  .sort((a, b) => Boolean(b.first) - Boolean(a.first));

const sections = parts.map(({ id, name, title, view }) =>
  el("section", { id, "aria-label": name }, title && el("h2.section-title", null, title), view()),
);
const tabs = parts.map(({ id, name }) => el("a", { href: `#${id}` }, name));
document.querySelector("main").append(...sections);
setChildren(document.querySelector("nav"), tabs);
if (data.only) document.body.dataset.only = data.only;

function currentSection() {
  const isReached = (section) => section.getBoundingClientRect().top < innerHeight / 3;
  return sections.findLast(isReached) ?? sections[0];
}

function scrollToSection(section) {
  if (section === sections[0]) scrollTo(0, 0);
  else section.scrollIntoView();
}

// In a notebook's frame, following a link would load the notebook itself.
document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']");
  const section = link && document.getElementById(link.getAttribute("href").slice(1));
  if (!link) return;
  event.preventDefault();
  if (!section) return;
  remember({ section: section.id });
  section.tabIndex = -1;
  section.focus({ preventScroll: true });
  scrollToSection(section);
});

function markCurrentTab() {
  const current = currentSection();
  tabs.forEach((tab, at) => (tab.ariaCurrent = sections[at] === current ? "true" : null));
}
addEventListener("scroll", () => {
  markCurrentTab();
  remember({ section: currentSection()?.id ?? "" }, { step: false });
});
onRestore("section", () => {
  const section = sections.find(({ id }) => id === recall("section")) ?? sections[0];
  if (section !== currentSection()) scrollToSection(section);
});
onRestore("panel", restorePanel);
// The charts draw first, as their heights decide where a section starts.
await null;
followAddress();
markCurrentTab();
document.body.dataset.ready = "true";
