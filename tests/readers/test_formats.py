"""Every form of a table reads as the same predictions, and every broken one gets a message."""

import gzip
import io
import random
import sys
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xlwt
from input_helpers import get_error, load_input

from xlconf.dataset import load_predictions
from xlconf.options import Options

ROWS = [["actual", "score"], ["Yes", 0.9], ["No", 0.2]]


def make_random_frame(rng):
    size = rng.randint(8, 30)
    classes = rng.choice([("Yes", "No"), ("1", "0"), ("payé", "non-payé"), ("a, b", "not a, b")])
    actual = [*classes, *rng.choices([*classes, *classes, None], k=size - 2)]
    scores = [0.25, 0.5, *(rng.choice([round(rng.random(), 6)] * 9 + [None]) for _ in range(size - 2))]
    return pd.DataFrame({"id": [f"{n:03}" for n in range(size)], "actual": actual, "score": scores}), classes


def format_as_text(frame, rng):
    frame = frame.copy()
    delimiter, encoding = rng.choice(",;\t|"), rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])
    mark, form = rng.choice(".,"), rng.choice(["{:.6f}", "{:.4%}", "{:e}", " {:.6f} "])
    frame["score"] = frame["score"].map(lambda score: form.format(score).replace(".", mark), na_action="ignore")
    frame.loc[0, "actual"] = f" {frame.loc[0, 'actual']} "
    frame = frame[rng.sample(list(frame), 3)].rename(columns=rng.choice([str, str.upper, " {} ".format]))
    for position in range(rng.choice([0, 1, 10])):
        frame.insert(rng.randint(1, 3), " " * (position + 1), None)
    lines = frame.to_csv(sep=delimiter, index=rng.random() < 0.5, quoting=rng.choice([0, 1])).splitlines()
    for blank in rng.sample(["", delimiter * 2, "  "], rng.randint(0, 3)):
        lines.insert(rng.randint(1, len(lines)), blank)
    titles = rng.choice([[], ["Model report", ""], ["Made on 3 May, 2026", f"Rows{delimiter}{len(frame)}"]])
    content = (rng.choice(["\n", "\r\n", "\r"]).join([*titles, *lines, ""])).encode(encoding)
    return gzip.compress(content) if rng.random() < 0.3 else content


def save_to_bytes(save):
    file = io.BytesIO()
    save(file)
    return file.getvalue()


def make_xlsx(**sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return save_to_bytes(book.save)


def make_xls(frame):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Rows")
    for row, cells in enumerate([list(frame), *frame.to_numpy().tolist()]):
        for column, cell in enumerate(cells):
            sheet.write(row + 2, column + 1, None if pd.isna(cell) else cell)
    return save_to_bytes(book.save)


def replace_zip_part(content, part, change):
    def save_document(file):
        with (
            zipfile.ZipFile(io.BytesIO(content)) as old,
            zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, True, 1) as new,
        ):
            for name in old.namelist():
                new.writestr(name, change(old.read(name)) if name == part else old.read(name))

    return save_to_bytes(save_document)


def iterate_other_formats(frame):
    yield save_to_bytes(lambda file: frame.to_excel(file, startrow=2, startcol=1, engine="openpyxl"))
    yield save_to_bytes(lambda file: frame.to_excel(file, index=False, engine="odf"))
    yield make_xls(frame)
    yield frame.set_index("id").to_parquet()
    yield frame.to_json(orient="records", lines=True).encode()
    yield frame.to_json(orient="records", indent=2).encode()
    yield frame.set_index("id")
    yield frame.set_axis(range(len(frame), 0, -1))
    yield frame.astype({"actual": "category", "score": "float32", "id": object})
    yield frame.astype({"actual": "string", "score": "Float32"})
    yield frame.convert_dtypes(dtype_backend="pyarrow")
    yield pl.from_pandas(frame)
    yield pl.from_pandas(frame).cast({"actual": pl.Categorical, "score": pl.Float32})
    yield pl.from_pandas(frame).to_dict()
    yield pa.concat_tables([pa.Table.from_pandas(part, preserve_index=False) for part in (frame[:3], frame[3:])])
    yield frame.to_dict("list")
    yield {header: column.to_numpy() for header, column in frame.items()}
    yield {"id": frame["id"].to_numpy(str), "actual": frame["actual"].fillna("").to_numpy(str), "p": frame["score"]}


