"""Time the analyst's actions, in the browser and through Python.

    python benchmarks/workbench.py [DATA] [--rows 10000 100000] [--runs 5] [--write]

In the browser, the clock runs from the last key press of an action to the frame that shows its
result, with `lla open` in a process of its own. In Python it runs for the call of `lla.edit`, or of
`lla.suggest_moves`. The figures are medians. It needs Playwright and Chromium.
"""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

from measuring import LONG_TEXTS, load_texts, markdown, update_docs
from playwright.sync_api import Page, sync_playwright

import lla

Times = dict[str, list[float]]

FIRST, OFFER, ACCEPT = "first move after opening", "offer like ideas", "let them follow"
ACTIONS = [FIRST, "move", "undo", "rename", "merge", "split", OFFER, ACCEPT]
ACTIONS += ["join copies", "withdraw", "drop"]

# Resolves to the milliseconds from the last key press to the frame after the screen was redrawn.
WATCH = """() => {
  let pressed;
  addEventListener("keydown", (event) => (pressed = event.timeStamp), true);
  window.watch = () => (window.shown = new Promise((resolve, reject) => {
    setTimeout(reject, 60000, new Error("The screen was not redrawn."));
    const observer = new MutationObserver(() => {
      observer.disconnect();
      requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - pressed)));
    });
    observer.observe(document.querySelector("#screen-themes footer"), { childList: true });
  }));
}"""


def in_python(saved: Path, runs: int) -> Times:
    """Make each edit of a loaded analysis, each time in another theme."""
    times: Times = defaultdict(list)

    def timed(name: str, call: Callable[..., Any], *given: Any, **edits: Any) -> Any:
        start = time.perf_counter()
        result = call(*given, **edits)
        times[name].append(1000 * (time.perf_counter() - start))
        return result

    analysis = lla.load(saved)
    for run, theme in enumerate(analysis.themes["theme"][:runs]):
        other = analysis.themes["theme"][-1 - run]
        own = analysis.ideas.filter(theme=theme, copies=1).sort("theme_confidence", "id")["id"]
        if run == 0:
            analysis = timed(FIRST, lla.edit, analysis, move={own[0]: other})
        analysis = timed("move", lla.edit, analysis, move={own[1]: other})
        timed("rename", lla.edit, analysis, rename={theme: "Renamed"})
        timed("merge", lla.edit, analysis, merge=[theme, other])
        timed("split", lla.edit, analysis, split=theme)
        moved = lla.edit(analysis, move=dict.fromkeys(own[-25:], "Newly made"))
        offer = timed(OFFER, lla.suggest_moves, moved, own[-25:])
        if len(offer):
            timed(ACCEPT, lla.edit, moved, move=dict(offer["id", "to"].rows()))
        timed("join copies", lla.edit, analysis, same=own[2:4])
        timed("withdraw", lla.edit, analysis, withdraw=own[2])
        timed("drop", lla.edit, analysis, drop=theme)
    return times


def in_browser(page: Page, folder: Path, runs: int) -> Times:
    """Serve a folder, and press the keys of each action."""
    command = [sys.executable, "-m", "lla", "open", str(folder), "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout is not None
            address = re.findall(r"http://\S+", server.stdout.readline())[0]
            page.goto(f"{address}#themes")
            page.wait_for_selector("#screen-themes li.idea")
            page.evaluate(WATCH)
            times: Times = defaultdict(list)
            for run in range(runs):
                one_theme(page, times, first=run == 0)
            return times
        finally:
            server.terminate()


def one_theme(page: Page, times: Times, *, first: bool) -> None:
    """Act on the open theme, undo what would leave too few themes, and go on to the next."""

    def redrawn(act: Callable[[], object], name: str | None = None) -> None:
        page.evaluate("() => void watch()")
        act()
        milliseconds = page.evaluate("() => shown")
        if name:
            times[name].append(milliseconds)
        # A person needs this long for the next key, and the screen uses it to finish.
        page.wait_for_timeout(100)

    def press(key: str, name: str | None = None) -> None:
        redrawn(partial(page.keyboard.press, key), name)

    def answer(key: str, text: str = "", name: str | None = None) -> None:
        page.keyboard.press(key)
        page.keyboard.type(text)
        page.wait_for_timeout(100)
        press("Enter", name)

    def order(value: str) -> None:
        redrawn(partial(page.select_option, "#order", value))
        page.focus("#screen-themes li.idea.cursor")

    theme = page.get_attribute(".theme-list [aria-current]", "data-view")
    if first:
        answer("m", name=FIRST)
    answer("m", name="move")
    press("u", "undo")
    answer("r", f"Theme {len(times['rename'])}", "rename")
    answer("Shift+S", name="split")
    press("u")
    page.keyboard.press("Shift+J")
    press("=", "join copies")
    press("u")
    press("w", "withdraw")
    press("u")
    for key, name in (("Shift+M", "merge"), ("Shift+D", "drop")):
        answer(key, name=name)
        press("u")
        redrawn(partial(page.click, f'.theme-list [data-view="{theme}"]'))

    # The screen asks for the offer after a pause, which is not counted.
    order("sure")
    page.keyboard.press("a")
    with page.expect_response(lambda response: "themes/like" in response.url) as asked:
        answer("m", f"Newly made {theme}")
    offer = asked.value.json()["result"]
    times[OFFER].append(asked.value.request.timing["responseEnd"])
    if offer:
        page.wait_for_selector("#offer")
        answer("f", "a", ACCEPT)
        press("u")
    press("u")
    order("")
    press("n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, nargs="?", help="the data folder; else generated text")
    parser.add_argument("--rows", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--texts", default="titles", choices=["titles", *LONG_TEXTS])
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--write", action="store_true", help="update docs/speed.md")
    options = parser.parse_args()
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    columns: dict[str, Times] = {}
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=program) as browser,
    ):
        for rows in options.rows:
            texts = load_texts(options.data, options.texts, rows)
            with tempfile.TemporaryDirectory() as folder:
                saved = Path(folder, "analysis.lla")
                lla.save(lla.analyze(texts), saved)
                page = browser.new_page(viewport={"width": 1280, "height": 720})
                columns[f"{len(texts):,}, browser"] = in_browser(page, Path(folder), options.runs)
                page.close()
                columns[f"{len(texts):,}, Python"] = in_python(saved, options.runs)
    lines = [
        [name, *(f"{median(each[name]):,.0f}" if each[name] else "" for each in columns.values())]
        for name in ACTIONS
    ]
    print(table := markdown(["milliseconds", *columns], lines))
    if options.write:
        update_docs("speed.md", "workbench", table)


if __name__ == "__main__":
    main()
