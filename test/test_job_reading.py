"""Jobs and position files as people save and mistype them."""

import os

import pytest

JOB = """<job precision="double">
  <ape alpha="0.5" steps="2" links="spatial"/>
  <plaquette label="lissé"/>
</job>
"""

POSITIONS = "0 0 0 0\n2 3 4 5\n"
POINTS = '<source type="point" {}><write-source file="out/{{x}}.{{y}}.{{z}}.{{t}}"/></source>'


def declared(encoding):
    return f'<?xml version="1.0" encoding="{encoding}"?>\n{JOB}'


SAVED_JOBS = {
    "bom": JOB.encode("utf-8-sig"),
    "crlf": JOB.replace("\n", "\r\n").encode(),
    "utf-16le": ("\ufeff" + JOB).encode("utf-16-le"),
    "utf-16be": ("\ufeff" + declared("UTF-16")).encode("utf-16-be"),
    "utf-16 that says utf-8": declared("UTF-8").encode("utf-16"),
    "utf-8 that says latin-1": declared("ISO-8859-1").encode("utf-8-sig"),
    "utf-8 that says utf-16": declared("UTF-16").encode("utf-8-sig"),
    "bom and blank lines": ("\r\n" + declared("UTF-8")).encode("utf-8-sig"),
    "no-break spaces": JOB.replace("  <", "\u00a0\u00a0<").replace('"0.5', '"\u00a00.5').encode(),
    "latin-1": declared("ISO-8859-1").encode("latin-1"),
    "windows-1252": declared("windows-1252").encode("cp1252"),
    "blank lines first": ("\n \n" + declared("UTF-8")).encode(),
    "comments": ("<!-- a -->" + JOB.replace("\n", "<!-- <ape/> -->\n\n")).encode(),
    "blanks": JOB.replace('="', ' = " ').replace('"/>', '\t" />').encode(),
    "closing tags": JOB.replace('é"/>', 'é">\n  </plaquette>').encode(),
    "letter case": JOB.replace("double", "Double").replace("spatial", "SPATIAL").encode(),
    "numbers": JOB.replace("0.5", "5e-1").replace('"2"', '"+02"').encode(),
    "schema location": JOB.replace(
        "<job",
        '<job xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="job.xsd"',
    ).encode(),
}


@pytest.mark.parametrize("form", SAVED_JOBS)
def test_a_saved_job_is_the_clean_one(smearctl, configuration, tmp_path, form):
    (tmp_path / "mon étude.xml").write_bytes(SAVED_JOBS[form])
    clean = smearctl("run", "--device", "cpu", "-e", JOB, configuration)
    saved = smearctl.with_env(LC_ALL="de_DE.UTF-8")("run", "--device", "cpu", "mon étude.xml", configuration)
    assert saved.event("plaquette", label="lissé") == clean.event("plaquette")
    assert saved.event("start")["fingerprint"] == clean.event("start")["fingerprint"]


def in_source(stage):
    return f'<source type="point" at="0 0 0 0">{stage}</source>'


