import codecs
import csv
import io

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings, strategies as st

from topic_core import InputError, TopicWarning
from topic_core.text.tokens import tokenize

PROSE = ["The parcel came very late", "My card was charged twice", "Nobody called me back today"]
LINES = "\n".join(PROSE) + "\n"


def as_csv(frame, **options):
    return frame.to_csv(**{"index": False, "lineterminator": "\n"} | options)


def below_header(frame, line):
    return as_csv(frame).replace("\n", f"\n{line}\n", 1)


def assert_same(table, frame):
    assert table.frame.to_dict("list") == frame.to_dict("list")
    assert table.texts.tolist() == frame["complaint"].tolist()


SAVED = {
    "bom": lambda frame: as_csv(frame).encode("utf-8-sig"),
    "crlf": lambda frame: as_csv(frame, lineterminator="\r\n"),
    "cr": lambda frame: as_csv(frame, lineterminator="\r"),
    "mixed line ends": lambda frame: as_csv(frame).replace("\n", "\r\n", 3),
    "no final line end": lambda frame: as_csv(frame).rstrip(),
    "utf-16": lambda frame: as_csv(frame, sep="\t", lineterminator="\r\n").encode("utf-16"),
    "utf-16 big-endian": lambda frame: codecs.BOM_UTF16_BE + as_csv(frame).encode("utf-16-be"),
    "utf-16 unmarked": lambda frame: as_csv(frame).encode("utf-16-le"),
    "windows-1252": lambda frame: as_csv(frame).encode("cp1252"),
    "semicolons": lambda frame: as_csv(frame, sep=";"),
    "tabs": lambda frame: as_csv(frame, sep="\t"),
    "pipes": lambda frame: as_csv(frame, sep="|"),
    "sep line": lambda frame: "sep=;\r\n" + as_csv(frame, sep=";"),
    "all quoted": lambda frame: as_csv(frame, quoting=csv.QUOTE_ALL),
    "spaced": lambda frame: as_csv(frame, sep="|", quoting=csv.QUOTE_ALL).replace("|", ", "),
    "trailing separator": lambda frame: as_csv(frame, lineterminator="\n¶").replace("\n¶", ",\n"),
    "code fence": lambda frame: f"```csv\n{as_csv(frame)}```\n",
}
SKIPPED = {
    "title": (lambda frame: "Complaints, first half\n\n" + as_csv(frame), "1 line above"),
    "padded title": (lambda frame: "Complaints,,,\n,,,\n" + as_csv(frame), "1 line above"),
    "export details": (lambda frame: "From,CRM\nOn,2024-07-01\n\n" + as_csv(frame), "2 lines above"),
    "column groups": (lambda frame: "Case,Case,Words,Words\n" + as_csv(frame), "1 line above"),
    "blank rows": (lambda frame: below_header(frame, "\n  ") + ",,,\n\n", "3 blank rows"),
    "units": (lambda frame: below_header(frame, "no.,,,"), "units"),
    "totals": (lambda frame: as_csv(frame) + "Total,,6,\n", "totals"),
}


@pytest.mark.parametrize("name", ["data.csv", "DATA.TSV", "export"])
@pytest.mark.parametrize("way", SAVED)
def test_ways_of_saving_read_as_the_clean_file(read, clean, way, name):
    assert_same(read(SAVED[way](clean), name), clean)


@pytest.mark.parametrize("extra", SKIPPED)
def test_rows_that_are_no_data_are_skipped_and_reported(read, clean, extra):
    save, note = SKIPPED[extra]
    with pytest.warns(TopicWarning, match=note):
        table = read(save(clean))
    assert_same(table, clean)
    assert any(note in sentence for sentence in table.notes)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    texts=st.lists(st.text('ab é,;|\t"\n', max_size=12).map("x{}y".format), min_size=1, max_size=8),
    separator=st.sampled_from(",;\t|"),
)
def test_reads_back_what_the_csv_module_writes(read, texts, separator):
    content = io.StringIO()
    csv.writer(content, delimiter=separator).writerows([("id", "text"), *enumerate(texts)])
    assert read(content.getvalue()).texts.tolist() == texts


