"""`zoo serve` outlives its workers."""

import json
import os
import shutil
import signal
import socket
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from http.client import HTTPConnection

import pytest
from kit import eventually, run, samples
from kit.servers import half_sent, workers

from zoo.parallel import cpu_quota
from zoo.testing import serving

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's /proc")
HOUSE = {"inputs": [[100, 10]]}


@pytest.fixture
def root(trained, tmp_path):
    samples.republish(trained("regression").version, tmp_path, "m")
    return tmp_path


def test_crash_after_crash_leaves_the_server_up_and_refuses_no_connection(root):
    with serving(root, "--workers", "1") as server:
        for _ in range(5):
            (pid,) = workers(server)
            os.kill(pid, signal.SIGKILL)
            eventually(lambda pid=pid: not os.path.exists(f"/proc/{pid}"))
            assert server.ask("/predict/m", HOUSE).status == 200


def test_sighup_replaces_the_workers_and_fails_no_request(root):
    done = threading.Event()

    def hammer():
        statuses = set()
        while not done.is_set():
            with closing(HTTPConnection("127.0.0.1", server.port, timeout=60)) as connection:
                connection.connect()
                time.sleep(0.02)  # as over a network, the request comes after the connection
                connection.request("POST", "/predict/m", json.dumps(HOUSE))
                statuses.add(connection.getresponse().status)
        return statuses

    with serving(root, "--workers", "2") as server, ThreadPoolExecutor() as pool:
        clients = [pool.submit(hammer) for _ in range(3)]
        try:
            for _ in range(2):
                old = set(workers(server))
                server.process.send_signal(signal.SIGHUP)
                eventually(lambda old=old: not old & set(workers(server)))
        finally:
            done.set()
        assert [client.result() for client in clients] == [{200}] * 3 and len(workers(server)) == 2


def test_sighup_keeps_a_worker_whose_models_can_no_longer_be_loaded(root, tmp_path):
    models = shutil.copytree(root, tmp_path / "models")
    with serving(models, "--workers", "1") as server:
        assert server.ask("/predict/m", HOUSE).status == 200
        old = set(workers(server))
        models.rename(tmp_path / "gone")
        server.process.send_signal(signal.SIGHUP)
        eventually(lambda: len(workers(server)) == 2)
        eventually(lambda: len(workers(server)) == 1)
        assert set(workers(server)) == old and server.ask("/predict/m", HOUSE).status == 200


def test_sigterm_finishes_what_is_in_flight(root):
    with serving(root, "--workers", "1") as server:
        pending = [half_sent(server, "/predict/m", HOUSE)[1] for _ in range(2)]
        threading.Event().wait(1)
        server.process.terminate()
        threading.Event().wait(1)
        assert [finish() for finish in pending] == [200, 200]
        assert server.process.wait(30) == 0


def test_a_port_is_never_shared_and_a_killed_server_gives_it_up(root):
    def is_free():
        with suppress(OSError), socket.create_server(("127.0.0.1", server.port)):
            return True

    with serving(root) as server:
        assert "cannot listen" in run("serve", "--port", server.port, status=1).stderr
        server.process.kill()
        eventually(is_free)


@pytest.mark.parametrize(
    ("groups", "files", "cores"),
    [
        ("0::/", {"cpu.max": "150000 100000"}, 1.5),
        ("0::/", {"cpu.max": "max 100000"}, float("inf")),
        ("0::/pod/app", {"pod/cpu.max": "50000 100000", "pod/app/cpu.max": "max 100000"}, 0.5),
        (
            "5:memory:/docker/a\n4:cpu,cpuacct:/docker/a",
            {"cpu,cpuacct/cpu.cfs_quota_us": "200000", "cpu,cpuacct/cpu.cfs_period_us": "100000"},
            2,
        ),
        (
            "4:cpu:/",
            {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"},
            float("inf"),
        ),
    ],
)
def test_a_containers_cpu_quota_is_found(tmp_path, groups, files, cores):
    every = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (every | {"proc/self/cgroup": groups}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert cpu_quota(tmp_path) == cores
