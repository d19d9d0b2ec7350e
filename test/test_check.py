"""`check` refuses what `run` refuses for a cause that shows without the data. See also test_boundaries.py."""

import os

import pytest

from support import fields, formats, lime
from support.lime import Record

DIMS = (2, 2, 2, 4)
LINKS = formats.plain_ildg(fields.thermal_links(DIMS))
FERMIONS = lime.etmc_fermion_records([fields.random_fermion(DIMS)])
SOURCE = '<source type="file" file="source"><norm/></source>'


def assert_both_refuse(smearctl, cause, *job):
    assert cause in smearctl.check(*job, status=1).stderr
    assert cause in smearctl.run(*job, status=1).stderr


@pytest.mark.parametrize("name", ["links", "source"])
@pytest.mark.parametrize(
    ("text", "cause"), [(b"<suma>x</suma>", "unreadable"), (b"<suma>1</suma><sumb>2</sumb>", "stored both")]
)
def test_a_checksum_that_no_data_can_meet(smearctl, tmp_path, name, text, cause):
    files = {"links": LINKS, "source": FERMIONS}
    files[name] = [*files[name], Record("scidac-checksum", text)]
    for path, records in files.items():
        lime.write(tmp_path / path, records)
    assert_both_refuse(smearctl, cause, SOURCE, "links")
    smearctl.check(SOURCE, "links", "--ignore-checksum")


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        ("folder", "not a plain file"),
        ("file/out", "Not a directory"),
        ("file/deeper/out", "Not a directory"),
        ("n" * 300, "too long"),
    ],
    ids=["a folder", "in a file", "below a file", "a long name"],
)
def test_an_output_that_cannot_be_made(smearctl, tmp_path, configuration, output, cause):
    (tmp_path / "folder").mkdir()
    (tmp_path / "file").touch()
    assert_both_refuse(smearctl, cause, f'<write-gauge file="{output}"/>', configuration, "--overwrite")


@pytest.mark.skipif(os.geteuid() == 0, reason="root may write anywhere")
def test_a_folder_that_may_not_be_written(smearctl, tmp_path, configuration):
    (tmp_path / "folder").mkdir(mode=0o555)
    assert_both_refuse(smearctl, "Permission denied", '<write-gauge file="folder/new/out"/>', configuration)


def test_an_output_that_exists(smearctl, configuration):
    job = ('<write-gauge file="new/deeper/out"/>', configuration, "--log", "log")
    smearctl.check(*job)
    smearctl.run(*job)
    assert_both_refuse(smearctl, "give --overwrite", *job)
    smearctl.check(*job, "--overwrite")
    smearctl.check(*job, "--resume")
