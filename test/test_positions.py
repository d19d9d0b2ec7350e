"""Position files with headings, titles and further columns. Each holds x y z t = 0 1 2 3 and 2 3 4 5."""

import pytest

POINTS = '<source type="point" spins="1" positions="points"><write-source file="{x}.{y}.{z}.{t}"/></source>'
XYZT = "0 1 2 3\n2 3 4 5\n"
TXYZ = "3 0 1 2\n5 2 3 4\n"


def with_commas(text):
    return text.replace(" ", ",")


READABLE = {
    "time first": with_commas("t x y z\n" + TXYZ),
    "reversed": 'T;"Z";Y;X\n3;2;1;0\n5;4;3;2\n',
    "other separator": "t x y z\n" + with_commas(TXYZ),
    "comment": "# t x y z\n" + TXYZ,
    "tight comment": "#t\tx\ty\tz\n" + TXYZ.replace(" ", "\t"),
    "comment and tab": "#\tt\tx\ty\tz\n" + TXYZ.replace(" ", "\t"),
    "comment from a spreadsheet": "# t x y z,,,\n" + with_commas(TXYZ),
    "comment among others": "# ensemble A\n## columns: (t, x, y, z)\n# seed 7\n" + TXYZ,
    "comment behind a row": "3 0 1 2  # t x y z\n5 2 3 4\n",
    "one word": "# order: txyz\n" + TXYZ,
    "longer names": "t_src,x_src,Source Y,z0\n" + with_commas(TXYZ),
    "units": "# time [a] x/a y (lattice units) z\n" + TXYZ,
    "site indices": "# nt nx ny nz\n" + TXYZ,
    "subscripts": "# id,n_t,n_x,n_y,n_z\n7,3,0,1,2\n8,5,2,3,4\n",
    "numbered space": "# t x1 x2 x3\n" + TXYZ,
    "space from 0": "t x[0] x[1] x[2]\n" + TXYZ,
    "time as the fourth": "# (x_4, x_1, x_2, x_3)\n" + TXYZ,
    "numbered from 1": "# x1 x2 x3 x4\n" + XYZT,
    "brackets": "# [t][x][y][z]\n" + TXYZ,
    "momenta beside": "nx ny nz t x y z\n1 1 1 3 0 1 2\n1 1 1 5 2 3 4\n",
    "extents": "# (Nt, Nx, Ny, Nz) = (6, 3, 4, 5)\n# Nt 6 Nx 3 Ny 4 Nz 5\n# time is listed last\n" + XYZT,
    "unclear but for a heading": "# x0 x1 x2 x3\n# t x y z\n" + TXYZ,
    "heading before comment": "t x y z\n# x y z t\n" + TXYZ,
    "index of pandas": ",t,x,y,z\n0,3,0,1,2\n1,5,2,3,4\n",
    "index and tabs": "\tx\ty\tz\tt\n0\t0\t1\t2\t3\n1\t2\t3\t4\t5\n",
    "index named #": "#,x,y,z,t\n0,0,1,2,3\n1,2,3,4,5\n",
    "commented index": "# id t x y z\n7 3 0 1 2\n8 5 2 3 4\n",
    "commented names": "# name x y z t\nfirst 0 1 2 3\nsecond 2 3 4 5\n",
    "notes": 'name,x,y,z,t,note\n"a, #1",0,1,2,3,\nthe second,2,3,4,5,"say ""x"""\n',
    "decimal comma elsewhere": "x;y;weight;z;t\n0;1;0,5;2;3\n2;3;1,5;4;5\n",
    "title": "Source positions\n\n" + XYZT,
    "title of four words": "Sources for ensemble A\n" + with_commas(XYZT),
    "title with the order": "Positions as x y z t\n" + XYZT,
    "titles and heading": "Lattice 32 32 32 64,,,\n2024-01-31,,,\n,,,\n" + with_commas("t x y z\n" + TXYZ),
    "rule": "t x y z\n- - - -\n" + TXYZ,
    "joined files": "t x y z\n3 0 1 2\n# id x y z t\n9 2 3 4 5\n",
    "prose": "# the x y z t of each source\n# T=64 X=32 Y=32 Z=32\n# 4 x 4 x 4 x 8\n" + XYZT,
}


@pytest.mark.parametrize("form", READABLE)
def test_columns_are_taken_by_name(smearctl, configuration, tmp_path, form):
    (tmp_path / "points").write_text(READABLE[form])
    outputs = smearctl.run(POINTS, configuration).events("output")
    assert [output["path"] for output in outputs] == ["0.1.2.3", "2.3.4.5"]


@pytest.mark.parametrize(
    ("text", "line", "advice"),
    [
        ("# converted from t x y z\n" + XYZT, 1, "order of its own"),
        ("Sources as t, x, y, z\n" + TXYZ, 1, "order of its own"),
        ("# tau x y z\n" + TXYZ, 1, "order of its own"),
        ("# id t x y z\n" + TXYZ, 1, "order of its own"),
        ("x0 x1 x2 x3\n" + TXYZ, 1, "must name x, y, z and t"),
        ("# x0 x1 x2 x3\n" + TXYZ, 1, "must name x, y, z and t"),
        ("# sources at (n[0], n[1], n[2], n[3])\n" + TXYZ, 1, "must name x, y, z and t"),
        ("# t i j k\n" + TXYZ, 1, "must name x, y, z and t"),
        ("# given as nt nx ny nz\n" + TXYZ, 1, "order of its own"),
        ("x,y,z,z\n" + with_commas(XYZT), 1, "once each"),
        ("id,x,y,z,t\n" + with_commas(XYZT), 1, "another number of columns"),
        ("id,x,y,z,t\n7,0,1,2,3\n2,3,4,5\n", 3, "heading has 5 columns"),
        ("id,x,y,z,t\n7,0,1,,3\n", 2, "z: expected 1 number"),
        ("x y z t\nNA NA NA NA\n" + XYZT, 2, "not a finite number"),
        ("# x y z t\nNA NA NA NA\n" + XYZT, 2, "needs a '#'"),
        ("id,x,y,z,t\na,#DIV/0!,1,2,3\n", 2, 'x: "#DIV/0!" is not'),
        ("id,x,y,z,t\na,0,1,2,3\nTotal,0,1,2,3\n", 3, "sums up"),
        ("# id x y z t\na 0 1\nb 2 3 4 5\n", 2, "heading has 5 columns"),
        ("7 0 1 2 3\n", 1, "unless a heading"),
        ("first 0 1 2 3\n", 1, "unless a heading"),
        ("O 1 2 3\n" + XYZT, 1, "not a finite number"),
        ("0.0e+00 1.0e+00\n" + XYZT, 1, "expected 4 numbers"),
        ("0 1\n" + XYZT, 1, "expected 4 numbers"),
        (XYZT + "and more\n", 3, "not a finite number"),
    ],
)
def test_what_could_be_misread_is_refused(smearctl, configuration, tmp_path, text, line, advice):
    (tmp_path / "points").write_text(text)
    refusal = smearctl.run(POINTS, configuration, status=2).stderr
    assert f"points:{line}:" in refusal and advice in refusal
