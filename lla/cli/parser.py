"""The commands and their options. Nothing heavy may be imported here."""

from argparse import Action, ArgumentParser, BooleanOptionalAction, Namespace, _ArgumentGroup
from typing import Any, NoReturn

from lla import __version__

SORTS = ("rank", "mixed_value", "authority", "expertise", "novelty", "value")
SORTS_BY_CLASS = ("popular", "emerging", "anomalous")


class _Once(Action):
    """Store an option's value, and refuse another, which would silently take its place."""

    def __call__(
        self, parser: ArgumentParser, options: Namespace, value: Any, flag: str | None = None
    ) -> None:
        seen = vars(options).setdefault("seen", {})
        if seen.setdefault(self.dest, value) != value:
            parser.error(f"{flag} takes one value, and got '{seen[self.dest]}' and '{value}'")
        setattr(options, self.dest, value)


class _Parser(ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(allow_abbrev=False, **settings)
        self.register("action", None, _Once)

    def error(self, message: str) -> NoReturn:
        line = "".join(letter if letter.isprintable() else " " for letter in message)
        self.exit(2, f"lla: {line}. See '{self.prog} --help'.\n")


def build_parser() -> ArgumentParser:
    """Return the parser of the whole command line."""
    parser = _Parser(
        prog="lla",
        description="Find the themes in a pile of ideas, and the ideas to read first.",
        epilog="Start with: lla open. Or: lla analyze ideas.csv --out results",
    )
    parser.add_argument("--version", action="version", version=f"lla {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str, usage: str) -> ArgumentParser:
        sub = commands.add_parser(
            name, help=purpose, description=f"{purpose.capitalize()}.", usage=f"%(prog)s {usage}"
        )
        if name not in ("analyze", "open"):
            sub.add_argument("saved", metavar="DIR", help="an output folder, or its analysis.lla")
        return sub

    _analyze(command("analyze", "find themes and rank ideas", "FILE... [--out DIR] [options]"))

    add = command("open", "work in the browser", "[FILE | DIR] [options]").add_argument
    add("path", nargs="?", metavar="FILE | DIR", help="a file of ideas, or an output folder")
    add("--out", metavar="DIR", help="keep the work here (default: a new folder in lla-work)")
    add("--port", type=int, default=0, metavar="N", help="on 127.0.0.1 (default: any free one)")
    add("--no-browser", dest="browser", action="store_false", help="only print the address")

    explain = command("explain", "say why an idea stands where it does", "DIR ID")
    explain.add_argument("id", metavar="ID", help="the idea's id")

    score = command("score", "place and rank new ideas on a saved scale", "DIR FILE [--out FILE]")
    score.add_argument("files", nargs="+", metavar="FILE", help="the new ideas")
    score.add_argument("--out", metavar="FILE", help="write their table as CSV")
    _file_options(score.add_argument_group("reading the file (guessed unless given)"))
    _scheduler(score)

    sample = command("sample", "draw random ideas to code in a spreadsheet", "DIR --out FILE")
    sample.add_argument("--out", metavar="FILE", required=True, help="the CSV file to write")
    sample.add_argument("--size", type=int, default=200, metavar="N", help="ideas (default 200)")
    sample.add_argument("--seed", type=int, default=0, metavar="N", help="draw another sample")

    check = command("check", "compare the themes with a coded sample", "DIR FILE [--out FILE]")
    check.add_argument("coded", metavar="FILE", help="the sample, with the coder's corrections")
    check.add_argument("--out", metavar="FILE", help="write the agreement by theme as CSV")

    _jury(command("jury", "write the judges' sheets, and read them back", "DIR [options]"))
    _select(command("select", "choose the winners", "DIR --size N | --budget SUM [options]"))
    return parser


def _analyze(parser: ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="+", metavar="FILE", help="a table, a text file, a folder, or - for a pipe"
    )
    add = parser.add_argument_group("output").add_argument
    add("--out", metavar="DIR", help="write report.html, the tables and analysis.lla here")
    add(
        "--sort",
        choices=SORTS + SORTS_BY_CLASS,
        default="rank",
        metavar="SCORE",
        help="list the top ideas by: %(choices)s",
    )
    add("--top", type=int, default=10, metavar="N", help="ideas to list (default 10)")
    add("--json", action="store_true", help="print the summary as JSON")
    add("--title", metavar="TEXT", help="the heading of the report")
    add("--show", action="append", default=[], metavar="COL", help="let the report hold a column")
    add(
        "--mask", action="append", default=[], metavar="WORDS", help="hide a name in what is shared"
    )
    add("--xlsx", action="store_true", help="also write the tables as a workbook")
    add("--brief", action="store_true", help="also write a short Word document, to edit and send")
    add("--network", choices=("graphml", "gexf"), help="also write the network, for Gephi")

    group = parser.add_argument_group("reading the file (guessed unless given)")
    _file_options(group)
    add = group.add_argument
    add("--question", action="append", metavar="COL", help="analyse a column apart; repeatable")
    add("--language", default="auto", metavar="NAME", help="such as german, or catalan,spanish")
    add("--date-order", choices=("dmy", "mdy", "ymd"), help="how to read 01/02/2025")

    add = parser.add_argument_group("rows and columns").add_argument
    add("--author", metavar="COL", help="count the different people in each theme")
    add("--weight", metavar="COL", help="survey weights, for every share, interval and test")
    add("--where", action="append", metavar="TEST", help="keep rows such as 'votes>=5'")
    for flag, purpose in (
        ("--exclude-ids", "withdraw these ids, or those in a file"),
        ("--restore-ids", "take back the withdrawal of these ids"),
    ):
        add(flag, action="append", default=[], metavar="IDS", help=purpose)
    add("--join", action="append", default=[], metavar="FILE", help="add a table's columns")
    add("--on", metavar="COL", help="the key that --join matches")
    add(
        "--attribute",
        dest="attributes",
        action="append",
        metavar="COL",
        help="treat a column's values as words",
    )
    add(
        "--passages",
        action=BooleanOptionalAction,
        help="split long documents where the topic changes",
    )

    add = parser.add_argument_group("themes").add_argument
    add("--themes", type=int, metavar="N", help="find exactly N themes")
    add(
        "--embeddings",
        nargs="?",
        const=True,
        default=False,
        metavar="MODEL",
        help="also group by meaning; the first use downloads a model",
    )
    add("--subthemes", action="store_true", help="also find the parts of each theme")
    add("--steering", metavar="FILE", help="a TOML file of seed words, synonyms and edits")
    add("--previous", metavar="DIR", help="keep the themes and withdrawals of an earlier run")
    add("--stop-words", action="append", default=[], metavar="WORDS", help="ignore these: a,b,c")
    add("--method", choices=("refined", "paper"), default="refined", help="default: refined")
    add("--seed", type=int, default=0, metavar="N", help="of the search for themes (default 0)")

    add = parser.add_argument_group("ranking").add_argument
    add("--shortlist", type=int, metavar="N", help="a reading list across the themes")
    add(
        "--judged",
        action="append",
        default=[],
        metavar="COL|FILE",
        help="learn from a judge's column, or a file of id, judge, mark",
    )
    add("--criteria", metavar="NAME=WEIGHT,…", help="the weights of the criteria in that file")
    add("--winners", type=int, metavar="N", help="show the standings for N places")
    add("--judge-names", action="store_true", help="name the judges in the page")
    add("--outcome", metavar="COL", help="test the scores against what really happened")
    add("--metric", action="append", default=[], metavar="COL", help="test this column too")
    add("--within", metavar="COL", help="rank each round or challenge apart")

    add = parser.add_argument_group("further questions (each adds a section)").add_argument
    add("--votes", metavar="FOR[,AGAINST]", help="do people agree? The columns of votes")
    add("--group", action="append", metavar="COL", help="who says it? Compare groups; repeatable")
    add("--date", metavar="COL", help="is it growing? When each idea was posted")
    add("--period", metavar="NAME", help="day, week, month, quarter or year; else chosen")
    add("--codes", metavar="FILE", help="how many say what? Your codes, with descriptions")
    add("--events", metavar="FILE", help="what goes with what? Described events, or 'themes'")
    add("--known", metavar="COL", help="your own codes or events, or a filled to_code.csv")
    add(
        "--impact-method",
        choices=("refined", "paper", "centroid"),
        metavar="NAME",
        help="how ideas get events: %(choices)s",
    )
    add("--tone", action="store_true", help="how do they feel? Polarity and emotions")
    add("--tone-lexicon", metavar="FILE", help="your own table of word, category and weight")
    add("--tone-series", metavar="FILE", help="a table of date and value to set tone against")
    _scheduler(parser)


def _jury(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("kept for the next run").add_argument
    add("--judges", action="append", metavar="A,B", help="the whole panel; needed the first time")
    add("--criteria", metavar="A=2,B=1", help="what is marked, with weights (default: one mark)")
    add("--scale", metavar="LOW-HIGH", help="such as 1-5, or yes-no (default 1-10)")
    add("--winners", type=int, metavar="N", help="where the cut lies (default 30)")
    add("--per-judge", type=int, metavar="N", help="ideas on each new sheet (default 20 to 200)")
    add("--conflicts", metavar="FILE", help="a table of id and judge: who must not mark what")
    add("--show", action="append", metavar="COL", help="put an input column on the sheets")
    add = parser.add_argument_group("this run").add_argument
    add("--no-wave", dest="wave", action="store_false", help="read the marks, and write no sheet")
    add("--top", type=int, default=10, metavar="N", help="ideas to list (default 10)")
    _jury_page(add)


def _select(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("rules").add_argument
    add("--size", type=int, metavar="N", help="the number of winners; with a budget, the most")
    add("--budget", metavar="SUM", help="the most that the winners may cost")
    add("--cost", metavar="COL", help="the column of costs, or a file of id and cost")
    for flag, word in (("--least", "fewest"), ("--most", "most")):
        purpose = f"the {word} winners in each theme, or in a named group, or in each of a column"
        add(flag, action="append", default=[], metavar="[NAME=]N", help=purpose)
    add("--by", metavar="COL", help="let --least and --most count a column's groups, not themes")
    add("--include", action="append", default=[], metavar="IDS", help="these ideas win")
    add("--exclude", action="append", default=[], metavar="IDS", help="these ideas cannot win")
    add("--min-merit", metavar="MARK", help="no idea below this merit wins")
    add("--unread", action="store_true", help="let an idea win that no judge has marked")
    add(
        "--aim",
        choices=("order", "total"),
        default="order",
        help="go down the ranks (default), or buy the highest total merit",
    )
    add = parser.add_argument_group("output").add_argument
    add("--out", metavar="DIR", help="the folder to write (default DIR/selection)")
    add(
        "--column",
        dest="columns",
        action="append",
        default=[],
        metavar="COL",
        help="add an input column, such as an address, to feedback.csv",
    )
    add("--brief", action="store_true", help="also write a short Word document, to edit and send")
    _jury_page(add)


def _jury_page(add: Any) -> None:
    add("--title", metavar="TEXT", help="the heading of the report")
    add("--judge-names", action="store_true", help="name the judges in what is shared")


def _scheduler(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("more than fits in memory").add_argument
    add(
        "--scheduler",
        metavar="ADDRESS",
        help="work on Dask, or 'local'; writes Parquet in OUT/ideas",
    )


def _file_options(group: _ArgumentGroup) -> None:
    add = group.add_argument
    add("--text", action="append", metavar="COL", help="a column that holds the ideas; repeatable")
    add("--id", metavar="COL", help="the column that names each idea, or 'row'")
    add("--sheet", metavar="NAME", help="the sheet of a workbook, or the list of a JSON file")
    add("--encoding", metavar="NAME", help="such as cp1252 or shift_jis")