def test_line_breaks_inside_quotes_stay_in_the_text(read, clean):
    clean.loc[1, "complaint"] = "Dear all,\r\n\r\nit is broken.\nAgain"
    assert_same(read(as_csv(clean, lineterminator="\r\n")), clean)


def test_typography_is_kept_and_gives_the_same_words(read):
    texts = ["The caf\u00e9 isn't open", "The\u00a0cafe\u0301 isn’t open"]
    table = read("\n".join(["text", *texts]))
    assert table.texts.tolist() == texts
    assert list(tokenize(table.texts)) == [["the", "caf\u00e9", "isn't", "open"]] * 2


def test_quotes_in_an_unquoted_tsv_do_not_swallow_rows(read):
    texts = ['"Never again, he said', "Fine by me", 'The screen is 5"']
    assert read("id\ttext\n" + "".join(f"1\t{text}\n" for text in texts), "a.tsv").texts.tolist() == texts


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1252", "Très déçu, où est ma crème"),
        ("cp1252", "Blåbær og rødgrød på bordet"),
        ("cp1252", "Não há informação"),
        ("cp1251", "Посылка пришла с опозданием на две недели и коробка была помята"),
        ("gb18030", "包裹晚了两个星期才到我的银行卡被扣了两次钱客服一直没有回电话"),
        ("cp932", "荷物が二週間遅れて届きましたカードに二重に請求されました"),
    ],
)
@pytest.mark.parametrize("n_plain", [0, 30, 300])
def test_a_guessed_encoding_is_right_and_reported(read, encoding, text, n_plain):
    table = read(f"{LINES * n_plain}{text}\n".encode(encoding), "data.txt")
    assert table.texts.tolist() == [*PROSE * n_plain, text]
    assert encoding in table.notes[0]


@pytest.mark.parametrize("stray", [b"\xe9", b"\x92", b"\xff"])
@pytest.mark.parametrize("repeats", [1, 500])
@pytest.mark.parametrize("text", ["crème brûlée", "It hasn’t come", "Посылка пришла поздно", "包裹晚了"])
def test_a_stray_byte_in_utf8_is_refused_by_its_line(read, text, repeats, stray):
    content = f"{text}\n{LINES}".encode() * repeats + b"a caf" + stray + b" x\n"
    with pytest.raises(InputError, match=rf"not valid UTF-8 at line {4 * repeats + 1}\..*--encoding"):
        read(content, "data.txt")


@pytest.mark.parametrize("repeats", [1, 500])
@pytest.mark.parametrize("text", ["A naïve reply", "It hasn’t come", "It cost €40", "Hôtel Ibis", "½ price"])
def test_one_western_sign_in_a_file_from_excel(read, text, repeats):
    texts = [*PROSE * repeats, text]
    table = read(pd.DataFrame({"text": texts}).to_csv(sep=";", lineterminator="\r\n").encode("cp1252"))
    assert table.texts.tolist() == texts
    assert all(part in table.notes[0] for part in ["a guess", "--encoding", text[-6:]])


@pytest.mark.parametrize("encoding", ["mac-roman", "cp850"])
def test_a_weak_guess_asks_for_the_flag(read, encoding):
    texts = ["Le colis est arrivé très en retard", "Je suis très déçu de la qualité du produit"]
    content = "\r".join(texts).encode(encoding)
    with pytest.raises(InputError, match="pass --encoding"):
        read(content, "a.txt")
    assert read(content, "a.txt", encoding=encoding).texts.tolist() == texts


def test_an_earlier_files_options_hold_where_they_apply(read):
    like = {"encoding": "mac-roman", "separator": ":", "sheet": "May", "text_column": "Title"}
    for encoding in ["mac-roman", "utf-8"]:
        assert read("title:text\ncafé:a b c\n".encode(encoding), like=like).texts.tolist() == ["café"]
    assert read('[{"body": "a b c"}]', "a.json", like=like).texts.tolist() == ["a b c"]


