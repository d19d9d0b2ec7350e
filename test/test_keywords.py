"""Every keyword of the schema reaches its stage. A stage whose own list differs from the schema's aborts."""

from xml.etree import ElementTree

import pytest

from support import fields, lime
from support.program import ROOT

XS = "{http://www.w3.org/2001/XMLSchema}"
TOP = {node.get("name"): node for node in ElementTree.parse(ROOT / "configs/job.xsd").getroot()}


def attributes(node):
    for group in node.iter(XS + "attributeGroup"):
        if group.get("ref"):
            yield from attributes(TOP[group.get("ref")])
    yield from node.iter(XS + "attribute")


def keywords():
    for group in ("link-stage", "source-stage"):
        for element in TOP[group].iter(XS + "element"):
            for attribute in attributes(TOP[element.get("type")]):
                for keyword in TOP.get(attribute.get("type"), attribute).iter(XS + "enumeration"):
                    yield group, element.get("name"), attribute.get("name"), keyword.get("value")


# What an element needs besides; by keyword, where that decides.
NEEDED = {
    "ape": {"alpha": 0.5},
    "stout": {"rho": 0.1},
    "hyp": {"alpha1": 0.7, "alpha2": 0.6, "alpha3": 0.3},
    "flow": {"time": 0.02, "step": 0.02},
    "wuppertal": {"alpha": 1},
    "write-gauge": {"file": "out", "precision": "single"},
    "write-source": {"file": "out"},
    "eigenvectors": {"count": 2, "file": "out"},
    "source": {"at": "0 0 0 0"},
    ("hyp", "spatial"): {"alpha2": 0.6, "alpha3": 0.3},
    ("write-gauge", "openqcd"): {"file": "out"},
    ("source", "wall"): {"t": 0},
    **{("source", sites): {"type": "wall", "t": 0} for sites in ("all", "even", "odd", "corner")},
    **{("source", kind): {"seed": 1} for kind in ("z2", "z4")},
    **{("source", word): {"type": "file", "file": "stored"} for word in ("file", "refuse", "allow")},
}


@pytest.mark.parametrize(("group", "element", "attribute", "keyword"), list(keywords()))
def test_a_keyword_of_the_schema_works(smearctl, configuration, group, element, attribute, keyword):
    if keyword == "openqcd" or attribute in ("sites", "stride"):  # they need even extents
        lime.write_gauge(configuration, fields.unit_links((4, 4, 4, 2)))
    like = "hyp" if element == "hex" else element
    values = {**NEEDED.get((like, keyword), NEEDED.get(like, {})), attribute: keyword}
    stage = f"<{element} " + " ".join(f'{name}="{value}"' for name, value in values.items()) + "/>"
    if group == "source-stage":
        stage = f'<source at="0 0 0 0">{stage}</source>'
    first = '<source at="0 0 0 0"><write-source file="stored"/></source>'
    if "stored" in stage:
        smearctl.run(first, configuration)
    outcome = smearctl.run(stage + "<plaquette/>", configuration)
    assert outcome.event("done")["status"] == "ok"
    if attribute == "format":
        assert outcome.event("output")["format"] == keyword
