"""Choose the table and the columns that hold the ideas.

Two kinds of evidence are weighed. A column's `Role` comes from its name, in the languages of common
platforms. Its `Profile` comes from a hashed sample of its cells, so row order plays no part.
A candidate is taken only if it alone plainly fits. Otherwise the user is asked.
"""

import html
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache

import polars as pl

from lla.errors import Choice, Question
from lla.io.table import (
    LISTED_COLUMNS,
    Hints,
    Table,
    as_text,
    has_text,
    is_blank,
    match_column,
    name_words,
)
from lla.messages import ask, listed, quoted, shortened, take_or_ask

_PRIVATE_PHRASES = re.compile(
    r"\b(contact|personal) (details|data|info)|\b(contact|reach) you\b|\babout (yourself|you$|me$)"
    r"|^(uber (mich|sie)|zur person|(sobre|acerca de) (mi|mim|ti|voce)|a propos de (moi|vous)"
    r"|over mij|om mig|chi sono|o mnie|о себе|who( are you)?)$"
    r"|^(council|officer|official|reviewer|our)( ?s)? (notes?|response|reply|answer)$"
    r"|^staff notes?$"
    r"|^(your|my) details$|\bjob title$"
    r"|\byour (full |first |last |home |postal )?(name|address|e ?mail|phone)\b"
)
_APART = "To analyse columns apart, name each with --question."
# A field of the record that a web service nests for the writer.
_OF_THE_WRITER = re.compile(r"(?i)(user|author|creator|owner|account|profile)[/.]\w")
# The box beside the last option of a closed question.
_OTHER = re.compile(r"\b(other|otros?|autres?|sonstiges)( please specify| text| \d+)*$")
# What web services put around a record's fields.
_WRAPPER = re.compile(r"^(node|attributes|fields|properties|data)[/.]")
# The start of the name of a field that a nested row has from the record around it.
INHERITED = "parent/"


# Enough distinct values to tell prose from codes. They are picked by hash, not by position.
SAMPLE_VALUES = 2000
# Options such as "Strongly agree" and "North Park" average fewer words than this.
OPEN_WORDS = 2.5
# A closed question repeats its few options, and hardly ever offers more than this.
MOST_OPTIONS = 50
# A rating scale has no more steps than this.
SCALE_STEPS = 11
# A cell's start shows its kind, and a name with an address is shorter than this.
SAMPLE_CHARACTERS = 300
# Sentences are mostly in lower case, even in German. Names and addresses hardly are.
PROSE_SHARE = 0.4
# The lines of an address, or a name and a number, average no more words than this.
FIELD_WORDS = 3
# Ideas seldom differ only in a name, so this share of such cells shows a form's wording.
TEMPLATE_SHARE = 1 / 3

# To ignore case in all of it, with its Unicode classes, would take far longer to compile.
_NOT_WORDS = "|".join(
    [
        r"[^\p{L}]*",
        r"(\w+://|(?i:www)\.)\S+",
        r"\S+@\S+\.\S+",
        r"[[:ascii:]&&\S]*(\d[[:ascii:]&&\S]*\d|[_/]\S*\d|^[a-zA-Z]\d)[[:ascii:]&&\S]*",
        r"(\w+,? ){0,2}[\d/.,: -]*\d:\d\d[\d:. +-]*( ?[a-zA-Z]{1,4}){0,2}[\d:+ -]*",
        r"(\d{1,2}[ -][a-zA-Z]{3,9}|[a-zA-Z]{3,9} \d{1,2}),?[ -]\d{2,4}",
        r"(?i:true|false|yes|no|na|n/a|null)",
        r"\{.*\}",
        r"(?i:mr|mrs|ms|miss|mx|dr|prof|cllr|herr|frau|sr|sra|m|mme)\.?",  # A person's "Title".
    ]
)
_NAME = r"\p{Lu}[\p{L}'’.-]*(,? (\p{Lu}[\p{L}'’.-]*|de|del|van|von|la)\b\.?){1,3}"
# Short answers vary in length, so a column of exactly two words in lower case may be names.
_LOWER_NAME = r"\p{Ll}[\p{Ll}'’-]+ \p{Ll}[\p{Ll}'’-]+"
_SELF_DESCRIPTION = (
    r"(?i)^(i am an?|i['’]m an?|i work|i live|i have lived|ich bin|ich wohne|soy|sou|sóc|je suis"
    r"|j['’]habite|ik ben|retired|(mother|father|mum|mom|dad|parent) of)\b"
)
_EMAIL_OR_PHONE = r"\S@\S+\.\S|\+?\d([ ()-]{0,2}\d){8}"
# Hiragana plays the part of lower case: it spells the grammar, and not the names.
_PROSE_WORD = r"(^|\s)\p{Ll}[\p{L}\p{M}'’-]*|\p{Hiragana}"
# Scripts without spaces take about two characters a word.
WORD = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]{1,2}|[\S--[\p{Han}\p{Hiragana}\p{Katakana}]]+"


