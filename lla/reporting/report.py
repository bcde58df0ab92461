"""`report`: the files that an analysis and its results become."""

import os
import re
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path

import polars as pl

from lla.analysis.analysis import Analysis, SpreadAnalysis, in_memory
from lla.analysis.options import check_choice
from lla.analysis.result import Result
from lla.analysis.storage import save
from lla.io.table import unique_names
from lla.io.write import write_csv
from lla.reporting.folder import PAGE, PARTS, SAVED, Place, Writer, write_folder
from lla.reporting.page import gather_results, render_page, write_page
from lla.reporting.privacy import privacy_for
from lla.reporting.workbook import write_workbook
from lla.study import Study, as_list

_NETWORK_FORMATS = ("graphml", "gexf")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def report(
    analysis: Analysis | SpreadAnalysis | Study,
    out: Place,
    *results: Result | pl.DataFrame,
    show: str | Iterable[str] = (),
    xlsx: bool = False,
    network: str | None = None,
    subthemes: bool = False,
    title: str | None = None,
    judge_names: bool = False,
    protect: Place | Iterable[Place] = (),
) -> Path:
    """Write the page, the tables and the saved analysis into a folder, and return the folder.

    Each result adds a section and its CSV files, and a `Study` brings its own. ``show`` names input
    columns that the page may hold, ``network`` is "graphml" or "gexf", and ``protect`` lists
    further inputs that must survive. The page numbers the judges unless ``judge_names``.
    See docs/report.md.
    """
    inputs = as_list(protect, "protect", (str, os.PathLike), "a path")
    if isinstance(analysis, Study):
        inputs += analysis.inputs
        results, analysis = (*analysis.results, *results), analysis.analysis
    whole, analysis = analysis, in_memory(analysis)
    if network is not None:
        check_choice(network, "network format", _NETWORK_FORMATS)
    findings = gather_results(analysis, results)
    privacy = replace(privacy_for(analysis, show, findings), judge_names=judge_names)
    page = render_page(analysis, findings, privacy, title=title, subthemes=subthemes)
    tables = _tables(analysis, findings, subthemes)
    writers: dict[str, Writer] = {
        f"{name}.csv": partial(write_csv, table) for name, table in tables.items()
    }
    if isinstance(whole, SpreadAnalysis):
        from lla.cluster.partitions import write_parts

        del tables["ideas"], writers["ideas.csv"]
        writers[PARTS] = partial(write_parts, whole.ideas)
    writers[SAVED] = partial(save, analysis)
    writers[PAGE] = partial(write_page, page)
    if xlsx:
        writers["report.xlsx"] = partial(write_workbook, tables)
    if network is not None:
        writers[f"network.{network}"] = partial(_write_network, analysis)
    return write_folder(out, writers, [*analysis.options.paths, *inputs])


def _tables(analysis: Analysis, results: list[Result], subthemes: bool) -> dict[str, pl.DataFrame]:
    """Return every table by the stem of its file. Stems that repeat are numbered."""
    tables = [("ideas", analysis.ideas), ("themes", analysis.themes), ("pairs", analysis.pairs)]
    if subthemes:
        tables += [("subthemes", analysis.subthemes), ("memberships", analysis.memberships)]
    if analysis.changes is not None:
        tables.append(("changes", analysis.changes))
    for result in results:
        tables += result.tables().items()
    stems = unique_names([re.sub(r"[^\w-]", "_", name).lower() for name, _ in tables])
    return {stem: table for stem, (_, table) in zip(stems, tables, strict=True)}


def _write_network(analysis: Analysis, path: Path) -> None:
    """Write the network in the format that the path's suffix names."""
    import networkx

    graph = analysis.to_networkx()
    unfit = {word: fit for word in graph if (fit := _NOT_IN_XML.sub("\ufffd", word)) != word}
    if unfit:
        graph = networkx.relabel_nodes(graph, unfit)
    for word, attributes in graph.nodes(data=True):
        attributes["label"] = word
    for *_, attributes in (*graph.nodes(data=True), *graph.edges(data=True)):
        for name, value in attributes.items():
            if isinstance(value, str):
                attributes[name] = _NOT_IN_XML.sub("\ufffd", value)
    if path.suffix == ".graphml":
        networkx.write_graphml_xml(graph, path)
        return
    writer = networkx.readwrite.gexf.GEXFWriter(graph)
    # Without today's date, equal networks give equal files.
    writer.xml.find("meta").attrib.clear()
    with path.open("wb") as file:
        writer.write(file)
