import pytest

from chatapp.core.errors import TooLarge
from chatapp.extraction.delimited import ROW_CHARS

TABLE = "| part | price | note |\n| M8 | 0,20 | a \\| b |\n| M10 |  | new |\n"


@pytest.mark.parametrize(
    ("source", "title"),
    [
        ('part,price,note\nM8,"0,20",a | b\nM10,,new\n', ""),
        ("part;price;note\nM8;0,20;a | b\nM10;;new", ""),
        ("part\tprice\tnote\nM8\t0,20\ta | b\nM10\t\tnew\n", ""),
        ('\n,,\n,part, price ,note,\n\n,M8, "0,20","a |\nb",\n,,,\n,M10,,new,\n\n', ""),
        ("sep=;\npart;price;note\nM8;0,20;a | b\nM10;;new\n", ""),
        ("Bolts, nuts\n\npart;price;note\nM8;0,20;a | b\nM10;;new\n", "Bolts, nuts\n"),
        ("Bolts;;\nAs of;May;\n;;\npart;price;note\nM8;0,20;a | b\nM10;;new\n", "Bolts\nAs of May\n"),
    ],
    ids=range(7),
)
def test_a_table_reads_the_same_however_it_is_laid_out(pieces, source, title):
    assert [(p.heading, p.text) for p in pieces("a.csv", source)] == [("part | price | note", title + TABLE)]


def test_every_piece_has_whole_rows_and_the_column_names(pieces):
    found = pieces("a.csv", "id,name\n" + "".join(f"{n},Part {n}\n" for n in range(500)))
    assert {(piece.heading, piece.text[-2:]) for piece in found} == {("id | name", "|\n")}
    assert found[-1].last_line == 501


@pytest.mark.parametrize(
    ("source", "names"),
    [
        ("1,2.5\n3,4\n", ""),
        (",a,b\n0,1,2\n1,3,4\n", "a | b"),
        ("name\nAnn\n", "name"),
        ("a,b,c\n1\n2,3\n", "a | b | c"),
    ],
)
def test_the_column_names_are_found_in_odd_tables(pieces, source, names):
    assert pieces("a.csv", source)[0].heading == names


def test_a_row_is_limited(pieces):
    with pytest.raises(TooLarge, match="Line 2 is longer"):
        pieces("a.csv", "a,b\n" + "," * (ROW_CHARS + 1))
