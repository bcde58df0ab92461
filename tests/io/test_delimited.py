import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lla.errors import LlaError, Question
from lla.io.dataset import read_dataset
from lla.io.read import read_table

CELL = st.text('ab ,;\t|"\né', max_size=8)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.lists(st.tuples(CELL, CELL), min_size=1, max_size=5),
    st.sampled_from(",;\t|"),
    st.sampled_from(["", "A title\n\n"]),
)
def test_cells_come_back_as_the_csv_module_wrote_them(cells, separator, title):
    rows = [(str(number), *row) for number, row in enumerate(cells, 1)]
    file = io.StringIO()
    csv.writer(file, delimiter=separator).writerows([("id", "text", "more"), *rows])
    assert read_table(io.StringIO(title + file.getvalue())).fill_null("").rows() == rows


@pytest.mark.parametrize(
    ("content", "texts"),
    [
        ('id,text\n1,A 5" pipe\n2,Trees\n3,A 6" pipe\n', ['A 5" pipe', "Trees", 'A 6" pipe']),
        (
            'id,text\n1,"Never closed\n2,Trees\n3,"Bus, tram"\n',
            ['"Never closed', "Trees", "Bus, tram"],
        ),
        ('id\ttext\n1\t"Smart" lights\n2\tTrees\n', ['"Smart" lights', "Trees"]),
        ('id,text\n1,"Say \\"no\\", twice"\n', ['Say "no", twice']),
        ('id,text\r\n1,"Two\r\n\r\nlines"\r\n', ["Two\n\nlines"]),
        ("id,text,votes\n1,Trees, oaks, elms,3\n2,Buses,4\n", ["Trees, oaks, elms", "Buses"]),
        ("id,text\n1,Trees, oaks\n2,Buses, trams\n", ["Trees, oaks", "Buses, trams"]),
        ("id,text\n1,NA\n2,None\n3,null\n4,\n", ["NA", "None", "null", ""]),
        ("id;text\n1;a, b, c\n2;d, e, f\n", ["a, b, c", "d, e, f"]),
        ("id,text\n1,#1 priority\n2,\n3,\n4,\n", ["#1 priority", "", "", ""]),
        ("Nr;Anliegen\n1;Mehr Bäume, bitte\n", ["Mehr Bäume, bitte"]),
        ("1,More trees here\n2,Later buses\n", ["More trees here", "Later buses"]),
        (",text\n0,Trees\n1,Buses\n", ["Trees", "Buses"]),
        (",0\n0,More trees\n1,Later buses\n", ["More trees", "Later buses"]),
        ("text,type\nTrees,idea\nTitle,comment\n", ["Trees", "Title"]),
        ("Anliegen,Art\nMore trees on the hill,idea\n", ["More trees on the hill"]),
        ("north,Plant more oaks\nnorth,Run later buses\n", ["Plant more oaks", "Run later buses"]),
        (
            "Work,Wish\nRetired,Plant more oaks\nFull time,Ask for feedback\n",
            ["Plant more oaks", "Ask for feedback"],
        ),
        ("Nr, Anliegen\n1, Mehr Bäume\n2, Mehr Busse\n", ["Mehr Bäume", "Mehr Busse"]),
        ("No comment\nTrees\n", ["No comment", "Trees"]),
        ("Trees", ["Trees"]),
        ("id,text\n" + "1,Trees\n" * 20 + "\x1a", ["Trees"] * 20),
        ('id,text,n\n"1,""Bus, tram"",3"\n2,Trees,4\n', ["Bus, tram", "Trees"]),
        ('"""id"",""text"""\n"1,""Bus, tram"""\n"2,""Trees"""\n', ["Bus, tram", "Trees"]),
        ('"id;text"\n"1;Bus, tram"\n"2;Trees"\n', ["Bus, tram", "Trees"]),
        ('id,text\n1,"Stops.\nBus 5 is late,often"\n', ["Stops.\nBus 5 is late,often"]),
        ('id,text\n1,"Say\n""no""\nnow"\n2,Trees\n', ['Say\n"no"\nnow', "Trees"]),
        ('"text"\n"Bus,tram"\n"Oak,elm"\n', ["Bus,tram", "Oak,elm"]),
        ('"text"\t"n"\n"1"\t"Trees"\t3\n"2"\t"Buses"\t4\n', ["Trees", "Buses"]),
        ('"id","text"\n"1","Trees",\n"2","Buses",\n', ["Trees", "Buses"]),
        ("Title,Comment\nMrs,More trees\nDr.,Later buses\n", ["More trees", "Later buses"]),
        ("text,votes\nTrees,3\nTotal,\n", ["Trees", "Total"]),
        ("|id|text|\n|---|---|\n|1|Trees|\n", ["Trees"]),
        ('```json\n[{"text": "Trees"}]\n```\n', ["Trees"]),
        ("parks\nbuses\n\nparks\n", ["parks", "buses", "parks"]),
        ('text\nTrees\n""\n\nBuses\n', ["Trees", "", "Buses"]),
        ("text\nTrees, please\nBuses, please\n", ["Trees, please", "Buses, please"]),
        ("text\nPlant 1,000 trees\nSpend 2,000\n", ["Plant 1,000 trees", "Spend 2,000"]),
        ("Trees, please\nBuses, please\n", ["Trees, please", "Buses, please"]),
        ("Trees, please\n" * 9, ["Trees, please"] * 9),
        ("More trees,\nBuses,\n", ["More trees", "Buses"]),
        ("What would you change?\nTrees\nBuses\n", ["Trees", "Buses"]),
        ("Why not trees?\nWhy not buses?\n", ["Why not trees?", "Why not buses?"]),
        ("Town survey\n\nIdea\nTrees\nBuses\n", ["Trees", "Buses"]),
        ("Trees\n\nBuses\n\nNo comment\n", ["Trees", "Buses", "No comment"]),
        ("Trees\nBuses\nfeedback\n", ["Trees", "Buses", "feedback"]),
        ("[Parks] More trees\n[Buses] Later ones\n", ["[Parks] More trees", "[Buses] Later ones"]),
    ],
)
def test_no_row_is_lost_or_cut(content, texts, saved):
    assert read_dataset(saved(content)).texts.to_list() == texts