# One part of an idea, such as its title: a column, or its versions in several languages.
Part = list[str]

# A sheet of up to this many lines, beside one many times as long, is a cover.
COVER_ROWS = 10
# Nobody types this many answers as whole HTML paragraphs: an editor wrote them.
EDITOR_CELLS = 20
# In fewer rows than this, true titles may share no word with the texts by chance.
JOB_TITLE_ROWS = 20

_BLOCK = r"(p|div|ul|ol|li|h[1-6]|blockquote|pre|table|tr)"


def _words(text: str) -> tuple[str, ...]:
    return tuple(word for line in text.splitlines() for word in name_words(line))


# In order of preference, for a table that has several.
BODIES = _words("""
    text texto texte testo tekst teksti metin текст 本文 文本 内容 내용 نص
    body cuerpo cos corps corpo selftext
    description describe descripción descripció descrição descrizione beschreibung beschrijving
    omschrijving beskrivning kuvaus opis açıklama описание 描述 説明 설명 وصف
    content contenido contingut contenu inhalt details detail abstract
    summary resumen resum zusammenfassung
""")


TITLES = _words("""
    title subject headline heading título títol titre titolo titel überschrift betreff otsikko
    tytuł başlık заголовок название タイトル 件名 标题 제목 عنوان
""")


IDEAS = _words("""
    idea ideas idee ideen idées ideia proposal proposals propuesta proposta proposition vorschlag
    voorstel förslag ehdotus pomysł fikir öneri suggestion suggestions sugerencia statement
    submission contribution card entry идея предложение アイデア 提案 建议 제안 فكرة
""")


REMARKS = _words("""
    comment comments comentario comentari commentaire commento kommentar response responses answer
    answers respuesta resposta réponse antwort feedback message opinion review post tweet
    комментарий ответ コメント 意見 回答 意见 评论 의견 تعليق
""")


FILLERS = _words("your the of a please full free open main short long de del la votre tu ihr ihre")


IDS = _words("id uuid guid identifier identificador identifiant tid")


NUMBERS = _words("number no nr num numero ref reference key code")


PEOPLE = _words("""
    name names firstname lastname surname fullname username nickname nombre nom nome vorname
    nachname naam achternaam voornaam navn namn nimi imię nazwisko jméno apellido apellidos cognome
    prénom soyad фамилия фио 이름 성명 お名前 الاسم
    имя 氏名 名前 姓名 author autor auteur user submitter owner creator by voter session
    email mail correo courriel phone telephone teléfono address dirección adresse ip
""")


PERSONS = _words("""
    author user submitter voter respondent participant employee staff patient student customer
    member
""")


DETAILS = _words("""
    date datetime time timestamp at created fecha datum url link website uri slug agent
    status state category tags district votes event word term code theme
    organisation organization company affiliation
""")


# Words about the writers, and the organisers' own records. They name columns, sheets and lists.
PROFILES = _words("""
    bio bios biography biografía biographie biografie profile profiles profil perfil signature
    occupation profession beruf ocupación profesión beroep 自己紹介 个人简介 자기소개
    contact contacts contacto contato contatto kontakt kontaktdaten coordonnées yhteystiedot
    anschrift indirizzo endereço adres osoite контакты адрес 連絡先 住所 联系方式 地址 연락처 주소
""")


RECORDS = _words("""
    log logs changelog audit moderator moderators moderation moderador moderación modérateur admin
    internal intern interne interno protokoll
""")


CROWDS = _words("""
    users authors members people accounts participants usuarios usuaris utilisateurs utenti nutzer
    benutzer teilnehmer gebruikers käyttäjät пользователи ユーザー 用户
""")


COVERS = _words("readme read me instructions notes about info metadata codebook legend errors")


class Role(Enum):
    """The part that a column plays."""

    BODY = auto()
    TITLE = auto()
    IDEA = auto()
    REMARK = auto()
    ID = auto()
    DETAIL = auto()
    UNKNOWN = auto()


