"""Plain numbers are read in each notation, or refused where they are doubtful."""

import pytest
from kit import samples
from kit.tables import find_numbers, save

import zoo


def numbers(folder, content):
    found, _ = find_numbers(save(folder, content), None, None)
    return [(*x, y) for x, y in zip(found.examples.inputs, found.examples.targets, strict=True)]


@pytest.mark.parametrize(
    "content",
    [
        "x,y\n1.5,1200.25\n-2,3e3\n",
        "x;y\n1,5;1200,25\n-2;3000\n",
        "x;y\n1,5;1.200,25\n-2;3.000\n",
        'x,y\n1.5,"1,200.25"\n-2,"3,000"\n',
        'x,y\n"1,5","1 200,25"\n\N{MINUS SIGN}2,3000\n',
        "id,x,town,y\n1,1.5,Ayr,1200.25\n2,NA,Ayr,1\n3,-2,Bath,3000\n,-0.5,Total,4200.25\n",
    ],
)
def test_numbers_are_read_in_each_notation(tmp_path, content):
    assert numbers(tmp_path, content) == [(1.5, 1200.25), (-2, 3000)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('x,y\n1,"1,200"\n2,"3,400"\n', "row 2, y: '1,200' may hold thousands or decimals"),
        ("x,y\n1,2\n2,3\nthree,4\n", "row 4, x: 'three' is not a number"),
        ("a,b\n1,2\n2,3\n", "say with --target which column.*a, b"),
    ],
)
def test_doubtful_numbers_are_refused(tmp_path, content, cause):
    with pytest.raises(zoo.ZooError, match=cause):
        numbers(tmp_path, content)


def test_an_empty_target_is_named(tmp_path):
    table = samples.table(tmp_path / "t.csv", [("x", "price"), *((n, "") for n in range(20))])
    with pytest.raises(zoo.ZooError, match=r"column price .* has no numbers"):
        zoo.read_numbers(table, target="price")
