"""The package as users get it: in a new environment, away from the checkout."""

import json
import shutil
import subprocess
import sys

import pytest
from kit import ROOT, eventually, run, samples
from packaging.utils import canonicalize_name

from zoo.testing import Server

UV = [sys.executable, "-m", "uv", "--quiet"]
SEVEN = samples.encoded(samples.Image.fromarray(samples.digits(1)[0][0]))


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
def venv(source, tmp_path_factory):
    """The programs of a new environment, in which the clone is installed as the docs say."""
    folder, documented = tmp_path_factory.mktemp("venv"), "install --constraint requirements.txt ."
    assert f"    pip {documented}\n" in (ROOT / "docs" / "commands.md").read_text()
    run("-m", "venv", folder, program=[sys.executable])
    # pip itself, as uv installs some things that pip refuses.
    flags = ["--no-compile", "--only-binary", ":all:"]
    run(*documented.split(), *flags, program=[folder / "bin" / "pip"], cwd=source)
    return folder / "bin"


@pytest.fixture
def call(venv, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ZOO_MODELS", str(tmp_path / "models"))
    return lambda program, *arguments: run(*arguments, program=[venv / program]).stdout


def ask(venv, command, path, body):
    with subprocess.Popen([venv / "zoo", command, "--port", "0"], stdout=-1, text=True) as process:
        try:
            server = Server(process, int(process.stdout.readline().split(":")[-1][:-2]))
            eventually(lambda: subprocess.call(["curl", "-sfo", "/dev/null", server.url]) == 0)
            assert server.ask("/static/page.js").status == 200
            return server.ask(path, body).json
        finally:
            process.terminate()


def test_a_clone_gets_the_pinned_version_of_all_that_it_needs(call, venv):
    call("pip", "check")
    installed = json.loads(call("pip", "list", "--format", "json"))
    pins = {f"{canonicalize_name(each['name'])}=={each['version']}" for each in installed}
    unpinned = pins - set((ROOT / "requirements.txt").read_text().split())
    assert {pin.partition("==")[0] for pin in unpinned} == {"pip", "tf-zoo"}
    assert list(venv.parent.glob("lib/*/site-packages/zoo/py.typed"))


def test_a_wheel_trains_and_serves(call, venv, source, tmp_path):
    run("build", "--wheel", source, "--out-dir", tmp_path, program=UV)
    call("pip", "uninstall", "--yes", "tf-zoo")
    call("pip", "install", *tmp_path.glob("*.whl"))
    assert ask(venv, "demo", "/predict/mnist", SEVEN)["predictions"][0]["label"] == "7"


def test_a_git_url_trains_and_serves_a_new_recipe(call, venv, source):
    call("pip", "uninstall", "--yes", "tf-zoo")
    call("pip", "install", f"git+{source.as_uri()}")
    call("zoo", "new", "my_net")
    call("pip", "install", "-e", "./my_net", "pytest")
    call("python", "-m", "pytest", "my_net")
    call("zoo", "train", "my_net")
    call("pip", "uninstall", "--yes", "zoo-my-net")
    assert ask(venv, "serve", "/predict/my_net", SEVEN)["predictions"][0]["label"] == "7"