@pytest.mark.parametrize("seed", range(8))
def test_rewriting_a_table_never_changes_what_is_read(seed):
    rng = random.Random(seed)
    frame, classes = make_random_frame(rng)
    for form in [*iterate_other_formats(frame), *(format_as_text(frame, rng) for _ in range(30))]:
        predictions = load_input(form)
        assert predictions.classes == classes, form
        assert [predictions.labels[code] if code >= 0 else "" for code in predictions.actual] == list(
            frame["actual"].fillna("")
        )
        assert predictions.ids.to_pylist() == list(frame["id"]), form
        np.testing.assert_array_equal(predictions.main_scores, frame["score"])


@pytest.mark.parametrize(
    "actual",
    [
        np.array([True, False]),
        np.array([1, 0], np.float16),
        pd.array([True, False], "boolean"),
        pd.array([1, 0], "Int8"),
        pd.Categorical([1, 0], categories=range(20_000)),
        pd.arrays.SparseArray([1, 0]),
        np.array([b"yes", b"no"]),
        ["1", 0.0],
        np.array([[1], [0]]),
    ],
)
def test_types_of_label(actual):
    predictions = load_input({"actual": actual, "score": np.array([0.7, 0.1], np.float16)})
    assert (len(predictions.labels), predictions.actual[0], predictions.main_scores.tolist()) == (
        2,
        predictions.positive_index,
        [0.7, 0.1],
    )


def test_mistakes_in_memory():
    assert "of type list" in get_error([1, 0])
    assert "'actual' has 2, 'score' has 1" in get_error({"actual": [1, 0], "score": [0.5]})
    assert "'score' must be a list or an array" in get_error({"actual": [1], "score": 0.5})
    assert "different orders" in get_error({"actual": pd.Series([1, 0], [1, 0]), "score": pd.Series([0.1, 0.9])})
    assert "output for every label" in get_error({"actual": np.eye(2), "score": [0.1, 0.9]})
    assert "no rows" in get_error(pd.DataFrame({"actual": [], "score": []}))


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"actual,score\nYes,0.9\nNo,0.2")))
    assert load_predictions("-", Options()).main_scores.tolist() == [0.9, 0.2]


@pytest.mark.parametrize(
    "text",
    [
        '"actual" "score" / "Yes" 0.9 / "No" 0.2 / "No" 0.1',
        'actual, score / "Yes", "0.9" / "No", "0.2" / "No", "0.1"',
        '"actual" "score" / "1" "Yes" 0.9 / "2" "No" 0.2 / "7" "No" 0.1',
        '"Churned?";"Risk" / "1";"Yes";0,9 / "2";"No";0,2 / "3";"No";0,1',
        '"id","actual","score" / "1","Yes","0.9", / "2","No","0.2", / "3","No","0.1",',
        '"actual,score" / "Yes,0.9" / """No"",0.2" / "No,0.1"',
        make_xlsx(Rows=[["actual;score"], ["Yes;0,9"], [], ["No;0,2"], ["No;0,1"]]),
        "```csv / actual,score / Yes,0.9 / No,0.2 / No,0.1 / ```",
        "| actual | score | / |:---|---:| / | Yes | 0.9 | / | No | 0.2 | / | No | 0.1 |",
        b"actual,score\r\n------,-----\r\nYes,0.9\r\nNo,0.2\r\nNo,0.1\r\n\r\n(3 rows affected)\r\n\x1a",
        "+---+---+ / | actual | score | / +---+---+ / | Yes | 0.9 | / | No | 0.2 | / | No | 0.1 | / +---+---+",
        "sep=; / actual;score; / Yes;0,9; / No;0,2 / No;0,1;;",
        'actual,score,remark / Yes,0.9,"two / lines" / No,0.2,5" disk / No,0.1',
    ],
)
def test_looser_text(text):
    predictions = load_input(text)
    assert (predictions.labels, predictions.main_scores.tolist()) == (("No", "Yes"), [0.9, 0.2, 0.1])


def test_marks_around_a_long_table_are_no_classes():
    predictions = load_input("actual|predicted / ------+------ / " + "a|b / b|b / c|a / " * 200 + "(600 rows)")
    assert (predictions.labels, len(predictions)) == (("a", "b", "c"), 600)


def test_a_label_that_is_a_known_header_does_not_move_the_header():
    assert len(load_input("risk,kind / 25,target / 15,non-target / 30,target")) == 3


