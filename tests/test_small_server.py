"""The Dockerfile's commands, in a clean environment, serve without TensorFlow."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys

from kit import ROOT, eventually, run, samples

import zoo
from zoo.testing import Server

STEPS = dict(re.findall(r"^([A-Z]+) (.*)", (ROOT / "Dockerfile").read_text(), re.MULTILINE))
KEY = {"X-API-Key": "k"}


def copy_context(folder):
    for name in re.findall(r"^!(.*)", (ROOT / ".dockerignore").read_text(), re.MULTILINE):
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, folder / name)
    return folder


def test_a_photo_a_text_and_a_table_are_served_in_under_400_mb(trained, tmp_path):
    run("-m", "venv", tmp_path / "venv", program=[sys.executable])
    environment = {
        "PATH": f"{tmp_path / 'venv' / 'bin'}{os.pathsep}{os.environ['PATH']}",
        "PYTHONPATH": "",
        "ZOO_MODELS": str(tmp_path / "models"),
        "ZOO_API_KEY": "k",
    }
    (tmp_path / "source").mkdir()
    run("-c", STEPS["RUN"], program=["sh"], cwd=copy_context(tmp_path / "source"), env=environment)
    documented = STEPS["RUN"].replace(" --no-cache-dir", "")
    assert f"    {documented}\n" in (ROOT / "docs" / "deployment.md").read_text()
    assert sum(path.lstat().st_size for path in (tmp_path / "venv").rglob("*")) < 400e6
    assert int(STEPS["USER"]) > 0

    questions = {
        "images": samples.encoded(samples.shape("disc", 99)),
        "text": "refund my invoice",
        "table": samples.customer_rows(1)[0],
    }
    for name in questions:
        samples.republish(trained(name).version, tmp_path / "models", name)
    foreign = shutil.copytree(trained("regression").version.path, tmp_path / "foreign")
    shutil.rmtree(foreign / "assets.extra")
    zoo.import_model(foreign, "foreign", tmp_path / "models")

    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    serve, check = (
        json.loads(step.replace("8501", str(port)).replace("0.0.0.0", "127.0.0.1"))
        for step in (STEPS["CMD"], STEPS["HEALTHCHECK"].removeprefix("CMD "))
    )
    here = {"env": os.environ | environment, "cwd": tmp_path}
    assert subprocess.run(check, capture_output=True, **here).returncode
    with subprocess.Popen(serve, **here) as process:
        try:
            eventually(lambda: not subprocess.run(check, capture_output=True, **here).returncode)
            server = Server(process, port)
            for name, item in questions.items():
                (answer,) = server.ask(f"/predict/{name}", {"inputs": [item]}, KEY).json[
                    "predictions"
                ]
                assert answer["label"] == trained(name).predict(item)[0]["label"]
            (version,) = server.ask("/v1/models", headers=KEY).json["models"][0]["versions"]
            assert not version["loaded"] and "`pip install .`" in version["error"]
        finally:
            process.terminate()

    here["env"] = environment
    table = samples.customers(tmp_path)
    assert len(run("predict", "table", table, program=["zoo"], **here).stdout.splitlines()) == 600
    for command in (["train", "table"], ["recipes"]):
        assert "`pip install .`" in run(*command, program=["zoo"], status=1, **here).stderr