def test_the_only_accent_may_come_late(read):
    for encoding in ["utf-8", "cp1252"]:
        assert (
            read((LINES * 4000 + "At the café\n").encode(encoding), "a.txt").texts.iloc[-1] == "At the café"
        )


def test_options_replace_the_guesses(read):
    table = read(
        "żółć:a b c\ngęś:d e f\n".encode("iso8859_2"), encoding="latin2", separator=":", header=False
    )
    assert table.frame.to_dict("list") == {"1": ["żółć", "gęś"], "2": ["a b c", "d e f"]}
    assert read("a,b\nc,d\n", separator="none", header=False).texts.tolist() == ["a,b", "c,d"]


@pytest.mark.parametrize("wanted", ["complaint", "COMPLAINT", " Complaint ", "4"])
def test_a_column_is_found_in_any_case_and_spacing(read, clean, wanted):
    table = read(as_csv(clean.rename(columns=lambda name: f" {name.title()} ")), text_column=wanted)
    assert table.text_column == "Complaint"
    assert table.column("CATEGORY ").tolist() == clean["category"].tolist()


def test_the_obvious_text_column_is_named(read, clean):
    table = read(as_csv(clean.rename(columns={"complaint": "Q7"}).iloc[:, ::-1]))
    assert table.text_column == "Q7"
    assert "'Q7'" in table.notes[-1]


def test_without_an_obvious_text_column_the_columns_are_listed(read, clean):
    two = clean.rename(columns={"complaint": "liked"}).assign(disliked=clean["complaint"])
    with pytest.raises(InputError, match=r"--text-column.*'id', 'date', 'category', 'liked', 'disliked'"):
        read(as_csv(two))
    with pytest.raises(InputError, match=r"No column clearly.*'id', 'date', 'category'"):
        read(as_csv(clean.drop(columns="complaint")))
    with pytest.raises(InputError, match=r"no column 'body'.*'complaint'"):
        read(as_csv(clean), text_column="body")


def test_repeated_column_names_keep_both_columns(read):
    assert read("text,id,id\na b,1,2\n").frame.to_dict("list") == {
        "text": ["a b"],
        "id": ["1"],
        "id (3)": ["2"],
    }


def test_a_file_without_a_header_keeps_its_first_row(read, clean):
    table = read(as_csv(clean, header=False))
    assert table.texts.tolist() == clean["complaint"].tolist()
    assert "--header" in table.notes[0]


def test_a_short_first_text_is_not_lost(read):
    with pytest.raises(InputError, match=r"'App crashes'.*--header or --no-header"):
        read("App crashes\n" + LINES)
    assert read("Q7\n" + LINES).texts.tolist() == PROSE
    assert read("App crashes\n" + LINES, header=False).texts.tolist() == ["App crashes", *PROSE]
    assert read("text\n" + LINES).notes == []


@pytest.mark.parametrize("texts", [["Late, and crushed", "Bad, very bad"], ["It cost 1,200", "Then 2,300"]])
def test_commas_below_a_lone_header_belong_to_the_texts(read, texts):
    assert read("\n".join(["text", *texts])).texts.tolist() == texts


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("title", ['Meeting on "Tools for Thought"', 'A 5" disk', '"Smart" grids'])
def test_undoubled_quotes_are_read_as_the_csv_module_reads_them(read, title, separator):
    rows = [["id", "text", "year"], ["7", title, "2020"], ["8", "Plain, with a comma", "2021"]]
    lines = [separator.join(f'"{cell}"' for cell in row) for row in rows]
    frame = read("\n".join(lines)).frame
    assert [list(frame), *frame.to_numpy().tolist()] == list(csv.reader(lines, delimiter=separator))
    assert frame["year"].tolist() == ["2020", "2021"]