@pytest.mark.parametrize(
    ("stages", "advice"),
    [
        ("<plaqette/>", 'did you mean "plaquette"'),
        ('<APE alpha="0.5"/>', 'did you mean "ape"'),
        ("<eigensolver/>", "the choices are ape, stout"),
        ("<radius/>", "belongs inside <source>"),
        (in_source("<plaquette/>"), "belongs inside <job>"),
        ('<ape aplha="0.5"/>', 'did you mean "alpha"'),
        ('<ape alpha="0.5" step="3"/>', 'did you mean "steps"'),
        ('<ape alpha="0.5" links="spacial"/>', 'did you mean "spatial"'),
        ('<ape alpha="0,5"/>', "decimal comma"),
        ('<ape alpha="0.5" steps="1,0"/>', "decimal comma"),
        (in_source('<wuppertal alpha="0.2" momentum="0,5 0 0"/>'), "decimal comma"),
        (in_source('<wuppertal alpha="0.2" momentum="0,5 0"/>'), "decimal comma"),
        (in_source('<wuppertal alpha="0.2" momentum="0,5, 0, 0"/>'), "decimal comma"),
        (in_source('<wuppertal alpha="0.2" momentum="1 0"/>'), "expected 3 numbers"),
        ('<source type="point" at="1,0 2 3"/>', "decimal comma"),
        ('<source type="point" at="0 0 0 0 1 1 1 1"/>', "separated by ';'"),
        ('<source type="point" at="0 0 0 -1"/>', "t = -1"),
        ('<source type="point" at=" ; "/>', "empty"),
        *((f'<ape alpha="{text}"/>', "not a finite number") for text in ("NaN", "INF", "1e", "1e999", "0x1")),
        ('<ape alpha=""/>', "expected 1 number"),
        ('<ape alpha="0.5" steps="2.5"/>', "whole number"),
        ('<ape alpha="0.5" steps="-1"/>', 'steps="-1": must be at least 0'),
        ('<wilson-loops max-r="0" max-t="1"/>', "must be at least 1"),
        ('<stout steps="2"/>', "<stout> needs the attribute rho"),
        (in_source("<wuppertal/>"), "the pair a and b"),
        ('<source at="0 0 0 0" spins="2"/>', "unknown value; the choices are 4, 1"),
        ('<source at="0 0 0 0.5"/>', "t = 0.5 is between sites"),
        ('<ape alpha="0.5" steps="99999999999999999999"/>', "at most"),
        ("<ape alpha=0.5/>", "plain quotes"),
        ("<plaquette>smeared</plaquette>", 'the text "smeared"'),
        ("  plaquette/>\n\n", 'the text "plaquette/>"'),
        ("<write-gauge/>", "needs the attribute file"),
        ('<write-gauge file=" "/>', "empty"),
        ('<input files="a"/><input files="b"/>', "one <input>"),
        ('<ape alpha="{ALPHA}"/>', "-D ALPHA="),
        ('<write-gauge file="{nmae}"/>', 'did you mean "name"'),
        ('<write-gauge file="{name.ape"/>', 'lacks its "}"'),
        ('<write-gauge file="{source}"/>', "{source} has no value"),
        ('<plaquette label="{step}"/>', "only in the attributes file and positions"),
        ("<branch>" * 300 + "</branch>" * 300, "limit of 100"),
        ("<plaquette " + " ".join(f'a{i}=""' for i in range(1001)) + "/>", "limit of 1000"),
    ],
    ids=lambda text: text[:50],
)
def test_a_mistake_is_named_with_its_line_before_any_data_is_read(smearctl, stages, advice):
    refused = smearctl.run("<polyakov/>\n" + stages, "absent.ildg", status=2)
    assert advice in refused.stderr
    assert refused.stdout == ""
    assert "job.xml:3:" in refused.stderr


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        (
            b'\n<!DOCTYPE job [<!ENTITY a "0.5">]><job><ape alpha="&a;"/></job>',
            "job.xml:2: a job takes no DOCTYPE",
        ),
        (b"", "starts with <job>"),
        (b"<plaquette/>", "inside <job>"),
        (b"<!-- a -->\n" + declared("UTF-8").encode(), "to the first line"),
        (b"<job><!-- for --resume --></job>", "no -- inside a comment"),
        (b'<job xmlns="urn:jobs"/>', "remove xmlns"),
        (JOB.encode("latin-1"), "save the job as UTF-8"),
        (JOB.encode() + b" " * (8 << 20), "limit of 8 MiB"),
    ],
    ids=[
        "doctype",
        "empty",
        "no root",
        "late declaration",
        "hyphens",
        "namespace",
        "undeclared encoding",
        "too large",
    ],
)
def test_what_is_no_job_is_refused(smearctl, tmp_path, content, advice):
    (tmp_path / "job.xml").write_bytes(content)
    assert advice in smearctl("check", "job.xml", status=2).stderr


