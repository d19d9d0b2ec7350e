"""A source that falls out of the range of its precision fails, and is never written or measured as zeros."""

import numpy as np
import pytest

from support import fields, lime

DIMS = (4, 4, 4, 2)


@pytest.fixture(autouse=True)
def links(tmp_path):
    lime.write_gauge(tmp_path / "conf", fields.random_links(DIMS, 3))


def smearing(steps, children='<norm/><write-source file="out"/>', source='at="0 0 0 0"'):
    return f'<source {source}><wuppertal alpha="4" steps="{steps}"/>{children}</source>'


@pytest.mark.parametrize("source", ['at="0 0 0 0"', 'type="z4" seed="1"'])
def test_a_norm_in_single_precision_is_right_or_refused(on_device, tmp_path, source):
    outcomes = set()
    for steps in (150, 230, 290, 400):
        job = smearing(steps, "<norm/>", source)
        single = on_device.run(job, "conf", "--precision", "single", status=None)
        outcomes.add(single.status)
        if single.status:
            assert "underflows" in single.stderr and 'precision="double"' in single.stderr
        else:
            assert single.event("norm")["norm2"] == pytest.approx(
                on_device.run(job, "conf").event("norm")["norm2"], rel=1e-4, abs=0
            )
    assert outcomes == {0, 1}


def test_squares_underflow_in_double_precision_before_the_numbers_do(smearctl, tmp_path):
    assert "underflows" in smearctl.run(smearing(1300), "conf", status=1).stderr
    smearctl.run(smearing(1300, '<write-source file="out"/>'), "conf")
    assert 0 < abs(lime.read_fermions(tmp_path / "out")).max() < 1e-154


@pytest.mark.parametrize(
    ("children", "precision"),
    [('<write-source file="out" precision="single"/>', "double"), ("<norm/>", "single")],
)
@pytest.mark.parametrize("size", [1e-40, 1e-60])
def test_one_tiny_slice_is_not_rounded_away(on_device, tmp_path, children, precision, size):
    psi = fields.random_fermion(DIMS)
    psi[1] *= size
    lime.write_fermions(tmp_path / "in", [psi])
    outcome = on_device.run(
        f'<source type="file" file="in">{children}</source>', "conf", "--precision", precision, status=1
    )
    assert "underflows in single precision" in outcome.stderr
    assert not (tmp_path / "out").exists()


def test_a_tiny_stored_field_has_no_norm_of_zero(on_device, tmp_path):
    lime.write_fermions(tmp_path / "in", [1e-200 * fields.random_fermion(DIMS)])
    assert (
        "underflows"
        in on_device.run('<source type="file" file="in"><norm/></source>', "conf", status=1).stderr
    )


def test_zero_slices_and_faint_tails_are_no_underflow(on_device, tmp_path):
    psi = fields.random_fermion(DIMS)
    psi[1], psi[0, 1:] = 0, 1e-60
    lime.write_fermions(tmp_path / "in", [psi])
    on_device.run(smearing(1, source='type="file" file="in"'), "conf", "--precision", "single")
    assert np.array_equal(lime.read_fermions(tmp_path / "out").any(axis=(0, 2, 3, 4, 5, 6)), [True, False])