@pytest.mark.parametrize(
    "lines",
    [
        ["Why not trees?", "Buses", "Trams"],
        ['"Quiet" streets', '"Parks"', "Trees"],
        ["Trees,oaks", "Buses,trams"],
        ["Better feedback, more ideas", "Buses, trams"],
        ["Trees", "Buses\tand trams", "Parks"],
    ],
)
def test_a_text_file_has_an_idea_a_line(lines, saved):
    assert read_dataset(saved("\n".join(lines), "ideas.txt")).texts.to_list() == lines


def test_a_named_column_settles_whether_a_lone_first_line_is_a_header(saved):
    path = saved("Anliegen\nBäume\nBusse\n")
    assert len(read_dataset(path).texts) == 3
    assert read_dataset(path, text="anliegen").texts.to_list() == ["Bäume", "Busse"]


@pytest.mark.parametrize("name", ["text", "Anliegen"])
def test_a_header_may_leave_the_index_without_a_name(name, saved):
    table = read_table(saved(f",{name}\n0,More trees\n1,Later buses\n"))
    assert table.columns == ["column_1", name]
    assert len(table) == 2


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ("1,3,Spend £25,000\n2,4,Trees", [("1", "3", "Spend £25,000"), ("2", "4", "Trees")]),
        ("1,3,Spend $1,250,000, now", [("1", "3", "Spend $1,250,000, now")]),
        (
            "1,Plant 2,500 oaks,300\n2,Elms,4",
            [("1", "Plant 2,500 oaks", "300"), ("2", "Elms", "4")],
        ),
        ("1,Spend £25,000,\n2,Elms,4", [("1", "Spend £25,000", None), ("2", "Elms", "4")]),
        ("1,Route 66,100,\n2,Oaks, elms,4,", [("1", "Route 66", "100"), ("2", "Oaks, elms", "4")]),
        ("1,Oaks,3,x\n2,Elms,4,y", [("1", "Oaks", "3", "x"), ("2", "Elms", "4", "y")]),
        ('1,"Smart" and "green",3', [("1", '"Smart" and "green"', "3")]),
        ('1,"Say "no" to it",3', [("1", 'Say "no" to it', "3")]),
        ('1,"Say "no", twice",3', [("1", 'Say "no", twice', "3")]),
        ('1,"Oaks,3\n2,"Elms" too",4', [("1", '"Oaks', "3"), ("2", '"Elms" too"', "4")]),
        ('1,"Dear sir,\nthanks, Jo, Al",3', [("1", "Dear sir,\nthanks, Jo, Al", "3")]),
        ('1,"Costs:\n1. Spend £25,000",3', [("1", "Costs:\n1. Spend £25,000", "3")]),
        ('1,"List:\noaks,elms",3', [("1", "List:\noaks,elms", "3")]),
    ],
)
def test_a_text_typed_without_care_stays_whole(content, rows, saved):
    assert read_table(saved(f"id,text,more\n{content}\n")).rows() == rows


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('id,text\n1,"Free buses\n2,Trees\n3,Pipes of 12"\n4,Lanes\n', "line 2 .* line 4"),
        ('id,text\n1,"Two\nlines"\n\n2,"Buses\n3,Oaks, elms\n4,12"', "line 5 .* line 7"),
        ('\nsep=;\ntext;votes\n"Buses;3\nPipes of 12";4\nLanes;5\n', "line 4 .* line 5"),
        ('name\ttext\nAnn\t"Buses\nBo\tTrees\nCy\tPipes of 12"\n', "line 2 .* line 4"),
        ('id,text,votes\n1,"A\nB",3\n2,Buses,4,late\n3,Parks,5\n', "Line 4 has 4 cells"),
        ("id,text,votes\n1,Trees,1,200\n2,Buses,4\n", "Line 2 has 4 cells"),
        ("id,text,votes\n1,Trees, oaks, 3\n2,Buses,4\n", "Line 2 has 4 cells"),
        ("by,text\nAnn Lee,Trees\nand hedges along the road\nBo,Buses\n", "Line 3 .*too few"),
        ("id,text\n1,Trees\nand hedges\n2,Buses\n", "Line 3 .'and hedges'. has too few"),
        ("id,text,votes\n1,Trees\nand hedges,3\n2,Buses,4\n", "Line 3 .*too few"),
        ("id,text\n1,Trees\n2,Buses\nand trams\n", "Line 4 .*too few"),
        ("id,text\n1,Trees\nand 5 hedges\n2,Buses\n", "Line 3 .*too few"),
        ("by,text\nAnn,Plant trees\nThanks\nBo,Later buses\n", "Line 3 .*too few"),
        ("by,text,tag\nAnn,Plant oaks\nand elms,park\nBo,Later buses,bus\n", "Line 3 .*too few"),
        ("text,by\nPlant oaks\nand elms,Ann\nLater buses,Bo\n", "Line 2 .*too few"),
        ('text\n"Free buses\nTrees\nPipes of 12"\nLanes\n', "line 2 .* line 4"),
        ('text\nA 5" pipe\n"Free buses\nTrees\nMore parks"\nLanes\n', "line 3 .* line 5"),
        ('id,text\n1,"A\nB"\n2,Trees\nand hedges, too\n3,Buses\n', "Line 5 .'and hedges'. begins"),
        ('id,text\n1,"Buses\n2,Oaks,elms\n3,Bus,tram\n4,Pipes of 12"\n5,x\n', "line 2 .* line 5"),
        ('id,text,tag\n1,"Buses,a\n2,Trees\n3,Pipes 12",b\n4,Lanes,c\n', "line 2 .* line 4"),
        ("id,text" + "," * 9000 + "\n" + "1,a\n" * 900, "901 rows and 9,002 columns"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_row_in_doubt_is_named_by_its_line(content, cause, saved):
    with pytest.raises(LlaError, match=cause):
        read_table(saved(content))


@pytest.mark.parametrize("mark", [b"", b"\xef\xbb\xbf"])
@pytest.mark.parametrize("above", [0, 500])
def test_one_foreign_byte_garbles_no_other_row(mark, above, saved):
    good = "1,Más árboles\r\n".encode()
    path = saved(mark + b"n,text\r\n" + good * above + b"2,Un caf\xe9\r\n" + good * 500)
    for encoding in (None, "utf-8"):
        with pytest.raises(Question, match=f"Line {above + 2} ") as asked:
            read_table(path, encoding=encoding)
        samples = {choice.value: choice.sample for choice in asked.value.choices}
        assert samples["utf-8:replace"].startswith("2,Un caf\ufffd")
        assert samples.get("cp1252") == (None if mark else "2,Un café / 1,MÃ¡s Ã¡rboles")
    texts = read_table(path, encoding="utf-8:replace")["text"].to_list()
    assert texts == ["Más árboles"] * above + ["Un caf\ufffd"] + ["Más árboles"] * 500


def test_short_rows_are_filled_and_reported(saved):
    short = read_dataset(saved("id,text,votes\n1,Trees,3\n2,Buses\n3,Parks,\n"))
    assert any("fewer cells" in note and "1 row," in note for note in short.notes)


def test_an_odd_row_far_below_the_top_is_read_too(saved):
    content = "id,text\n" + "".join(f"{i},Plant more trees\n" for i in range(9000))
    dataset = read_dataset(saved(content + 'a,A 5" pipe, or wider\nb,Buses\n'))
    assert dataset.texts[-2:].to_list() == ['A 5" pipe, or wider', "Buses"]
    assert len(dataset.ids) == 9002


def test_repeated_and_odd_names_stay_apart(saved):
    table = read_table(saved("text,Text,text,,*,^a$\nq,r,s,t,u,v\n"))
    assert table.columns == ["text", "Text", "text_2", "column_4", "[*]", "[^a$]"]


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1252", "Más árboles en la montaña y baños públicos"),
        ("cp1252", "We don’t need more parking in the middle of the town, but later buses"),
        ("cp1251", "Больше велосипедных дорожек в городе"),
        ("cp1250", "Więcej ścieżek rowerowych w mieście"),
        ("cp1254", "İstanbul'da toplu taşıma için yeni otobüsler ve ışık istiyoruz"),
        ("cp1256", "نحتاج إلى المزيد من الحدائق العامة في المدينة"),
        ("gb18030", "希望延长图书馆的开放时间"),
        ("cp949", "도서관 운영 시간을 연장해 주세요"),
        ("cp932", "自転車専用レーンを増やしてほしい"),
        ("utf-16-le", "More trees"),
        ("utf-16-le", "Больше велосипедных дорожек в городе"),
        ("utf-16-be", "Más árboles"),
        ("utf-32", "Más árboles"),
        ("utf-8", "骇朗辑壁 👩‍🔬 ✅"),
        ("utf-8", "Saë Négô-Roçfîrü"),
    ],
)
def test_the_encoding_is_unicode_or_suggested_first(encoding, text, saved):
    path, answer = saved(f"id,text\n1,{text}\n".encode(encoding)), None
    if not encoding.startswith("utf"):
        with pytest.raises(Question, match="Line 2 ") as asked:
            read_dataset(path)
        answer, sample, _ = asked.value.choices[0]
        assert (asked.value.option, answer) == ("encoding", encoding)
        assert sample in f"1,{text}"
    assert read_dataset(path, encoding=answer).texts.to_list() == [text]


