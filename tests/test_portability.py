"""With the calls that Windows or macOS lack taken away, the zoo still trains and serves."""

import os
import shutil

from kit import run, samples

from zoo.testing import serving
from zoo_serving.models.cores import Cores
from zoo_serving.settings import Settings

# Libraries choose their own calls by the platform's name, so they keep these.
WITHOUT_POSIX = """
import builtins, ctypes, os, signal, subprocess, sys

for name in ("pread", "preadv", "sched_getaffinity", "sched_setaffinity", "sched_setscheduler"):
    delattr(os, name)
real_import, real_open, real_library = builtins.__import__, os.open, ctypes.CDLL
real_hasattr = hasattr

def is_ours():
    return sys._getframe(2).f_globals.get("__name__", "").startswith("zoo")

def importing(name, *rest, **named):
    if name in ("fcntl", "resource") and is_ours():
        raise ImportError(name)
    return real_import(name, *rest, **named)

def opening(path, *rest, **named):
    if is_ours() and os.path.isdir(path):
        raise PermissionError(path)
    return real_open(path, *rest, **named)

def having(owner, name):
    return not (name in ("O_DIRECTORY", "SIGHUP") and is_ours()) and real_hasattr(owner, name)

class Library(real_library):
    def __init__(self, name, *rest, **named):
        if name is None and is_ours():
            raise TypeError(name)
        super().__init__(name, *rest, **named)

builtins.__import__, builtins.hasattr, os.open, ctypes.CDLL = importing, having, opening, Library
"""


def test_it_trains_from_a_tar_and_serves(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(WITHOUT_POSIX)
    paths = filter(None, [str(tmp_path), os.environ.get("PYTHONPATH")])
    environment = {"PYTHONPATH": os.pathsep.join(paths)}
    tar = shutil.make_archive(tmp_path / "photos", "tar", samples.shapes(tmp_path / "photos"))
    flags = ["--data", tar, "--size", 96, "--views", 1, "--encoder", "mobilenet_v2"]
    run("train", "images", *flags, "--models", tmp_path / "m", env=environment)
    with serving(tmp_path / "m", "--workers", "2", environment=environment) as server:
        reply = server.ask("/predict/images", samples.encoded(samples.shape("disc", 99)))
    assert reply.json["predictions"][0]["label"] == "disc"


def test_a_worker_knows_whether_another_is_predicting_even_after_a_crash(tmp_path):
    def worker(slot):
        return Cores(Settings(workers=2, slot=slot, shared=tmp_path))

    def is_idle(cores):
        with cores.claim() as idle:
            return idle

    first, second = worker(0), worker(1)
    with first.claim() as idle:
        assert idle and not is_idle(second) and not is_idle(first) and not is_idle(second)
        worker(0)  # its replacement
        assert is_idle(second)