TEXT_ROLES = (Role.BODY, Role.TITLE, Role.IDEA, Role.REMARK)


_SUBJECTS = {*IDEAS, *REMARKS}


@dataclass(frozen=True)
class Profile:
    """The shape of a column of words.

    `variety` is the share of distinct values, with a list of ticked boxes counted box by box.
    `holds_names` says that the cells are a few capitalised words, as names and some titles are.
    `holds_contacts` says that they are addresses, or names in a fixed wording.
    `cites_contacts` says that most have an e-mail address or a phone number somewhere.
    """

    mean_words: float
    variety: float
    options: int
    repeats: bool
    is_capitalised: bool
    holds_names: bool
    holds_contacts: bool
    cites_contacts: bool

    @property
    def is_open(self) -> bool:
        """Whether people wrote the cells freely, rather than picking them from a list."""
        is_varied = self.variety > 0.5 or self.options > MOST_OPTIONS
        return is_varied and self.mean_words >= OPEN_WORDS

    @property
    def is_scale(self) -> bool:
        """Whether the cells repeat a handful of values."""
        return self.repeats and self.options <= SCALE_STEPS


def choose_table(tables: Mapping[str, Table], hints: Hints, nested: Collection[str] = ()) -> Table:
    """Return the sheet or the JSON list that was named, or the only one that holds ideas.

    A list that is `nested` in the records of another is never taken unasked, as it may hold the
    answers to every question, the writer's name among them.
    """
    names = list(tables)
    for each, table in tables.items():
        table.sheet, table.sheets = each, tuple(names)
    if len(names) == 1:
        return tables[names[0]]
    if hints.sheet is not None:
        fitting = [name] if (name := match_column(names, str(hints.sheet))) else []
        problem = f"The file has no table {quoted(hints.sheet)}."
    else:
        fitting = _fitting_tables(tables, hints, nested)
        problem = "It is not plain which of the file's tables to read."
        problem += "" if hints.ideas else " Save the right one as a file of its own."
    choices = (Choice(name, _sample(table)) for name, table in tables.items())
    chosen = take_or_ask(fitting, lambda: ask(problem, "sheet", choices))
    others = [name for name in names if name != chosen]
    rest = "Use --sheet / sheet= for" if hints.ideas else "Did not read"
    tables[chosen].notes.insert(0, f"Read {quoted(chosen)}. {rest} {listed(others)}.")
    return tables[chosen]


def choose_text(table: Table, *, optional: bool = False) -> list[Part]:
    """Return the columns that plainly hold the text, and note them. Otherwise ask.

    Where the text is `optional`, short answers need a telling name, and the list may be empty.

    >>> choose_text(Table(pl.DataFrame({"Body": ["Plant oaks"], "Title": ["Trees"], "By": ["A"]})))
    [['Title'], ['Body']]
    """
    candidates, profiles = _candidates(table, short_answers=not optional)
    if optional and not candidates:
        return []
    if table.header_in_doubt:
        raise _header_question(table.frame)
    parts = take_or_ask(candidates, lambda: _text_question(table, candidates))
    chosen = [name for part in parts for name in part]
    noun = "column" if len(chosen) == 1 else "columns"
    table.notes.append(f"The text is in {noun} {listed(chosen, LISTED_COLUMNS)}.")
    if unused := [
        name
        for name, found in profiles.items()
        if name not in chosen and (found.is_open or role_of(name) is Role.TITLE)
    ]:
        table.notes.append(
            f"The text in {listed(unused, LISTED_COLUMNS)} is not used. "
            f"Repeat --text / text= to name every column that you want. {_APART}"
        )
    return parts


def join_text(frame: pl.DataFrame, parts: list[Part]) -> pl.Series:
    r"""Return each row's text, with a line for each part that it has.

    >>> join_text(pl.DataFrame({"a": ["Trees", None], "b": ["Oaks", None]}), [["a"], ["b"]])[0]
    'Trees\nOaks'
    """
    if not parts:
        return pl.repeat("", frame.height, eager=True).alias("text")
    cells = pl.DataFrame([_without_html(as_text(frame[name])) for part in parts for name in part])
    if cells.width == 1:
        texts = cells.to_series()
    else:
        cells = cells.select(pl.when(~is_blank(pl.all())).then(pl.all()))
        lines = [pl.coalesce(part) for part in parts]
        texts = cells.select(pl.concat_str(lines, separator="\n", ignore_nulls=True)).to_series()
    if texts.str.contains("\r", literal=True).any():
        texts = texts.str.replace_all("\r\n?", "\n")
    return texts.fill_null("").alias("text")