def test_one_line_of_utf8_in_a_code_page_is_not_garbled(saved):
    content = b"text\n" + "Un café\n".encode("cp1252") * 500 + "Más árboles\n".encode()
    with pytest.raises(Question, match=r"Line 2 .*UTF-8: 'Más árboles'"):
        read_dataset(saved(content))


def test_utf16_that_is_cut_short_names_its_line(saved):
    path = saved("text\nTrees\nBuses".encode("utf-16")[:-1])
    with pytest.raises(Question, match=r"Line 3 .*'utf-16:replace' .such as 'Buse\ufffd'"):
        read_dataset(path)


def test_the_encoding_can_be_named(saved):
    path = saved("text\nŞehirde ağaç\n".encode("cp1254"))
    assert read_dataset(path, encoding="cp1254").texts.to_list() == ["Şehirde ağaç"]
    for wrong in ("utf-8", "turkish"):
        with pytest.raises(LlaError, match="--encoding"):
            read_dataset(path, encoding=wrong)


def test_a_first_cell_of_many_lines_stays_one_cell(saved):
    cell = "Bäume, Busse\n" * 600
    dataset = read_dataset(saved(f'Nr;Anliegen\n1;"{cell}"\n2;Mehr Radwege\n'))
    assert dataset.texts.to_list() == [cell, "Mehr Radwege"]


