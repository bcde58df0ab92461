"""A plain install lacks the extras, and says how to get them."""

import subprocess
import sys
from pathlib import Path

import lla

FORMAT_1 = Path(__file__).parent / "analysis" / "format_1" / "extras" / "japanese.lla"
REMEDY = "Reading Japanese needs an extra. Run pip install '.[japanese]' in your clone of lla."


def without_janome(code, *arguments):
    script = f"import sys; sys.modules['janome'] = None; import lla, lla.cli; {code}"
    command = [sys.executable, "-c", script, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8")


def test_a_japanese_file_gets_a_one_line_remedy(tmp_path):
    lla.load(FORMAT_1).ideas.select("text").write_csv(source := tmp_path / "ideas.csv")
    done = without_janome("sys.exit(lla.cli.main())", "analyze", source)
    assert (done.returncode, done.stderr) == (2, f"lla: {REMEDY}\n")


def test_a_saved_japanese_analysis_opens_without_the_extra(tmp_path):
    lla.save(lla.analyze(lla.load(FORMAT_1).ideas["text"].to_list()), tmp_path)
    code = "print([lla.load(path).ideas['rank'].sum() for path in sys.argv[1:]])"
    done = without_janome(code, FORMAT_1, tmp_path)
    assert (done.stdout, done.stderr) == ("[10, 10]\n", "")