def test_definitions_fill_any_attribute_and_stay_text(smearctl, configuration, tmp_path):
    label = '"/><ape alpha="0.5"/> &amp; {N} {name} }}'
    stages = '<ape alpha="0.{N}" links="{L}"/><plaquette label="{T}"/><write-gauge file="{OUT}.{{N}}"/>'
    definitions = ["N=1", "N=5", "L=ALL", f"T={label}", b"OUT=caf\xe9 {N}/{name}"]
    run = smearctl.run(stages, configuration, *(word for text in definitions for word in ("-D", text)))
    plain = smearctl.run('<ape alpha="0.5" links="all"/><plaquette/>', configuration)
    assert run.event("plaquette", label=label)["total"] == plain.event("plaquette")["total"]
    assert (tmp_path / os.fsdecode(b"caf\xe9 {N}/conf.1.{N}")).exists()


@pytest.mark.parametrize(
    ("definition", "advice"), [("t=4", "built-in"), ("A", "NAME=VALUE"), ("A=0,5", "comma")]
)
def test_a_wrong_definition_is_refused(smearctl, definition, advice):
    assert advice in smearctl.check('<ape alpha="{A}"/>', "-D", definition, status=2).stderr


def test_number_is_the_last_run_of_digits(smearctl, configuration, tmp_path):
    configuration.rename(tmp_path / "b6.0_conf.0500.ildg")
    smearctl.run('<write-gauge file="out/{number}"/>', "b6.0_conf.0500.ildg")
    assert os.listdir(tmp_path / "out") == ["0500"]


SAVED_POSITIONS = {
    "bom and crlf": POSITIONS.replace("\n", "\r\n").encode("utf-8-sig"),
    "cr": POSITIONS.replace("\n", "\r").encode(),
    "utf-16": POSITIONS.replace(" ", "\t").encode("utf-16"),
    "comments": b"# caf\xe9\n\n  0 0 0 0  # origin\n\n2 3 4 5",
    "csv": b'"x","y","z","t"\n0,0,0,0\n,,,\n2, 3, 4, 5,\n',
    "quoted": b'"0","0","0","0"\n"2","3","4","5"\n',
    "semicolons": b"X;Y;Z;T\n0;0;0;0\n2;3;4;5\n",
    "savetxt": b"0.0e+00 0.0e+00 0.0e+00 0.0e+00\n2.0e+00 3.0e+00 4.0e+00 5.0e+00\n",
    "no-break spaces": POSITIONS.replace(" ", "\u00a0").encode(),
}


def written_positions(run):
    return [output["path"] for output in run.events("output")]


@pytest.mark.parametrize("form", SAVED_POSITIONS)
def test_saved_positions_are_the_clean_ones(smearctl, configuration, tmp_path, form):
    (tmp_path / "points à 1.txt").write_bytes(SAVED_POSITIONS[form])
    run = smearctl.run(POINTS.format('positions="points à {number}.txt"'), configuration)
    assert written_positions(run) == ["out/0.0.0.0", "out/2.3.4.5"]


@pytest.mark.parametrize("at", ["0,0,0,0;2,3,4,5", " 0, 0, 0, 0 ;\n\t2\t3 4  5 ; "])
def test_typed_positions_are_the_clean_ones(smearctl, configuration, at):
    run = smearctl.run(POINTS.format(f'at="{at}"'), configuration)
    assert written_positions(run) == ["out/0.0.0.0", "out/2.3.4.5"]


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        (b"# one\r\n1,0 2,0\r\n", 'points:2: "1,0 2,0": this looks like a decimal comma'),
        (b"1,0;2,0;3,0;4,0\n", "decimal comma"),
        (b"0 0 0\n", "expected 4 numbers, found 3"),
        (b"0 0 0 0.5\n", "whole numbers"),
        (b"0,,0,0,0\n", "missing"),
        (b'"1,0","2,0"\n', "points:1"),
        (b"#REF!,0,0,0\n1,1,1,1\n", "points:1: #REF! is a spreadsheet's error"),
        (b"# none\n", "no positions"),
        (POSITIONS.encode("utf-16-le"), "save it as UTF-8"),
    ],
)
def test_wrong_positions_are_named(smearctl, configuration, tmp_path, content, advice):
    (tmp_path / "points").write_bytes(content)
    refused = smearctl.run(POINTS.format('positions="points"'), configuration, status=2)
    assert advice in refused.stderr
    assert not (tmp_path / "out").exists()