def column_choice(column: pl.Series, label: str = "") -> Choice:
    """Return a column as a choice. Its sample is the value of median length, in any row order.

    >>> column_choice(pl.Series("Q1", ["No", None, "More trees", "Run the buses at night"]))
    Choice(value='Q1', sample='More trees', label='')
    """
    cell = pl.col("cell")
    cells = as_text(column).str.strip_chars().unique().to_frame("cell").filter(cell != "")
    cells = cells.sort(cell.str.len_chars(), cell)
    sample = cells.item(cells.height // 2, 0) if cells.height else ""
    return Choice(column.name, shortened(sample), label)


def _without_language(name: str) -> str:
    """Return a name without the language that Decidim and others add to it.

    >>> _without_language("title/pt-BR"), _without_language("body_ca"), _without_language("idea_id")
    ('title', 'body', 'idea_id')
    """
    languages = "en|es|ca|eu|gl|fr|de|it|pt|nl|sv|fi|pl|cs|ru|tr|ja|zh|ko|ar"
    return re.sub(rf"(?i)(/[a-z]{{2,3}}|[._]({languages}))([-_][a-z]{{2}}|-[a-z]+)?$", "", name)


@lru_cache(maxsize=4096)  # Every record of a JSON file repeats the same names.
def role_of(name: str) -> Role:
    """Return the role that a column's name suggests.

    >>> [role_of(name).name for name in ("comment-body", "Idea ID", "author-id", "Why?")]
    ['BODY', 'ID', 'DETAIL', 'UNKNOWN']
    """
    if _is_private(name) or name.startswith(INHERITED) or _OF_THE_WRITER.match(name):
        return Role.DETAIL
    bare = _without_language(_WRAPPER.sub("", name))
    words = [word for word in name_words(bare) if word not in FILLERS]
    named = {word for word in words if not word.isdigit()}
    rest = named - _SUBJECTS
    if not named:
        return Role.ID if name.strip() == "#" else Role.UNKNOWN
    if not rest:
        return Role.REMARK if named & set(REMARKS) else Role.IDEA
    if rest <= set(BODIES):
        return Role.BODY
    if rest <= {*TITLES, "text"} or (rest == {"name"} and named & set(IDEAS)):
        return Role.TITLE
    if rest <= {*IDS, "respondent", "row", "record"} and rest & set(IDS):
        return Role.ID
    if rest <= set(NUMBERS) and words[0] in _SUBJECTS:
        return Role.ID
    # "Your e-mail address" ends in such a word, and "Name one thing to change" does not.
    if words[-1] in {*IDS, *PEOPLE} and len(words) <= 4:
        return Role.DETAIL
    return Role.DETAIL if words[-1] in DETAILS and len(words) <= 2 else Role.UNKNOWN


def _is_private(name: str) -> bool:
    """Tell whether a name is that of people's details, or of the organisers' records.

    >>> [_is_private(name) for name in ("Your details", "user/bio", "Moderator note", "Details")]
    [True, True, True, False]
    """
    words = name_words(name)
    if _PRIVATE_PHRASES.search(" ".join(words)):
        return True
    is_label = 0 < len(words) <= 3 and not name.endswith("?")
    return is_label and (words[-1] in PROFILES or not set(words).isdisjoint(RECORDS))


def _is_other_box(name: str) -> bool:
    """Tell whether a name is that of a closed question's box for an answer not on its list.

    >>> _is_other_box("How do you travel? - Other (please specify) - Text"), _is_other_box("Why?")
    (True, False)
    """
    return _OTHER.search(" ".join(name_words(name))) is not None


def _is_question(name: str) -> bool:
    """Tell whether a name reads as a survey's question, or as the code of one.

    >>> _is_question("Why?"), _is_question("Q2_1"), _is_question("district")
    (True, True, False)
    """
    return bool(re.search(r"[?？؟]|^(?i:q|question\W?)\d", name)) or len(name.split()) >= 4


def _can_hold_text(series: pl.Series) -> bool:
    """Tell whether a column is of a type for text, and not wholly blank."""
    is_text = series.dtype in (pl.String, pl.Categorical, pl.Enum, pl.Object, pl.List(pl.String))
    return is_text and has_text(series)


def profile(series: pl.Series) -> Profile | None:
    """Describe a column, or return None if it holds numbers, dates, codes or addresses.

    >>> profile(pl.Series(["Plant more trees", "Run the buses at night"])).mean_words
    4.0
    >>> profile(pl.Series(["https://example.org/1", "a@example.org", "2024-01-31"])) is None
    True
    """
    if not _can_hold_text(series):
        return None
    cell = pl.col("cell")
    cells = as_text(series).str.strip_chars().to_frame("cell").filter(cell != "")
    sample = cells.group_by("cell").len().bottom_k(SAMPLE_VALUES, by=cell.hash())
    start = cell.str.head(SAMPLE_CHARACTERS)
    if sample.select(start.str.contains(f"^({_NOT_WORDS})$").mean()).item() > 0.5:
        return None
    words, capitals, names, contacts, cites = sample.select(
        words=start.str.count_matches(WORD).mean(),
        capitals=start.str.contains(r"^\p{Lu}").mean(),
        names=start.str.contains(f"^({_NAME}|{_LOWER_NAME})$").mean(),
        contacts=_is_contact(start).mean(),
        cites=start.str.contains(_EMAIL_OR_PHONE).mean(),
    ).row(0)
    boxes = sample.with_columns(cell.str.replace_all(", |;", "|").str.split("|")).explode("cell")
    options = boxes["cell"].n_unique()
    return Profile(
        mean_words=words,
        variety=options / int(boxes["len"].sum()),
        options=options,
        repeats=2 * sample.height <= sample["len"].sum(),
        is_capitalised=capitals > 0.7,
        holds_names=names > 0.7,
        # Some people give an address, and others only their name.
        holds_contacts=contacts > (0.25 if names + contacts > 0.7 else 0.5)
        or _is_template(sample.select(start).to_series()),
        cites_contacts=cites > 0.5,
    )


def _describes_writers(cells: pl.Series) -> bool:
    """Tell whether many cells start as a biography does. Some comments do too."""
    marked = as_text(cells).unique().str.contains(_SELF_DESCRIPTION)
    return marked.sum() > TEMPLATE_SHARE * marked.count()


def _labels_comments(titles: pl.Series) -> bool:
    """Tell whether titles say that a row is a comment, and perhaps whose, and not what it is about.

    >>> [_labels_comments(pl.Series([title])) for title in ("Comment from Aa", "Compost bins")]
    [True, False]
    """
    words = "|".join(rf"\b{word}\b" if word.isascii() else word for word in REMARKS)
    cells = as_text(titles).unique()
    # A \b is slow on text beyond ASCII, so only the titles that hold a word at all are tested.
    suspects = cells.filter(cells.str.contains(f"(?i){'|'.join(REMARKS)}"))
    return 2 * suspects.str.contains(f"(?i){words}").sum() > cells.count()


def _shares_words(titles: pl.Series, bodies: pl.Series) -> bool:
    """Tell capitalised titles from people's names: their words recur in lower case in the bodies.

    >>> bodies = pl.Series(["We need safer lanes"])
    >>> [_shares_words(pl.Series([title]), bodies) for title in ("Safer Streets", "Aa Bb")]
    [True, False]
    """
    cell = pl.col("cell")
    title_words, body_words = (
        as_text(series)
        .to_frame("cell")
        .unique()
        .bottom_k(SAMPLE_VALUES, by=cell.hash())
        .select(cell.str.extract_all(r"\p{L}{4,}").explode().drop_nulls())
        .to_series()
        for series in (titles, bodies)
    )
    known = title_words.str.to_lowercase().is_in(body_words.unique().implode())
    # A few names, such as Green or Hill, are words too.
    return 4 * int(known.sum()) > len(known)


def _is_contact(cell: pl.Expr) -> pl.Expr:
    """Tell which cells have a number or an e-mail address, and no sentence around it."""
    plain = cell.str.replace_all(r"\S+@\S+", "@")
    words = plain.str.count_matches(WORD)
    fields = plain.str.count_matches(r"[,;|\n、，،]\s*\S") + 1
    is_list = (fields > 1) & (words <= FIELD_WORDS * fields)
    is_prose = plain.str.count_matches(_PROSE_WORD) > PROSE_SHARE * words
    # A script without capitals shows no prose, so there only a number such as 1-2-3 or 88号 counts.
    is_address = plain.str.contains(r"\p{Lu}\p{Ll}+,? \p{Lu}|\d-\d+-\d|\d+(号|號|번지|丁目)")
    return (
        plain.str.contains(r"[\d@]")
        & (cell.str.len_chars() < SAMPLE_CHARACTERS)
        & (is_list | (~is_prose & (is_address | cell.str.contains(_EMAIL_OR_PHONE))))
    )


def _is_template(cells: pl.Series) -> bool:
    """Tell whether many cells are the same few words around a name, as in "Comment from A B"."""
    least = max(1, TEMPLATE_SHARE * len(cells))
    # Five words, of which one stands for a name of up to four.
    cells = cells.filter(cells.str.count_matches(r"\S+") <= 8)
    if len(cells) <= least:
        return False
    # The first word is capitalised in any case, so it is a name only if no other follows.
    frames = cells.str.replace(rf" {_NAME}", " _")
    frames = frames.zip_with(frames != cells, cells.str.replace(rf"^{_NAME}", "_"))
    frames = frames.filter(frames.str.contains(r"\b\p{Ll}{2}") & (frames != cells))
    frames = frames.filter(frames.str.count_matches(WORD) <= 5)
    commonest = frames.unique_counts().max()
    return isinstance(commonest, int) and commonest > least


def _fitting_tables(
    tables: Mapping[str, Table], hints: Hints, nested: Collection[str]
) -> list[str]:
    """Narrow the tables down by each kind of evidence that any of them has, the strongest first."""
    named = {
        name: sum(match_column(table.frame.columns, column) is not None for column in hints.columns)
        for name, table in tables.items()
    }
    most, longest = max(named.values()), max(table.frame.height for table in tables.values())
    names = [name for name in tables if named[name] == most]
    if len(names) == 1:
        return names
    names = [name for name in names if not _is_aside(name, tables[name].frame, longest)]
    # Judging a table takes time, and hundreds of them are one for each person or place.
    if 1 < len(names) <= LISTED_COLUMNS:
        names = [name for name in names if _is_for_ideas(name) or _holds_ideas(tables[name])]
        names = [name for name in names if _is_for_ideas(name)] or names
        if len(names) == 1 and not _is_for_ideas(names[0]) and _holds_biographies(tables[names[0]]):
            return []
    return [] if len(names) == 1 and names[0] in nested else names


def _is_for_ideas(name: str) -> bool:
    return role_of(name.rpartition("/")[2]) is Role.IDEA


def _is_aside(name: str, frame: pl.DataFrame, longest: int) -> bool:
    """Tell whether a table is empty, a log, a list of people or a cover."""
    words = set(name_words(name.rpartition("/")[2]))
    if not words.isdisjoint(IDEAS):  # An "Ideas log" may well be the ideas.
        return not frame.height
    is_cover = frame.width == 1 and frame.height <= min(COVER_ROWS, longest / 5)
    is_named_so = _is_private(name) or bool(words and words <= {*CROWDS, *COVERS})
    return not frame.height or is_cover or is_named_so


def _holds_ideas(table: Table) -> bool:
    if table.frame.width == 1:  # A bare list is given the name "text", so the name shows nothing.
        return (found := profile(table.frame.to_series())) is not None and found.is_open
    return bool(_candidates(table, short_answers=False)[0])


def _holds_biographies(table: Table) -> bool:
    return any(_describes_writers(column) for column in table.frame if _can_hold_text(column))


def _sample(table: Table) -> str:
    own = [column for column in table.frame if not column.name.startswith(INHERITED)]
    return max((column_choice(column).sample for column in own), key=len, default="")


def _candidates(
    table: Table, *, short_answers: bool
) -> tuple[list[list[Part]], dict[str, Profile]]:
    """Return each way to read the text that has evidence, and the columns that may be published."""
    frame = table.frame
    plain = [c.name for c in frame if name_words(c.name) == ["text"] and _can_hold_text(c)]
    # A survey's code for a question hides what it asks for.
    labels = {name: table.questions.get(name, name) for name in frame.columns}
    roles = {
        name: role
        for name, label in labels.items()
        if (role := role_of(name)) not in (Role.ID, Role.DETAIL)
        and role_of(label) is not Role.DETAIL
        # Profiles take time, and beside a column named "text" only a title or a rival matters.
        and (not plain or role is Role.TITLE or _may_rival_text(frame, label))
        and name not in plain
    }
    worded = {name: found for name in roles if (found := profile(frame[name]))}
    # A column of yes and no is a flag, unless no other could hold the answers.
    if short_answers and not (plain or worded) and len(roles) == 1:
        cells = as_text(frame[next(iter(roles))])
        if 2 * cells.str.contains(r"(?i)^\s*(yes|no)\s*$").sum() > cells.count():
            return [[list(roles)]], {}
    profiles = {
        name: found
        for name, found in worded.items()
        if not _is_personal(found, roles[name], is_alone=len(worded) == 1 and not plain)
    }
    parts: dict[Role, dict[str, Part]] = {role: {} for role in TEXT_ROLES}
    for name in (*plain, *profiles):
        if (role := role_of(name)) in parts:
            parts[role].setdefault(_without_language(name), []).append(name)
    bodies, titles, ideas, remarks = (
        [_fullest_first(frame, part) for part in parts[role].values()] for role in TEXT_ROLES
    )
    if bodies:
        best = min(_preference(body) for body in bodies)
        bodies = [body for body in bodies if _preference(body) == best]
        # "Idea" beside "Description" is a title.
        if not titles and len(ideas) == 1 and best[0] > BODIES.index("body"):
            titles = ideas
    named = bodies or ideas or remarks
    if named and titles and titles is not ideas:
        title, body = frame[titles[0][0]], frame[named[0][0]]
        # Beside people's names and their comments, a "Title" may be that of their job.
        may_be_job = (
            named is remarks
            and frame.height >= JOB_TITLE_ROWS
            and any("name" in name_words(name) for name in frame.columns)
        )
        is_doubtful = profiles[title.name].holds_names or may_be_job
        is_personal = is_doubtful and not _shares_words(title, body)
        titles = [] if is_personal or _labels_comments(title) else titles
    candidates = [_without_repeats(frame, [*titles[:1], part]) for part in named]
    if plain:
        rivals = {name: found for name, found in profiles.items() if roles[name] is not Role.TITLE}
        if rivals and (own := profile(frame[plain[0]])) and own.is_open:
            rivals = {
                name: found
                for name, found in rivals.items()
                if _is_question(labels[name]) and found.mean_words > own.mean_words
            }
        return candidates + [[[name]] for name, found in rivals.items() if found.is_open], profiles
    if titles and bodies:
        return candidates, profiles

    unnamed = {
        name: found
        for name, found in profiles.items()
        if roles[name] is Role.UNKNOWN and (frame.width == 1 or not _is_other_box(labels[name]))
    }
    candidates = candidates or [[title] for title in titles[:1]]
    # A column named for the ideas gives way only to a question. "Comments" or "Summary" may be
    # anyone's, so any open column is its rival.
    is_firm = bool(ideas) and named is ideas
    candidates += [
        [[name]]
        for name, found in unnamed.items()
        if found.is_open and (not is_firm or _is_question(labels[name]))
    ]
    asked = [name for name in unnamed if _is_question(labels[name])]
    short = [
        name
        for name, found in unnamed.items()
        if not (found.is_open or found.is_scale)
        # Many capitalised words, under a name that asks nothing, may be first names.
        and (name in asked or not (found.is_capitalised and found.options > SCALE_STEPS))
    ]
    if not candidates and short_answers:
        is_only = frame.width == 1 or (len(worded) == 1 and bool(asked))
        candidates = [[[name]] for name in (unnamed if is_only else short)]
        # Answers to a question that only look like names leave the other columns in doubt.
        doubted = (name for name in worded if name not in profiles and worded[name].holds_names)
        if not asked and any(_is_question(labels[name]) for name in doubted):
            candidates = []
    elif len(candidates) == 1 and not named and candidates[0][0][0] not in asked:
        # Prose under a name that says nothing is no likelier than short answers to a question.
        candidates += [[[name]] for name in short if name in asked]
        if len(candidates) == 1 < frame.width and _describes_writers(frame[candidates[0][0][0]]):
            candidates = []
    return candidates, profiles


def _may_rival_text(frame: pl.DataFrame, label: str) -> bool:
    """Tell whether a name promises answers. In a table that lla wrote, "text" has no rival."""
    is_ours = {"text", "rank", "theme"} <= set(frame.columns)
    is_telling = _is_question(label) or role_of(label) in (Role.IDEA, Role.REMARK)
    return is_telling and not is_ours and not _is_other_box(label)


def _is_personal(found: Profile, role: Role, *, is_alone: bool) -> bool:
    """Tell whether a column holds people's details. A telling name outweighs the weaker signs."""
    if found.holds_contacts or role in (Role.IDEA, Role.REMARK):
        return found.holds_contacts
    if is_alone:  # Two capitalised words are a name in English, and an idea in German.
        return found.holds_names and found.options > 2 and role is not Role.TITLE
    return found.cites_contacts or (found.holds_names and role is not Role.TITLE)


def _text_question(table: Table, candidates: Sequence[list[Part]]) -> Question:
    frame = table.frame
    names = [name for parts in candidates for part in parts for name in part]
    problem = "Several columns could hold the text."
    if not names:
        problem = "Found no text that is plainly the ideas."
        if blank := [c.name for c in frame if role_of(c.name) in TEXT_ROLES and not has_text(c)]:
            problem = f"There is no text in {listed(blank)}."
        names = [column.name for column in frame if profile(column)] or frame.columns
    choices = [column_choice(frame[n], table.questions.get(n, "")) for n in dict.fromkeys(names)]
    question = ask(problem, "text", choices, multiple=True)
    if len(choices) > 1:
        question.args = (f"{question} {_APART}",)
    return question


def _header_question(frame: pl.DataFrame) -> Question:
    choices = [column_choice(column, "the first row is a header") for column in frame]
    choices += [
        Choice(f"column_{place}", name, "the first row is an idea")
        for place, name in enumerate(frame.columns, 1)
    ]
    return ask("The first row could be a header or an idea.", "text", choices, multiple=True)


def _without_html(cells: pl.Series) -> pl.Series:
    r"""Turn a column that an editor saved as HTML into a line for each paragraph.

    >>> _without_html(pl.Series(["<p>Caf&eacute;s</p><p>1 &lt; <b>2</b></p>"]))[0]
    'Cafés\n1 < 2'
    """
    tagged = cells.filter(cells.str.contains("<", literal=True))
    marked = tagged.str.contains(rf"(?i)</{_BLOCK}>|<br\s*/?>")
    if not marked.any():
        return cells
    # A \b would be many times slower on text beyond ASCII.
    wrapped = cells.str.contains(rf"(?is)^\s*<{_BLOCK}(\W.*)?</{_BLOCK}>\s*$")
    if 2 * marked.sum() <= cells.str.contains(r"\S").sum() and wrapped.sum() < EDITOR_CELLS:
        return cells
    cell = pl.col("cell")
    # In HTML a line break is only a space, but the column's plain cells keep theirs.
    text = pl.when(wrapped).then(cell.str.replace_all(r"\s+", " ")).otherwise(cell)
    text = (
        text.str.replace_all(r"(?is)<script\b.*?</script>|<style\b.*?</style>|<!--.*?-->", "")
        .str.replace_all(rf"(?i)</?({_BLOCK}|br|hr|td|th)(\s[^<>]*|/)?>", "\n")
        .str.replace_all(r"(?i)</?[a-z][a-z0-9:]*(\s[^<>]*=[^<>]*|\s*/)?>", "")
    )
    texts = cells.to_frame("cell").select(text.alias(cells.name)).to_series()
    written = texts.str.extract_all(r"&#?(?-u:\w){1,30};").explode()
    if entities := written.drop_nulls().unique().to_list():
        texts = texts.str.replace_many(entities, [html.unescape(entity) for entity in entities])
    return texts.str.replace_all(r"\s*\n\s*", "\n").str.strip_chars()


def _preference(body: Part) -> tuple[int, bool]:
    """Prefer "text" to "summary", and the idea's text to that of a reply."""
    words = name_words(_without_language(body[0]))
    return min(BODIES.index(word) for word in words if word in BODIES), len(words) > 1


def _fullest_first(frame: pl.DataFrame, part: Part) -> Part:
    return sorted(part, key=lambda name: frame[name].null_count())


def _without_repeats(frame: pl.DataFrame, parts: list[Part]) -> list[Part]:
    """Leave out a title that every body starts with, as in an ideas.csv that we wrote."""

    def repeats(rows: pl.DataFrame) -> bool:
        title, body = (join_text(rows, [part]) for part in parts)
        return bool(pl.select(pl.lit(body).str.starts_with(pl.lit(title)).all()).item())

    # The first rows nearly always show that it does not, which spares joining them all.
    return parts[1:] if len(parts) == 2 and repeats(frame.head()) and repeats(frame) else parts
