"""The package as users get it: in a new environment, away from the checkout."""

import configparser
import json
import re
import shutil
import subprocess
import sys

import pytest
from kit import ROOT, eventually, run, run_json, samples
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from zoo.testing import Server

UV = [sys.executable, "-m", "uv", "--quiet"]


def claimed_pythons():
    setup = configparser.ConfigParser()
    setup.read(ROOT / "setup.cfg")
    claim = SpecifierSet(setup["options"]["python_requires"])
    return list(claim.filter(f"3.{minor}" for minor in range(30)))


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A git repository of the files as they are now."""
    folder = tmp_path_factory.mktemp("source")
    listed = run("ls-files", "-co", "--exclude-standard", program=["git"], cwd=ROOT).stdout
    for name in filter(lambda name: (ROOT / name).exists(), listed.splitlines()):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in ("init", "add .", "commit -m all"):
        run(*command.split(), program=git, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def wheel(source, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run("build", "--wheel", source, "--out-dir", folder, program=UV)
    return next(folder.glob("*.whl"))


@pytest.mark.parametrize("python", claimed_pythons())
def test_the_pins_resolve_to_wheels_on_each_python_that_we_claim(wheel, python, tmp_path):
    (tmp_path / "in.txt").write_text(str(wheel))
    target = ["--python-version", python, "--only-binary", ":all:"]
    pinned = ["--constraint", ROOT / "requirements.txt"]
    run(
        "pip",
        "compile",
        tmp_path / "in.txt",
        *target,
        *pinned,
        "-o",
        tmp_path / "out.txt",
        program=UV,
    )
    used = set(re.findall(r"^[\w.-]+==\S+", (tmp_path / "out.txt").read_text(), re.MULTILINE))
    assert used and used <= set((ROOT / "requirements.txt").read_text().split())


def test_pip_resolves_them_on_the_newest_though_it_heeds_upper_bounds(wheel, tmp_path):
    python = claimed_pythons()[-1]
    # pip judges markers by the Python that runs it, whatever --python-version says.
    environment = {"python_version": python, "python_full_version": f"{python}.0"}
    lines = (ROOT / "requirements.txt").read_text().splitlines()
    every = [Requirement(line) for line in lines if not line.startswith("#")]
    pins = [pin for pin in every if not pin.marker or pin.marker.evaluate(environment)]
    (tmp_path / "pins.txt").write_text("\n".join(f"{pin.name}{pin.specifier}" for pin in pins))

    resolve = ["install", "--quiet", "--dry-run", "--ignore-installed", "--report", "-"]
    target = ["--python-version", python, "--only-binary", ":all:", "--target", tmp_path]
    pinned = ["--constraint", tmp_path / "pins.txt"]
    report = run(*resolve, *target, *pinned, wheel, program=[sys.executable, "-m", "pip"]).stdout
    names = {canonicalize_name(each["metadata"]["name"]) for each in json.loads(report)["install"]}
    assert names - {pin.name for pin in pins} == {"tf-zoo"}


def test_a_clone_and_a_git_url_each_train_and_serve_and_so_does_a_new_recipe(source, tmp_path):
    def pip(*arguments, cwd=tmp_path):
        """pip itself, as in the docs: uv installs some things that pip refuses."""
        run(*arguments, program=[tmp_path / "venv" / "bin" / "pip"], cwd=cwd)

    def ask(*command):
        digit = samples.encoded(samples.Image.fromarray(samples.digits(1)[0][0]))
        with subprocess.Popen([*zoo, *command, "--port", "0"], stdout=-1, text=True) as process:
            try:
                server = Server(process, int(process.stdout.readline().split(":")[-1][:-2]))
                eventually(lambda: subprocess.call(["curl", "-sfo", "/dev/null", server.url]) == 0)
                assert server.ask("/static/page.js").status == 200
                return server.ask("/predict/mnist", digit).json
            finally:
                process.terminate()

    zoo, here = [tmp_path / "venv" / "bin" / "zoo", "--models", tmp_path / "m"], {"cwd": tmp_path}
    documented = "pip install --constraint requirements.txt ."
    assert f"    {documented}\n" in (ROOT / "docs" / "commands.md").read_text()
    run("-m", "venv", tmp_path / "venv", program=[sys.executable])
    pip(*documented.split()[1:], "--no-compile", cwd=source)
    pip("check")
    assert list((tmp_path / "venv").glob("lib/*/site-packages/zoo/py.typed"))
    assert ask("demo")["predictions"][0]["label"] == "7"

    pip("uninstall", "--yes", "tf-zoo")
    pip("install", f"git+{source.as_uri()}")
    run("new", "my_net", program=zoo, **here)
    pip("install", "-e", "./my_net", "pytest")
    run("-m", "pytest", "my_net", program=[tmp_path / "venv" / "bin" / "python"], **here)
    assert "passed every check" in run("check", "my_net", program=zoo, **here).stdout
    assert run_json("train", "my_net", "--name", "mnist", program=zoo, **here)["version"] == 2
    run("promote", "mnist@2", program=zoo, **here)  # it is held back, being the worse of the two
    pip("uninstall", "--yes", "zoo-my-net")
    answer = ask("serve")
    assert (answer["version"], answer["predictions"][0]["label"]) == (2, "7")
