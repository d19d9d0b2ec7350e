"""Other programs read what we write. Each test needs its peer, named by an environment variable."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

from support import fields, lime
from support.compare import assert_close

DIMS = (4, 6, 2, 8)

GLU_INPUT = """MODE = SMEARING
HEADER = {header}
CONFNO = 1
RANDOM_TRANSFORM = NO
SEED = 1
SMEARTYPE = APE
DIRECTION = SPATIAL
SMITERS = 3
ALPHA1 = 0.6
ALPHA2 = 0
ALPHA3 = 0
CONFIG_INFO = test
STORAGE = ILDG
DIM_0 = 4
DIM_1 = 6
DIM_2 = 2
DIM_3 = 8
GFTYPE = COULOMB
GF_TUNE = 0.09
ACCURACY = 14
MAX_ITERS = 1
CUTTYPE = GLUON_PROPS
FIELD_DEFINITION = LINEAR
MOM_CUT = CYLINDER_CUT
MAX_T = 1
MAXMOM = 1
CYL_WIDTH = 1
ANGLE = 60
OUTPUT = ./
U1_MEAS = U1_RECTANGLE
U1_ALPHA = 1
U1_CHARGE = 1
BETA = 6
ITERS = 1
MEASURE = 1
OVER_ITERS = 1
SAVE = 1
THERM = 1
"""


def peer(variable):
    return os.environ.get(variable) or pytest.skip(f"{variable} is not set")


@pytest.fixture(scope="module")
def qio(tmp_path_factory):
    """Reads fields through QIO; None if it refuses them."""
    prefixes = peer("SMEARCTL_QIO").split(":")
    program = tmp_path_factory.mktemp("qio") / "qio_read"
    paths = [flag for prefix in prefixes for flag in (f"-I{prefix}/include", f"-L{prefix}/lib")]
    source = Path(__file__).with_name("qio_read.c")
    subprocess.run(["cc", source, "-o", program, *paths, "-lqio", "-llime"], check=True)

    def read(path, count, precision):
        done = subprocess.run([program, path, *map(str, (count, *DIMS))], capture_output=True, check=False)
        dtype = lime.STORED[precision].newbyteorder("=")
        return None if done.returncode else np.frombuffer(done.stdout, dtype)

    return read


@pytest.mark.parametrize("colors", [3, 2])
def test_qio_reads_links_and_verifies_them(smearctl, tmp_path, qio, precision, colors):
    lime.write_gauge(tmp_path / "in", fields.thermal_links(DIMS, colors), precision)
    smearctl.run('<ape alpha="0.5"/><write-gauge file="out"/>', "in")
    out = tmp_path / "out"
    assert np.array_equal(qio(out, 1, precision), lime.read_gauge(out).ravel())

    damaged = bytearray(out.read_bytes())
    damaged[len(damaged) // 2] ^= 1
    out.write_bytes(damaged)
    assert qio(out, 1, precision) is None


@pytest.mark.parametrize("extent", ["full", "slice"])
@pytest.mark.parametrize("spins", [4, 1])
def test_qio_reads_sources(smearctl, tmp_path, qio, precision, extent, spins):
    lime.write_gauge(tmp_path / "in", fields.thermal_links(DIMS))
    smearctl.run(
        f"""<source type="point" at="1 2 1 5" spins="{spins}"><wuppertal alpha="0.25" steps="3"/>
        <write-source file="full" precision="{precision}"/>
        <write-source file="slice" precision="{precision}" extent="slice"/></source>""",
        "in",
    )
    expected = lime.read_fermions(tmp_path / "full")
    assert expected[:, 5].any()
    assert np.array_equal(qio(tmp_path / extent, 3 * spins, precision), expected.ravel())


@pytest.mark.parametrize(("form", "header"), [("ildg", "ILDG_SCIDAC"), ("nersc", "NERSC")])
def test_glu_smears_our_files_as_we_do(smearctl, tmp_path, form, header, precision):
    """Not MILC files: GLU finds the checksum wrong also in those that MILC wrote."""
    glu = peer("SMEARCTL_GLU")
    lime.write_gauge(tmp_path / "in", fields.thermal_links(DIMS))
    smearctl.run(
        f"""<write-gauge file="ours.1" format="{form}" precision="{precision}"/>
        <ape alpha="0.5" steps="3"/><write-gauge file="smeared"/>""",
        "in",
    )
    (tmp_path / "glu.txt").write_text(GLU_INPUT.format(header=header))
    command = [glu, "-i", "glu.txt", "-c", "ours.1", "-o", "theirs"]
    subprocess.run(command, cwd=tmp_path, check=True, env={"OMP_NUM_THREADS": "1"})
    smearctl("convert", "theirs", "theirs.ildg")
    found, expected = lime.read_gauge(tmp_path / "theirs.ildg"), lime.read_gauge(tmp_path / "smeared")
    assert_close(found, expected, 1e-12 if precision == "double" else 1e-6)
