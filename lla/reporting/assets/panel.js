// The side panel, in which everything leads to the text. It remembers the way back.
import { button, el, refill, showTip } from "./dom.js";

const panel = document.getElementById("panel");
let trail = [];

panel.addEventListener("click", (event) => event.target === panel && panel.close());

function showPage({ eyebrow, title, body, scroll }) {
  const back = () => {
    trail.pop();
    showPage(trail.at(-1));
  };
  const heading = el("h2", { id: "panel-title", dir: "auto", tabindex: -1 }, title);
  const close = button(".quiet-button", () => panel.close(), "Close");
  const tools = el(
    "div.panel-tools",
    null,
    trail.length > 1 && button(".quiet-button", back, "← Back"),
    close,
  );
  const sheet = el("div.sheet", null, tools, el("p.eyebrow", null, eyebrow), heading, body);
  refill(panel, sheet);
  if (!panel.open) panel.showModal();
  heading.focus();
  sheet.scrollTop = scroll ?? 0;
}

export function openPanel(eyebrow, title, ...body) {
  showTip(null);
  if (panel.open) trail.at(-1).scroll = panel.firstChild.scrollTop;
  else trail = [];
  trail.push({ eyebrow, title, body });
  showPage(trail.at(-1));
}