def test_the_only_accent_may_come_late(saved):
    content = "text\n" + "Plant more trees along the river\n" * 9000 + "Open a café\n"
    with pytest.raises(Question, match=r"Line 9,002 .*'cp1252' .such as 'Open a café'"):
        read_dataset(saved(content.encode("cp1252")))


def test_a_text_column_that_is_blank_is_named(saved):
    with pytest.raises(LlaError, match="no text in 'Idea'"):
        read_dataset(saved("id,Idea,votes\n1,,3\n2,,4\n"))


def test_semicolons_make_the_comma_a_decimal_mark(saved):
    table = read_table(saved("id;text;mark\n1;Trees;1,333\n2;Buses;5\n"))
    assert table["mark"].to_list() == [1.333, 5]


@pytest.mark.parametrize("names", [("text", "n"), ("n", "text"), ("n", "text", "by")])
@pytest.mark.parametrize(
    "text", ["Oaks\nElms", "Oaks, elms\nRoute 5, 6\n\nThanks, Jo", "A\n1,2\nB"]
)
def test_a_text_of_several_lines_is_no_stray_quotation(names, text, saved):
    rows = [{"text": text, "n": "1", "by": "Jo"}, {"text": "Buses", "n": "2", "by": "Al"}]
    file = io.StringIO()
    csv.writer(file).writerows([names, *([row[name] for name in names] for row in rows)])
    assert read_table(saved(file.getvalue()))["text"].to_list() == [text, "Buses"]