def test_undoubled_quotes_beside_a_line_break(read):
    content = '"id","title","text","year"\n"7","On "Tools"","One line\nand the next","2020"\n'
    assert read(content).frame.loc[0, ["text", "year"]].tolist() == ["One line\nand the next", "2020"]


def test_comments_above_a_lone_column(read):
    assert read("# Exported: today\n# Source: CRM\ntext\n" + LINES).texts.tolist() == PROSE


def test_a_quoted_cell_may_look_like_two_tabbed_rows(read):
    assert read('"text"\t"id"\n"a\tb\n"\t"4"\n"c d"\t"5"\n').texts.tolist() == ["a\tb\n", "c d"]


def test_quotes_escaped_by_a_backslash(read):
    content = 'id,text\n1,"Said \\"no\\", twice"\n2,Fine\n'
    assert read(content).texts.tolist() == ['Said "no", twice', "Fine"]


@pytest.mark.parametrize("header", [None, True])
@pytest.mark.parametrize("levels", [1, 2, 3])
@pytest.mark.parametrize("name", ["text", "Q7"])
def test_an_index_of_several_levels_has_no_names_in_the_header(read, levels, header, name):
    index = pd.MultiIndex.from_arrays([list("abc"), [1, 2, 3], list("xyz")][:levels])
    table = read(pd.DataFrame({name: PROSE}, index).to_csv(), header=header)
    assert (table.text_column, table.texts.tolist()) == (name, PROSE)


@pytest.mark.parametrize(
    ("top", "header", "n_rows"),
    [("said,,", True, 3), ("Case,Words,More\n7,review,x", True, 4), ("Late\nid,text,tag", False, 5)],
)
def test_the_header_flag_is_obeyed(read, top, header, n_rows):
    content = "\n".join([top, *(f"{number},{text},a" for number, text in enumerate(PROSE))])
    texts = read(content, header=header, text_column="2").texts.tolist()
    assert (len(texts), texts[-3:]) == (n_rows, PROSE)


@pytest.mark.parametrize("top", ["Report,,\nNr,Remarks,Kind", "Report\n\nNr,Remarks,Kind"])
def test_the_header_flag_does_not_make_a_title_the_header(read, top):
    content = "\n".join([top, *(f"{number},{text},a" for number, text in enumerate(PROSE))])
    assert read(content, header=True).texts.tolist() == PROSE
    assert read("Report\n\ntext\n" + LINES, header=True).texts.tolist() == PROSE


def test_a_title_above_a_table_without_a_header(read):
    rows = "".join(f"{number},{text},a\n" for number, text in enumerate(PROSE))
    assert read("Report\n\n" + rows, header=False).texts.tolist() == PROSE
    kept = read("Report,,\n" + rows, header=False)
    assert kept.texts.tolist() == ["", *PROSE]
    assert "titles stay rows: 'Report'" in kept.notes[0]


def test_a_flag_outweighs_what_the_file_looks_like(read):
    assert read('["a"],b\n["c"],d\n', separator=",", header=False, text_column="2").texts.tolist() == [
        "b",
        "d",
    ]
    assert len(read("TY  - JOUR\nTI  - Tides\nER  - \n", "a.txt", separator="none", header=False).texts) == 3


@pytest.mark.parametrize("mark", ["N/A", "-", "none", "(none)", "?"])
def test_a_first_row_without_a_text_is_kept(read, mark):
    content = f"text,rating\n,{mark}\n" + "".join(f"{text},4\n" for text in PROSE)
    assert read(content).frame.to_dict("list") == {"text": ["", *PROSE], "rating": [mark, "4", "4", "4"]}


def test_a_last_text_may_read_total(read):
    content = "text,rating,tag\n" + "".join(f"{text},4,a\n" for text in PROSE) + "Total,5,\n"
    assert read(content).texts.tolist() == [*PROSE, "Total"]


def test_a_title_may_repeat_the_name_of_the_text_column(read, clean):
    assert_same(read("Complaint\n\n" + as_csv(clean), text_column="complaint"), clean)


