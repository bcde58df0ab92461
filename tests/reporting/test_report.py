import networkx
import polars as pl
import pytest

import lla

TEXTS = ["=1+1 more bike lanes", "@SUM(A1) bike lanes", "<r><t>trees</t></r>", "Bell\x07 tower"]


@pytest.mark.parametrize("format", ["graphml", "gexf"])
def test_the_network_reads_back(format, tmp_path):
    analysis = lla.analyze(["More bike lanes", "Safer bike lanes", "Paint bike lanes"])
    analysis = lla.edit(analysis, rename={0: "<Cycling> & \x07more"})
    path = lla.report(analysis, tmp_path, network=format) / f"network.{format}"
    graph = getattr(networkx, f"read_{format}")(path)
    assert networkx.utils.edges_equal(graph.edges, analysis.to_networkx().edges)
    assert graph.edges["bike", "lanes"]["ideas"] == 3
    for *ends, attributes in analysis.to_networkx().edges(data=True):
        assert attributes.items() <= graph.edges[ends].items()
    assert graph.nodes["bike"]["theme_label"].startswith("<Cycling> &")


def test_csv_files_run_no_formula(tmp_path):
    out = lla.report(lla.analyze(TEXTS), tmp_path)
    assert (out / "ideas.csv").read_bytes().startswith("\ufeff".encode())
    assert pl.read_csv(out / "ideas.csv")["text"][:2].to_list() == ["'" + t for t in TEXTS[:2]]
