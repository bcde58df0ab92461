"""Which contacts are masked, and which numbers stay readable."""

import polars as pl
import pytest

from lla.reporting.masking import masked, masked_texts, regions_of

PRIVATE = [
    *(
        "jo.bloggs+town@mail.example.co.uk",
        "o'neil@example.org",
        "josé@correo.es",
        "JO@EXAMPLE.ORG",
    ),
    *("jo@ example.org", "jo @example.org", "jo\\@example.org"),
    *("jo at example dot org", "jo{at}example.org", "jo@example dot org"),
    *("jo (at) example (dot) org", "jo&#64;example.org", "jo＠example.jp", "jo @ example.org"),
    *("01632 960123", "+44 (0)1632 960123", "(555) 123-4567", "555.123.4567", "555-1234"),
    *("06 12 34 56 78", "06.12.34.56.78", "612 345 678", "+1-800-555-0199", "030/1234567"),
    *("07700900123", "０９０-１２３４-５６７８", "٠٥٠١٢٣٤٥٦٧", "(+34) 612345678", "0800 100 000"),
]
PUBLIC = [
    *("2025-01-02", "02/01/2025", "2.1.2025", "2025-01-02 14:30", "2016-2019", "2019 2020 2021"),
    *("£290,000", "1.000.000", "1 500 000", "€1234567", "3.1415926", "9.30-17.00", "10000-20000"),
    *("2025-09 (-0.07)", "@council", "5 @ 3.50", "routes 12, 14, 16 and 18", "In 2019. 300 came"),
]
ENGLISH = regions_of(["english"])


@pytest.mark.parametrize("contact", PRIVATE)
def test_contacts_are_masked(contact):
    text = f"Write to {contact}, please"
    assert masked(text) in ("Write to [e-mail], please", "Write to [phone], please")
    assert masked_texts(pl.Series([text, None])).to_list() == [masked(text), None]


@pytest.mark.parametrize("figure", PUBLIC)
def test_dates_and_sums_stay(figure):
    assert masked(f"It was {figure} then") == f"It was {figure} then"


@pytest.mark.parametrize(
    ("language", "text", "shown"),
    [
        ("spanish", "al 934 027 000.", "al [phone]."),
        ("spanish", "al 93 402 70 00 24 horas", "al [phone] 24 horas"),
        ("spanish", "al 934027000 / 612345678", "al [phone] / [phone]"),
        ("catalan", "al 654.123.456", "al [phone]"),
        ("norwegian", "på 22 123 456", "på [phone]"),
        ("danish", "på 32 12 34 56", "på [phone]"),
        ("german", "unter 0171.2345678", "unter [phone]"),
        ("german", "unter (030) 12 34 56", "unter [phone]"),
        ("italian", "al 333 12 34 567", "al [phone]"),
        ("polish", "pod 512 345 678", "pod [phone]"),
        ("portuguese", "no (11) 91234-5678", "no [phone]"),
        ("russian", "по 8 (912) 345-67-89", "по [phone]"),
        ("swedish", "på 08-123 45 67", "på [phone]"),
        ("chinese", "请打13812345678联系", "请打[phone]联系"),
        ("japanese", "連絡は090ー1234ー5678まで", "連絡は[phone]まで"),
        ("english", "on 202-555-0147 $20", "on [phone] $20"),
        ("english", "on 202-555-0147 2024", "on [phone] 2024"),
        ("english", "on 020  7946  0958", "on [phone]"),
        ("english", "on 020 7946\r\n0958", "on [phone]"),
        ("english", "on 020&nbsp;7946&nbsp;0958", "on [phone]"),
        ("english", "on 98765 43210", "on [phone]"),
        ("english", "on 2025550147x12", "on [phone]x12"),
        ("spanish", "al 612345678-699887766", "al [phone]-[phone]"),
        ("english", "on (2025550147)", "on ([phone])"),
        ("english", "on +47 22 12 34 56", "on [phone]"),
        ("english", "my phone number is 9123 4567", "my phone number is [phone]"),
        ("english", "https://wa.me/447700900123", "https://wa.me/[phone]"),
    ],
)
def test_a_number_is_masked_as_its_region_writes_it(language, text, shown):
    assert masked_texts(pl.Series([text]), regions_of([language])).to_list() == [shown]


@pytest.mark.parametrize("language", ["english", "spanish", "german", "norwegian", "french"])
def test_sums_and_references_stay_in_any_region(language):
    texts = [
        *("1250000 euros", "bus lines 12 14 27 33", "42101-1234", "Regulation 2016/679"),
        *("0900-1700", "ticket 4471902", "934.027.123 €", "22 123 456 kroner", "900 000 000"),
        *("submission_20250213.txt", "https://example.org/status/934027000", "2501-5000"),
        *(
            "ISBN 978-0-306-40615-7",
            "at 40.4167754, -3.7037902",
            "781.95/785.86",
            "Test 1 - 1741429407",
            "28037-28032",
            *PUBLIC,
        ),
    ]
    assert masked_texts(pl.Series(texts), regions_of([language])).to_list() == texts


@pytest.mark.parametrize(
    "text", ["invoice 2024001234", "routes 201 202 203", "pages 234-1250", "on 01.02.2024 1030"]
)
def test_references_stay(text):
    assert masked(text, ENGLISH) == text


@pytest.mark.parametrize(
    ("before", "number"),
    [("my number is", "7946 0958"), ("in case", "2025550147"), ("ticket", "020 7946 0958")],
)
def test_phones_after_such_words_go(before, number):
    assert masked(f"{before} {number}", ENGLISH) == f"{before} [phone]"


def test_a_long_line_of_figures_loses_only_a_dialled_number():
    figures = " ".join(map(str, range(200, 400)))
    assert masked(f"{figures} 020 7946 0958", ENGLISH) == f"{figures} [phone]"


def test_a_long_list_of_phones_is_masked():
    assert masked("202 555 0147\n" * 60, ENGLISH) == "[phone]\n" * 60