def test_an_empty_text_keeps_its_place(read):
    assert read("text\na b\n\nc d\n").texts.tolist() == ["a b", "", "c d"]
    assert read("id,text\n1,a b\n2,\n3,c d\n").texts.tolist() == ["a b", "", "c d"]


@pytest.mark.parametrize("row", ["Late,a,,", "Late,a"])
def test_empty_last_cells_may_be_surplus_or_left_out(read, row):
    table = read(f"text,tag,more\nFine by me,a,x\n{row}\nAll is well,b,x\n")
    assert table.frame.loc[1].tolist() == ["Late", "a", ""]
    assert "starting at row 3" in table.notes[0]


@pytest.mark.parametrize("rest", ["\nand crushed", "\n\nand crushed", "\nwet\nand crushed"])
@pytest.mark.parametrize("place", range(4))
def test_an_unquoted_line_break_is_refused_in_any_column(read, place, rest):
    rows = [["id", "tag", "score"], ["1", "a", "4"], ["2", "b", "5"], ["3", "a", "1"]]
    for row, text in zip(rows, ["text", PROSE[0], f"It came late{rest}", PROSE[1]], strict=True):
        row.insert(place, text)
    with pytest.raises(InputError, match=r"Row [345] of the file .* line break"):
        read("\n".join(map(",".join, rows)))


@pytest.mark.parametrize(
    ("names", "last"),
    [("text,tag,cost", "Total,,15.5"), ("text,tag,cost", "SUM:,,9"), ("text,cost", "Total,9")],
)
def test_totals_below_the_texts_are_skipped(read, names, last):
    tag = ",a" * ("tag" in names)
    with pytest.warns(TopicWarning, match="totals"):
        table = read("\n".join([names, *(f"{text}{tag},3" for text in PROSE), last]))
    assert table.texts.tolist() == PROSE


@pytest.mark.parametrize(
    "stamp",
    ["2024/03/{} 09:00:00 AM PST", "{}/03/2024 9:00:00 p. m. CET", "Wednesday, March {}, 2024 9:00 AM"],
)
def test_neither_times_nor_names_are_taken_for_sparse_answers(read, stamp):
    answers = [text for answer in PROSE for text in [answer, "", "", "", "", ""]]
    times = [stamp.format(day) for day in range(10, 28)]
    names = [f"Person {letter}" for letter in "ABCDEFGHIJKLMNOPQR"]
    frame = pd.DataFrame({"When": times, "Your name": names, "Anything else?": answers})
    assert read(as_csv(frame)).texts.tolist() == answers


def test_group_values_that_look_alike(read):
    table = read("text,group\na b,caf\u00e9\nc d, cafe\u0301 \ne f,CAFÉ\n")
    with pytest.warns(TopicWarning, match="'café' and 'CAFÉ'"):
        assert table.column("group").tolist() == ["café", "café", "CAFÉ"]


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("", {}, "is empty"),
        ("id,text\n", {}, "no rows of data"),
        ("id,text\n1,\n2,\n", {}, "'text' is empty"),
        ("id,text\n1,fine\n2,Late, and crushed\n", {}, "Row 3 .* 3 cells .* 2 columns"),
        ('id,text\n1,"fine, thanks"\n2,"never closed\n3,more\n', {}, "quotes in the row at line 3"),
        ("red,big\nblue,small\ngreen,tiny\n", {}, "--header or --no-header"),
        ("a,b;c\nd,e;f\n", {}, "',', ';'.*--separator"),
        ("<!DOCTYPE html><html></html>", {}, "web page"),
        (LINES, {"separator": "::"}, "one character"),
        (LINES, {"encoding": "klingon"}, "unknown"),
        (b"text\ncaf\xe9\n", {"encoding": "utf-8"}, "not valid utf-8 at line 2"),
        (LINES, {"sheet": 1}, "--sheet does not apply"),
    ],
)
def test_a_refusal_names_its_cause(read, content, options, cause):
    with pytest.raises(InputError, match=cause):
        read(content, **options)
