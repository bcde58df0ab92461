"""Repeat the 2018 paper's Table 3 and gains chart on real contests, beside word count.

    python benchmarks/validation.py DATA [--chart docs/gains.svg]

DATA/ideas holds barcelona.csv.gz, catalyst.csv.gz and devpost.csv.gz. Each has the columns
``text``, ``contest`` and ``outcome_selected``. docs/ranking.md explains the figures.
"""

import argparse
from pathlib import Path

import polars as pl

import lla

# The paper's chart sums thumbs up. Catalyst has no votes, so its chart counts funded proposals.
GAINS_OUTCOMES = {
    "barcelona": "outcome_votes",
    "catalyst": "outcome_selected",
    "devpost": "outcome_votes",
}
PAPER_METRICS = ("value", "anomalous", "popular", "emerging", "word_count")
COLOURS = {"value (paper)": "#d55e00", "word count": "#222222", "rank (default)": "#0072b2"}
SIDE, MARGIN = 220, 50

Curves = dict[str, pl.DataFrame]


def table_rows(name: str, paper: lla.Analysis, default: lla.Analysis) -> list[str]:
    """Return the paper's metrics under its own method, and then the default rank."""
    rows = pl.concat(
        lla.evaluate(analysis, "outcome_selected").metrics.filter(metric=metric)
        for analysis, metric in [*((paper, each) for each in PAPER_METRICS), (default, "rank")]
    )
    return [
        "| {name} | {metric} | {mean_yes:.2f} | {mean_no:.2f} | {p_value:.2g} | {effect_size:.2f} "
        "| {auc:.3f} | {lead:+.3f} ({lead_low:+.3f} to {lead_high:+.3f}) |".format(name=name, **row)
        for row in rows.iter_rows(named=True)
    ]


def curves(outcome: str, paper: lla.Analysis, default: lla.Analysis) -> Curves:
    """Return the gains of the paper's value, of word count and of the default rank."""
    by_paper, by_default = (lla.evaluate(each, outcome).gains for each in (paper, default))
    chosen = [(by_paper, "value"), (by_paper, "word_count"), (by_default, "rank")]
    return {
        label: gains.filter(metric=metric)
        for label, (gains, metric) in zip(COLOURS, chosen, strict=True)
    }


def chart(panels: dict[str, Curves]) -> str:
    """Draw one square of gains curves for each data set, as SVG."""
    width, height = len(panels) * (SIDE + MARGIN) + MARGIN // 2, SIDE + 2 * MARGIN + 10
    parts = [f'<rect width="{width}" height="{height}" fill="white"/>']
    for place, (title, lines) in enumerate(panels.items()):
        parts += [
            f'<g transform="translate({MARGIN + place * (SIDE + MARGIN)} 30)">',
            f'<text y="-10" font-weight="bold">{title}</text>',
            f'<path d="M0 0H{SIDE}V{SIDE}H0ZM0 {SIDE}L{SIDE} 0" fill="none" stroke="#bbb"/>',
            '<text x="-4" y="10" text-anchor="end">100%</text>',
            f'<text x="-10" y="{SIDE + 14}">0</text>',
            f'<text x="{SIDE}" y="{SIDE + 14}" text-anchor="end">100%</text>',
            f'<text x="{SIDE // 2}" y="{SIDE + 24}" text-anchor="middle">ideas read</text>',
            f'<text transform="translate(-10 {SIDE // 2}) rotate(-90)" text-anchor="middle">'
            "outcome found</text>",
        ]
        for label, gains in lines.items():
            shares = gains["share_read", "share_found"].gather_every(2).rows()
            points = " ".join(f"{x * SIDE:.1f},{(1 - y) * SIDE:.1f}" for x, y in shares)
            parts.append(f'<polyline points="{points}" fill="none" stroke="{COLOURS[label]}"/>')
        parts.append("</g>")
    for place, (label, colour) in enumerate((COLOURS | {"chance": "#888"}).items()):
        x = MARGIN + 140 * place
        parts.append(f'<text x="{x}" y="{height - 20}" fill="{colour}">— {label}</text>')
    size = f'width="{width}" height="{height}" font-family="sans-serif" font-size="12"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {size}>', *parts, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--chart", type=Path, help="where to write the gains chart, as SVG")
    options = parser.parse_args()
    print("| data | metric | selected | others | Welch's p | d | AUC | lead over word count |")
    print("|---" * 8 + "|")
    panels = {}
    for name, outcome in GAINS_OUTCOMES.items():
        frame = pl.read_csv(options.data / "ideas" / f"{name}.csv.gz", infer_schema=False)
        paper, default = (
            lla.analyze(frame, text="text", within="contest", method=method)
            for method in ("paper", "refined")
        )
        print(*table_rows(name, paper, default), sep="\n")
        panels[f"{name}: {outcome.removeprefix('outcome_')}"] = curves(outcome, paper, default)
    print("\n| found in the top fifth | " + " | ".join(COLOURS) + " |\n" + "|---" * 4 + "|")
    for title, lines in panels.items():
        found = (gains.filter(share_read=0.2)["share_found"].item() for gains in lines.values())
        print(f"| {title} | " + " | ".join(f"{share:.1%}" for share in found) + " |")
    if options.chart:
        options.chart.write_text(chart(panels), encoding="utf-8")


if __name__ == "__main__":
    main()
