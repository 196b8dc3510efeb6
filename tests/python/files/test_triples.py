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


@pytest.mark.parametrize("options", [{}, {"skip_lines": 1}])
def test_openke_has_the_relation_last(write, options):
    data = read_triples(write("2\n5 6 0\n6 7 1\n"), **options)
    assert (data.entities, data.relations) == (["5", "6", "7"], ["0", "1"])
    with pytest.raises(ValueError, match=r"the count 3, .* but has 2 rows"):
        read_triples(write("3\n5 6 0\n6 7 1\n"), **options)


def test_an_openke_folder_keeps_its_names_and_ids(write):
    write("3\nNew York\t1\nunused\t0\n#7\t2\n", "entity2id.txt")
    write("2\nr 0\ns 1\n", "relation2id.txt")
    write("1\n1 2 0\n", "test2id.txt")
    folder = write("1\n2 1 1\n", "train2id.txt").parent
    data = read_triples(folder)
    assert (data.entities, data.relations) == (["unused", "New York", "#7"], ["r", "s"])
    assert (data.train.tolist(), data.test.tolist()) == ([[2, 1, 1]], [[1, 0, 2]])
    write("1\n1 3 0\n", "test2id.txt")
    with pytest.raises(
        ValueError, match=r"test2id\.txt, line 2: the name '3' is not in .*entity2id"
    ):
        read_triples(folder)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("content", "column"),
    [
        ("".join(f"{i} {i + 100} {i % 2}\n" for i in range(60)), 2),
        ("".join(f"r{i % 2} h{i} t{i}\n" for i in range(60)), 0),
        ("a b r0\nb c r1\nc a r0\n", 2),
        ("x,y,relation\n1,2,0\n3,4,1\n", 2),
    ],
    ids=["few names", "first", "shared names", "heading"],
)
def test_another_order_of_the_columns(write, content, column):
    with pytest.warns(UserWarning, match=f"Give relation={column}"):
        read_triples(write(content))
    assert len(read_triples(write(content), relation=column).relations) == 2


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["umls", "kinship"])
def test_the_usual_order_raises_no_doubt(name):
    assert (
        len(read_triples(data_folder(f"kg/{name}")).relations) == {"umls": 46, "kinship": 25}[name]
    )


@pytest.mark.parametrize("content", ["", "head,relation,tail\n"])
def test_nothing_to_read(write, content):
    with pytest.warns(UserWarning, match="has no triples"):
        assert read_triples(write(content)).triples.shape == (0, 3)


def test_a_missing_column_is_named(write):
    with pytest.raises(ValueError, match="no row has a tail"):
        read_triples(write("a\tb\nb\tc\n"))
