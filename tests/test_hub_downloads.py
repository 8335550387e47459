"""Downloading TensorFlow Hub modules."""

import hashlib
import io
import shutil
import sys
import tarfile
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from kit import Files, hosting

import zoo
import zoo.cache
from zoo.data import download


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A folder to host, with `module.tar.gz` in it. The cache starts empty."""
    import tensorflow as tf

    monkeypatch.setenv("ZOO_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("TFHUB_CACHE_DIR", "")
    tf.saved_model.save(tf.train.Checkpoint(answer=tf.Variable(42)), str(tmp_path / "module"))
    shutil.make_archive(tmp_path / "site" / "module", "gztar", tmp_path / "module")
    return tmp_path / "site"


def cached():
    return list(zoo.cache_folder(zoo.cache.HUB).iterdir())


def test_a_download_shows_progress_and_stays_until_the_cache_is_cleared(site, capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    with hosting(site) as address:
        handle = f"{address}/module.tar.gz?key=1"
        zoo.hub_module(handle)
    shown = capsys.readouterr().err
    assert f"Downloading {handle}&tf-hub-format=compressed" in shown
    assert "100%" in shown
    assert zoo.hub_module(handle).answer.numpy() == 42
    assert zoo.cache.size(zoo.cache.HUB) > 0
    zoo.cache.clear(zoo.cache.HUB)
    assert cached() == []


def test_hubs_own_cache_is_shared_and_a_killed_runs_lock_stops_nothing(site, tmp_path, monkeypatch):
    own = tmp_path / "own"
    own.mkdir()
    monkeypatch.setenv("TFHUB_CACHE_DIR", str(own))
    with hosting(site) as address:
        handle = f"{address}/module.tar.gz"
        name = hashlib.sha1(handle.encode()).hexdigest()
        (own / f"{name}.lock").write_text("host.1.killed")
        assert zoo.hub_module(handle).answer.numpy() == 42
    assert sys.modules["tensorflow_hub"].resolve(handle) == str(own / name)


def test_a_silent_server_times_out_and_a_download_under_way_leaves_nothing(site, monkeypatch):
    over, midway = threading.Event(), []

    class Stalling(Files):
        def copyfile(self, source, output):
            output.write(source.read(100))
            midway.append(cached())  # which is what a kill would leave
            over.wait(60)

    monkeypatch.setattr(download, "TIMEOUT", 0.5)
    with hosting(site, Stalling) as address:
        with pytest.raises(zoo.ZooError, match="timed out"):
            zoo.hub_module(f"{address}/module.tar.gz")
        over.set()
    assert midway == [[]]
    assert cached() == []


def test_two_runs_can_download_one_module_at_once(site):
    both = threading.Barrier(2, timeout=60)

    class Together(Files):
        def do_GET(self):
            both.wait()
            super().do_GET()

    with hosting(site, Together) as address, ThreadPoolExecutor(2) as runs:
        modules = list(runs.map(zoo.hub_module, [f"{address}/module.tar.gz"] * 2))
    assert [module.answer.numpy() for module in modules] == [42, 42]
    assert len(cached()) == 1


@pytest.mark.parametrize(
    ("name", "kind", "cause"),
    [
        ("../../outside", tarfile.REGTYPE, "is invalid"),
        ("saved_model.pb", tarfile.SYMTYPE, "Unexpected object type"),
        ("notes.txt", tarfile.REGTYPE, "no saved_model.pb"),
    ],
)
def test_a_bad_archive_is_refused_and_nothing_of_it_is_kept(site, name, kind, cause):
    member = tarfile.TarInfo(name)
    member.type, member.linkname = kind, str(site / "module.tar.gz")
    with tarfile.open(site / "bad.tar.gz", "w:gz") as archive:
        archive.addfile(member, io.BytesIO())
    with hosting(site) as address, pytest.raises(zoo.ZooError, match=cause):
        zoo.hub_module(f"{address}/bad.tar.gz")
    assert cached() == []
