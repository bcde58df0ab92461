"""The word-pair network as GraphML or GEXF, for Gephi and the like.

Polars spells out all nodes and links at once, where networkx would build an element for each.
"""

from pathlib import Path

import polars as pl

from lla.analysis.tables import network_tables
from lla.reporting.privacy import Privacy

NETWORK_FORMATS = ("graphml", "gexf")
_NOT_IN_XML = "[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"
_ENTITIES = {sign: f"&#{ord(sign)};" for sign in '&<>"\t\n\r'}
_GRAPHML = """<?xml version="1.0" encoding="utf-8"?>
<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
{node_keys}{edge_keys}<graph edgedefault="undirected">
{nodes}{edges}</graph>
</graphml>
"""
_GEXF = """<?xml version="1.0" encoding="utf-8"?>
<gexf xmlns="http://www.gexf.net/1.2draft" version="1.2">
<graph defaultedgetype="undirected" mode="static">
<attributes class="node" mode="static">
{node_keys}</attributes>
<attributes class="edge" mode="static">
{edge_keys}</attributes>
<nodes>
{nodes}</nodes>
<edges>
{edges}</edges>
</graph>
</gexf>
"""


def write_network(privacy: Privacy, path: Path) -> None:
    """Write the network in the format that the path's suffix names, without what is masked."""
    analysis = privacy.analysis
    words, links = network_tables(analysis.model, analysis.corpus, analysis.pairs)
    # A word is its node's key, so it stays whole or goes.
    words = words.filter(privacy.labels(words["name"]) == words["name"])
    words = words.with_columns(privacy.labels(words["theme_label"]))
    links = links.filter(pl.all_horizontal(pl.col("low", "high").is_in(words["name"].implode())))
    links = links.filter(privacy.labels(links["phrase"]) == links["phrase"])
    words = words.rename({"name": "id"}).with_columns(label="id")
    links = links.rename({"low": "source", "high": "target"})
    if is_gexf := path.suffix == ".gexf":
        node_keys, nodes = _elements(words, "node", ("id", "label"), is_gexf)
        own = ("id", "source", "target", "weight")
        edge_keys, edges = _elements(links.with_row_index("id"), "edge", own, is_gexf)
    else:
        node_keys, nodes = _elements(words, "node", ("id",), is_gexf)
        edge_keys, edges = _elements(links, "edge", ("source", "target"), is_gexf)
    parts = {"node_keys": node_keys, "edge_keys": edge_keys, "nodes": nodes, "edges": edges}
    path.write_bytes((_GEXF if is_gexf else _GRAPHML).format(**parts).encode())


def _elements(
    table: pl.DataFrame, tag: str, own: tuple[str, ...], is_gexf: bool
) -> tuple[str, str]:
    """Return the declarations of a table's columns, and an element for each row.

    The ``own`` columns are ones that the format defines, and become XML attributes.
    """
    further = table.drop(own).schema
    keys, values = "", ""
    for name, dtype in further.items():
        kind = "string" if dtype == pl.String else "double" if dtype.is_float() else "long"
        key = f"{tag}_{name}"
        if is_gexf:
            keys += f'<attribute id="{key}" title="{name}" type="{kind}"/>\n'
            values += f'<attvalue for="{key}" value="{{}}"/>'
        else:
            keys += f'<key id="{key}" for="{tag}" attr.name="{name}" attr.type="{kind}"/>\n'
            values += f'<data key="{key}">{{}}</data>'
    attributes = "".join(f' {name}="{{}}"' for name in own)
    content = f"<attvalues>{values}</attvalues>" if is_gexf else values
    text = pl.col(pl.String).str.replace_all(_NOT_IN_XML, "\ufffd").str.replace_many(_ENTITIES)
    rows = pl.format(f"<{tag}{attributes}>{content}</{tag}>\n", *own, *further)
    return keys, table.with_columns(text).select(rows.str.join("")).item()
