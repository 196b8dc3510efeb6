import pytest
from mxdgl import kge
from mxdgl.io import read_triples

from support.checks import data_folder


def test_names_stay_text_and_test_entities_get_ids(tmp_path):
    (tmp_path / "train.txt").write_bytes("\ufeff007\tis a\t7\r\n\r\nNA\tr\tNew York\r\n".encode())
    (tmp_path / "test.txt").write_text("7 r é\n", "utf-8")
    data = read_triples(tmp_path)
    assert data.entities == ["007", "7", "NA", "New York", "é"] and data.relations == ["is a", "r"]
    assert data.triples.tolist() == [[0, 0, 1], [2, 1, 3], [1, 1, 4]] and data.valid.shape == (0, 3)
    assert data.unseen_entities.tolist() == [4]
    assert (
        kge.evaluate(kge.KEModel("TransE", data.entities, data.relations, 4), data.test)["mr"] <= 5
    )


def test_a_bad_line_is_named(tmp_path):
    (tmp_path / "facts").write_text("a\tb\tc\n\na\tb\n")
    with pytest.raises(ValueError, match="facts, line 3"):
        read_triples(tmp_path / "facts")


def test_wn18rr():
    data = read_triples(data_folder("kg/wn18rr"))
    assert (len(data.entities), len(data.unseen_entities), len(data.relations)) == (40943, 384, 11)
    assert list(map(len, (data.train, data.valid, data.test))) == [86835, 3034, 3134]
    assert data.entities[0] == "00260881"


def test_headers_and_spreadsheets(tmp_path):
    path = tmp_path / "facts.csv"
    path.write_text('Our facts\nObject;Note;Subject;Predicate\n b ;x;007;"r;s"\n;;;\n', "utf-16")
    data = read_triples(path)
    assert (data.entities, data.relations, data.train.tolist()) == (
        ["007", "b"],
        ["r;s"],
        [[0, 0, 1]],
    )
    path.write_text("5 6 0\n")
    assert read_triples(path, tail=1, relation=2).entities == ["5", "6"]


def test_rows_above_numeric_tails_are_no_title(tmp_path):
    (tmp_path / "facts").write_text("a\tknows\tb\nc\tknows\tb\nb\tage\t30\nc\tage\t31\n")
    assert len(read_triples(tmp_path / "facts").train) == 4
