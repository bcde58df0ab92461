from lla.cli import main


def test_groups_too_many_for_cross_impact_are_still_compared_by_theme(town_path, capsys):
    assert main(["analyze", str(town_path), "--events", "themes", "--group", "topic"]) == 0
    printed = " ".join(capsys.readouterr().out.split())
    assert "The groups' impacts are not compared. Column 'topic' has" in printed
    assert "Column 'topic' puts" in printed