def test_code_pages():
    text = "actual,score\n" + "Да,0.9\nНет,0.2\n"
    predictions = load_input(text.encode("cp1251"), positive="да")
    assert (predictions.classes, "--encoding" in predictions.warnings[0]) == (("Да", "Нет"), True)
    assert load_input(text.encode("cp866"), positive="да", encoding="cp866").classes == ("Да", "Нет")
    late = "id,actual,score\n" + "a,1,0.5\n" * 40_000 + "é,0,0.5\n"
    assert load_input(late.encode(), id="id").ids[-1].as_py() == "é"


PARQUET = pd.DataFrame(ROWS[1:], columns=ROWS[0]).to_parquet()
SHEET = "xl/worksheets/sheet2.xml"
INVALID_FILES = {
    "is empty": b"\n\n",
    "no rows": b"actual,score\n",
    "cut off in row 3": b"id,score,actual\na,0.9,Yes\nb,0.",
    "row 2 has 3 cells, but the header has 2": b"score,actual\n0,9,Yes\n0,2,No\n",
    "row 2 has a quotation mark that is not closed": b'actual,score,remark\n1,0.9,"odd\n0,0.2,\n',
    "no header row": b"Yes,1\nNo,0.4\nYes,0.3\n",
    "20,000 columns": b",".join([b"x"] * 20_000) + b"\n",
    "gzip file that is cut off": gzip.compress(b"actual,score\n1,0.5\n")[:-9],
    "Parquet file that is cut off": PARQUET[:-20],
    "cut off or is not JSON": b'{"actual": 1, "score": 0.9}\n{"actual": 0, "sco',
    "a PDF document": b"%PDF-1.7",
    "a web page": b"<!DOCTYPE html><html>",
    "is not text": bytes(range(256)) * 4,
    "cut off, damaged or not a spreadsheet": make_xlsx(Rows=ROWS)[:-100],
    "protected by a password": b"\xd0\xcf\x11\xe0" + bytes(500) + "EncryptedPackage".encode("utf-16-le"),
    "the formula in B2 has no stored value": make_xlsx(Rows=[ROWS[0], ["Yes", "=0.9"], ROWS[2]]),
    "the formula in A2 has no stored value": replace_zip_part(
        make_xlsx(Rows=[ROWS[0], ["=1", 0.9], ["=0", 0.2]]),
        SHEET,
        lambda xml: xml.replace(b"<v></v>", b"<v>0</v>").replace(b"<v />", b"<v>0</v>").replace(b"<v/>", b"<v>0</v>"),
    ),
}


@pytest.mark.parametrize("cause", INVALID_FILES)
def test_an_invalid_file_gets_its_cause(cause):
    assert cause in get_error(INVALID_FILES[cause])


def test_files_that_unpack_too_far():
    blanks = b" " * (129 * 2**20)
    assert "unpacks to more than 128 MB" in get_error(gzip.compress(blanks, 1))
    assert "unpacks to more than 128 MB" in get_error(
        replace_zip_part(make_xlsx(Rows=ROWS), SHEET, lambda xml: xml + blanks)
    )


def test_paths_that_are_not_files(tmp_path):
    assert "There is no file" in get_error(tmp_path / "absent.csv")
    assert str(tmp_path) in get_error(tmp_path)


def test_an_uncalculated_formula_in_an_unused_column_does_no_harm():
    assert len(load_input(make_xlsx(Rows=[[*ROWS[0], "double"], ["Yes", 0.9, "=B2*2"], ROWS[2]]))) == 2


def test_choosing_a_sheet():
    assert len(load_input(make_xlsx(About=[["Author", "Kim"], ["Model", "forest"]], Rows=ROWS))) == 2
    both = make_xlsx(Train=ROWS, Test=ROWS[:2])
    assert "'Train', 'Test'. Choose one, as in --sheet Train" in get_error(both)
    assert len(load_input(both, sheet="test ")) == 1
    assert "as in --sheet Data" in get_error(make_xlsx(Summary=[["Report"], *ROWS], Data=ROWS))
    assert "has no sheet 'Tset'" in get_error(both, sheet="Tset")
    assert "Leave out --sheet" in get_error("actual,score / 1,0.5", sheet="Test")


