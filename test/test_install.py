"""meson install and meson dist, the man page and the completion."""

import os
import re
import shutil
import subprocess

import pytest

from support.program import EXECUTABLE, ROOT, environment, parse_log, select


def call(*command, cwd=None):
    done = subprocess.run(command, cwd=cwd, env=environment(), capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def assert_runs_the_main_job(prefix, folder):
    examples = prefix / "share/smearctl"
    command = prefix / "bin/smearctl", "run", examples / "example.xml", examples / "quenched_4x6x8x10.ildg"
    log = parse_log(call(*command, cwd=folder))
    assert [os.path.exists(folder / output["path"]) for output in select(log, "output")] == [True] * 3


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """This build, installed."""
    if not (EXECUTABLE.parent / "build.ninja").exists() or not shutil.which("meson"):
        pytest.skip("the executable is not in a build folder")
    destination = tmp_path_factory.mktemp("installed")
    call("meson", "install", "--no-rebuild", "-C", EXECUTABLE.parent, "--destdir", destination)
    return next(destination.rglob("bin/smearctl")).parents[1]


def test_the_installation_runs_the_main_job(prefix, tmp_path):
    assert_runs_the_main_job(prefix, tmp_path)
    assert os.access(prefix / "bin/smearctl-plot", os.X_OK)
    assert (prefix / "share/smearctl/job.xsd").exists() and (prefix / "share/doc/smearctl/jobs.md").exists()


def test_the_man_page_has_every_command_and_option(prefix, smearctl):
    page = (prefix / "share/man/man1/smearctl.1").read_text().replace(r"\-", "-")
    sections = {text.split()[1]: text for text in page.split("\n.SS ")[1:]}
    assert set(sections) == {"run", "check", "info", "diff", "convert", "generate", "report", "bench"}
    for command, text in sections.items():
        assert set(re.findall(r"--[a-z-]+", smearctl(command, "--help").stdout)) <= set(
            re.findall(r"--[a-z-]+", text)
        )


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["r"], ["run", "report"]),
        (["run", "--res"], ["--resume"]),
        (["report", "--j"], ["--json"]),
        (["run", "--precision", ""], ["single", "double"]),
        (["run", "--device", "=", "g"], ["gpu"]),
        (["run", "--log", ""], []),
        (["run", "job"], []),
    ],
)
def test_completion(prefix, words, expected):
    script = """source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        _smearctl "$1" "${COMP_WORDS[-1]}"; echo "${COMPREPLY[@]}" """
    completion = prefix / "share/bash-completion/completions/smearctl"
    assert call("bash", "-c", script, completion, prefix / "bin/smearctl", *words).split() == expected


def set_up(folder, *options, **variables):
    """Configures these sources, with the programs in `folder` first on the path."""
    if not shutil.which("meson"):
        pytest.skip("no meson")
    command = ["meson", "setup", folder / "build", ROOT, "-Dtests=disabled", "-Dmpi=disabled", *options]
    env = environment({"PATH": f"{folder}:{os.environ['PATH']}", **variables})
    return subprocess.run(command, env=env, capture_output=True, text=True)


def write_nvcc(folder, script):
    (folder / "nvcc").write_text(f"#!/bin/sh\n{script}\n")
    (folder / "nvcc").chmod(0o755)


def test_nvcc_may_be_a_wrapper_outside_the_toolkit(tmp_path):
    if not shutil.which("nvcc"):
        pytest.skip("no nvcc")
    write_nvcc(tmp_path, f'echo "a banner"; exec {shutil.which("nvcc")} "$@"')
    done = set_up(tmp_path, "-Dcuda=enabled")
    assert done.returncode == 0, done.stdout
    assert "libcudart_static.a" in (tmp_path / "build/build.ninja").read_text()


@pytest.mark.parametrize("script", ["exit 1", "echo load the module first"])
def test_an_nvcc_that_does_not_work_counts_as_none(tmp_path, script):
    write_nvcc(tmp_path, script)
    assert "CUDA 12 is needed" in set_up(tmp_path, "-Dcuda=enabled").stdout
    done = set_up(tmp_path)
    assert done.returncode == 0 and "GPU back end: none" in done.stdout


def test_an_old_jansson_is_refused_at_once(tmp_path):
    (tmp_path / "jansson.pc").write_text("Name: Jansson\nDescription: old\nVersion: 2.12\n")
    done = set_up(tmp_path, "-Dcuda=disabled", PKG_CONFIG_PATH=str(tmp_path))
    assert done.returncode != 0 and ">=2.13" in done.stdout


@pytest.mark.skipif(
    not os.environ.get("SMEARCTL_TEST_RELEASE"), reason="builds twice; set SMEARCTL_TEST_RELEASE"
)
@pytest.mark.parametrize("origin", ["clone", "tarball"])
def test_a_release_works_with_its_sources_gone(tmp_path, origin):
    sources = tmp_path / "clone"
    call("git", "clone", ROOT.as_uri(), sources)
    options = "-Dcuda=disabled", "-Dtests=disabled", f"--prefix={tmp_path}/prefix"
    call("meson", "setup", "build", *options, cwd=sources)
    if origin == "tarball":
        call("meson", "dist", "-C", "build", "--no-tests", cwd=sources)
        shutil.unpack_archive(next(sources.glob("build/meson-dist/*.tar.xz")), tmp_path)
        shutil.rmtree(sources)
        sources = next(tmp_path.glob("smearctl-*"))
        call("meson", "setup", "build", *options, cwd=sources)
    call("meson", "install", "-C", "build", cwd=sources)
    shutil.rmtree(sources)
    assert_runs_the_main_job(tmp_path / "prefix", tmp_path)