@pytest.mark.parametrize("names", [("text",), ("n", "text"), ("text", "n"), ("by", "text")])
@pytest.mark.parametrize("separator", ",;\t")
def test_a_list_typed_into_one_cell_stays_one_text(names, separator, saved):
    for text in (
        "My wishes:\nLater buses\nA stop on route 12",
        "1. Oaks\n2. Elms\n3. Route 12",
        "- oaks,elms\n- buses,trams\n- parks,ponds",
        "1) Oaks;\n2) Elms;\n3) Limes;\n4) Ash",
        "Oaks,\nelms,\nlimes,\nash",
        "•\tOaks\n•\tElms\n•\tLimes",
        "1.\tOaks\n2.\tElms\n3.\tLimes",
        "Oaks\nElms\nLimes",
        "Hi,\nPlant oaks.\nThanks,\nJo",
    ):
        rows = [{"text": text, "n": "1", "by": "Jo"}, {"text": "Buses", "n": "2", "by": "Al"}]
        file = io.StringIO()
        table = [names, *([row[name] for name in names] for row in rows)]
        csv.writer(file, delimiter=separator).writerows(table)
        assert read_table(saved(file.getvalue()))["text"].to_list() == [text, "Buses"]


@pytest.mark.parametrize("footer", ["Total: 2", "\nMade by the town hall", "(2 rows)"])
def test_a_footer_is_no_broken_row(footer, saved):
    table = read_table(saved(f"id,text\n1,Trees\n2,Buses\n{footer}\n"))
    assert table["text"].drop_nulls().to_list() == ["Trees", "Buses"]


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_wide_text_with_no_mark_may_begin_with_any_letter(saved, encoding):
    ideas = ["Больше автобусов до 23 часов", "Нужны новые парки и скверы", "Убрать снег с дорог"]
    path = saved("\n".join(["текст", *ideas, ""]).encode(encoding))
    assert read_dataset(path, text="текст").texts.to_list() == ideas


def test_a_stray_zero_byte_is_dropped(saved):
    path = saved(b"text\nMore trees\0\nCheap buses\n\0\0")
    assert read_dataset(path).texts.to_list() == ["More trees", "Cheap buses"]
