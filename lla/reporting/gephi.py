"""The word network as GraphML or GEXF."""

import re
from pathlib import Path

from lla.analysis import Analysis

FORMATS = ("graphml", "gexf")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def write_network(analysis: Analysis, path: Path) -> None:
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