@pytest.mark.parametrize(
    ("encoding", "labels"),
    [
        ("cp1255", ["חתול", "כלב", "שועל"]),
        ("cp1256", ["ثعلب", "قطة", "كلب"]),
        ("cp874", ["จิ้งจอก", "หมา", "แมว"]),
        ("cp1252", ["café", "crème", "thé"]),
        ("iso2022_jp", ["いぬ", "きつね", "ねこ"]),  # this encoding's bytes, and the next one's, are all ASCII
        ("utf-16-le", ["cat", "dog", "fox"]),
    ],
)
def test_the_encoding_is_detected_in_any_script(encoding, labels):
    text = "actual,predicted\n" + "".join(f"{label},{label}\n" for label in labels * 2)
    assert load_input(text.encode(encoding)).labels == tuple(labels)


@pytest.mark.parametrize("comment", ["# model v2, score, actual", "// actual,score", "#exported 2026\n#by,me"])
def test_a_comment_is_not_the_header(comment):
    assert load_input(f"{comment} / truth,p / 1,.9 / 0,.2").main_scores.tolist() == [0.9, 0.2]


def test_numpys_commented_header_is_the_header():
    assert load_input("# actual,score / 1,.9 / 0,.2").main_scores.tolist() == [0.9, 0.2]


UNESCAPED_QUOTES = 'id,note,actual,score / 1,"Great,1,0.9 / 2,b,0,0.2 / 3,really",0,0.8 / 4,"e",1,0.7'


def test_unescaped_quotes_in_tsv_are_text():
    predictions = load_input(UNESCAPED_QUOTES.replace(",", "\t"), segment="note")
    assert predictions.main_scores.tolist() == [0.9, 0.2, 0.8, 0.7]
    assert set(predictions.groupings["segment"].names) == {'"Great', "b", 'really"', "e"}
    assert "quotation marks" in predictions.warnings[0]


@pytest.mark.parametrize("delimiter", ",;|")
def test_an_unescaped_quote_that_swallows_rows_is_refused(delimiter):
    assert "row 2 has an unescaped quotation mark" in get_error(UNESCAPED_QUOTES.replace(",", delimiter))


@pytest.mark.parametrize("delimiter", ",\t")
def test_a_cell_may_span_lines(delimiter):
    text = 'actual,score,note / 1,0.9,"Dear Sir, / well, yes, indeed" / 0,0.2,"a ""b"" c"'
    assert load_input(text.replace(",", delimiter)).main_scores.tolist() == [0.9, 0.2]


@pytest.mark.parametrize("engine", ["openpyxl", "odf"])
def test_merged_cells_give_their_value_to_each_row(engine):
    frame = pd.DataFrame({"region": [*"NNSSS"], "id": [*"abcde"], "actual": [1, 0, 1, 0, 0], "score": [0.75] * 5})
    content = save_to_bytes(lambda file: frame.set_index(["region", "id"]).to_excel(file, engine=engine))
    assert load_input(content, segment="region").groupings["segment"].codes.tolist() == [0, 0, 1, 1, 1]


@pytest.mark.parametrize("address", ["XFD1048576", "XFD3000", "AV1000000"])
def test_a_stray_far_cell_is_left_out(address):
    workbook = openpyxl.Workbook()
    for row in ROWS:
        workbook.active.append(row)
    workbook.active[address] = "x"
    predictions = load_input(save_to_bytes(workbook.save))
    assert (len(predictions), address in predictions.warnings[0]) == (2, True)


def test_a_sheet_of_scattered_cells_is_refused():
    workbook = openpyxl.Workbook()
    for index in range(1, 100):
        workbook.active.cell(index * 1000, index * 100, "x")
    assert "Clear any stray cell" in get_error(save_to_bytes(workbook.save))


def test_a_number_in_a_sheet_needs_no_decimal_mark():
    content = make_xlsx(Rows=[["actual", "score", "n"], [1, "0,9", 1.125], [0, "0,2", 2]])
    assert load_input(content, weight="n").weights.tolist() == [1.125, 2]


@pytest.mark.parametrize("names", [["Ångström", "Lee"], ["Äpfel", "Óscar"], ["Køge", "Straße"], ["Renée", "Peña"]])
def test_a_few_accented_letters_are_not_read_as_big5(names):
    text = f"id,actual,score\n{names[0]},0,0.64\n{names[1]},1,0.59\nc2,0,0.71\nc3,1,0.33\n"
    assert load_input(text.encode("cp1252")).ids.to_pylist()[:2] == names
