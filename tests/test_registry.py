import errno
import json
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule
from kit import ROOT, run

import zoo
from zoo.registry import parse

FORMAT_1 = ROOT / "tests" / "registries" / "format-1"

PUBLISHER = """
import sys, zoo
from zoo.registry.manifest import Manifest
registry = zoo.Registry(sys.argv[1])
for _ in range(int(sys.argv[2])):
    with registry.draft("m") as draft:
        for part in "abc":
            (draft / part).write_bytes(part.encode() * 100_000)
        Manifest("now").write(draft)
        print(registry.publish("m", draft).number, flush=True)
"""


def publish(registry, name="m", held=None):
    with registry.draft(name) as draft:
        shutil.copytree(FORMAT_1 / "line" / "1", draft, dirs_exist_ok=True)
        return registry.publish(name, draft, objection=lambda answering: held)


def publisher(root, count):
    command = [sys.executable, "-c", PUBLISHER, str(root), str(count)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


@pytest.fixture
def registry(tmp_path):
    registry = zoo.Registry(tmp_path / "models")
    for _ in range(3):
        publish(registry)
    return registry


def test_a_bare_name_is_production_if_set_and_else_the_newest(registry):
    assert registry.resolve("m").number == 3
    registry.promote("m@1")
    registry.promote("m@2", "staging")
    assert [registry.resolve(ref).number for ref in ("m", "m@staging", "m@3")] == [1, 2, 3]


def test_a_number_is_never_used_again(registry):
    for number in (3, 2, 1):
        registry.remove(f"m@{number}", force=True)
    assert publish(registry).number == 4


def test_rolling_back_ends_a_split_first_and_then_retraces_the_moves(registry):
    for ref, share in (("m@1", 1), ("m@2", 1), ("m@3", 0.1)):
        registry.promote(ref, share=share)
    assert [registry.roll_back("m").number for _ in range(3)] == [2, 1, 3]
    with pytest.raises(zoo.ZooError, match="no earlier version"):
        registry.roll_back("m")


def test_a_held_version_answers_only_once_it_is_promoted(registry):
    publish(registry, held="it is worse")
    serving = registry.serving("m")
    assert (serving.version.number, serving.command) == (3, "zoo promote m@4")
    assert (registry.resolve("m").number, registry.held_back("m@4")) == (3, "it is worse")
    registry.promote("m@4")
    assert (registry.resolve("m").number, registry.held_back("m@4")) == (4, None)


def test_a_name_whose_versions_are_all_held_back_means_none_of_them(tmp_path):
    registry = zoo.Registry(tmp_path)
    publish(registry), publish(registry, held="it is worse")
    registry.remove("m@1", force=True)
    with pytest.raises(zoo.NotFound, match="zoo promote m@2"):
        registry.resolve("m")
    assert registry.remove("m").number == 2


def test_a_version_is_judged_again_if_another_goes_live_meanwhile(registry):
    judged = []

    def objection(answering):
        judged.append(answering[0].number)
        if len(judged) == 1:
            publish(registry)
        return f"worse than {answering[0]}"

    with registry.draft("m") as draft:
        version = registry.publish("m", draft, objection=objection)
    assert (judged, registry.held_back(str(version))) == ([3, 4], "worse than m@4")


def test_a_reader_never_sees_a_held_version_without_its_hold(registry, monkeypatch):
    versions = registry._versions

    def published_meanwhile(name):
        monkeypatch.undo()
        publish(registry, held="it is worse")
        return versions(name)

    monkeypatch.setattr(registry, "_versions", published_meanwhile)
    assert registry.resolve("m").number == 3


def test_rolling_back_needs_no_alias_and_lets_later_versions_go_live(registry):
    assert [registry.roll_back("m").number for _ in range(2)] == [2, 1]
    with pytest.raises(zoo.ZooError, match="no earlier version"):
        registry.roll_back("m")
    assert registry.resolve("m").number == 1
    assert publish(registry) == registry.resolve("m")


@pytest.mark.parametrize(("promoted", "before"), [(1, 3), (3, 2), (4, 3)])
def test_a_first_promotion_can_be_rolled_back(registry, promoted, before):
    publish(registry, held="it is worse")
    registry.promote(f"m@{promoted}")
    assert registry.roll_back("m").number == registry.resolve("m").number == before


@pytest.mark.parametrize("lost", ["assets.extra/predict.tflite", "assets.extra/zoo.json"])
def test_a_version_that_cannot_load_is_neither_promoted_nor_gone_back_to(registry, lost):
    (registry.resolve("m@2").path / lost).unlink()
    for move in (lambda: registry.promote("m@2"), lambda: registry.roll_back("m")):
        with pytest.raises(zoo.ZooError, match="m@2 cannot be loaded"):
            move()
    assert registry.resolve("m").number == 3


def test_the_answering_version_is_removed_only_by_force(registry):
    with pytest.raises(zoo.ZooError, match="Without it, m@2 answers for m"):
        registry.remove("m@3")
    assert registry.resolve("m").number == 3


def test_removal_works_on_a_full_disk_whose_error_names_the_folder(registry, monkeypatch):
    doomed = registry.resolve("m@1").path

    def fsync(descriptor):
        if doomed.exists():
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("os.fsync", fsync)
    with pytest.raises(zoo.ZooError, match=f"No space left on device: {registry.folder('m')}"):
        registry.promote("m@2")
    registry.remove("m@1")
    assert (list(registry.history("m").versions), registry.history("m").removed) == ([2, 3], [1])


def test_an_import_onto_a_full_disk_names_that_disk_and_not_the_source(registry, monkeypatch):
    def copyfile(source, target):
        raise OSError(errno.ENOSPC, "No space left on device", str(source), None, str(target))

    monkeypatch.setattr("shutil.copyfile", copyfile)
    with pytest.raises(zoo.ZooError, match=f"No space left on device: {registry.folder('m')}"):
        zoo.import_model(FORMAT_1 / "line", "m", registry.root)


def test_removal_is_refused_where_it_is_unclear_or_would_break_an_alias(registry):
    registry.promote("m@2")
    with pytest.raises(zoo.ZooError, match="say which version"):
        registry.remove("m")
    with pytest.raises(zoo.ZooError, match="in use as production"):
        registry.remove("m@2")
    registry.remove("m@2", force=True)
    assert registry.resolve("m").number == 3


@pytest.mark.parametrize("name", ["../x", "a/b", "/tmp/x", ".hidden", "", "a b", "a\n", "x" * 101])
def test_a_name_that_could_leave_the_registry_is_refused(tmp_path, name):
    with pytest.raises(zoo.ZooError, match="cannot name a model"):
        publish(zoo.Registry(tmp_path / "models"), name)
    assert not list(tmp_path.iterdir())


@given(st.text(max_size=30) | st.text("a1.@/\\", max_size=6))
def test_any_reference_is_refused_or_names_a_folder_in_the_registry(reference):
    with suppress(zoo.ZooError):
        assert Path("/registry", parse(reference)[0]).resolve().parent == Path("/registry")


def test_runs_at_once_each_get_a_number_of_their_own(tmp_path):
    writers = [publisher(tmp_path, 10) for _ in range(3)]
    numbers = [int(line) for writer in writers for line in writer.communicate()[0].split()]
    assert sorted(numbers) == list(zoo.Registry(tmp_path).history("m").versions) == [*range(1, 31)]


def test_a_kill_at_any_moment_leaves_whole_versions_and_loses_none(tmp_path):
    announced = set()
    for moment in range(12):
        writer = publisher(tmp_path, 10_000)
        announced.add(int(writer.stdout.readline()))
        time.sleep(moment * 0.0013)
        writer.kill()
        announced |= set(map(int, writer.communicate()[0].split()))
    registry = zoo.Registry(tmp_path)
    versions = registry.history("m").versions
    assert announced <= versions.keys()
    for version in versions.values():
        assert version.manifest.files.keys() == set("abc")
        version.manifest.verify(version.path)
    publish(registry)
    assert not list((tmp_path / "m" / ".drafts").iterdir())


def test_a_disk_that_fills_during_export_publishes_nothing(tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))

    done = run("train", "regression", "--models", tmp_path, status=1, preexec_fn=limit)
    assert "File too large" in done.stderr
    assert zoo.Registry(tmp_path).names() == []


def test_a_changed_file_is_noticed(trained, tmp_path):
    folder = shutil.copytree(trained("regression").version.path, tmp_path / "m" / "1")
    (folder / "assets.extra" / "predict.tflite").write_bytes(b"other")
    with pytest.raises(zoo.ZooError, match=r"predict\.tflite is missing or has changed"):
        zoo.load("m", tmp_path)


def test_a_format_from_the_future_is_refused(registry):
    path = registry.folder("m") / "state.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format": 99}))
    with pytest.raises(zoo.ZooError, match="newer release"):
        publish(registry)


@pytest.mark.parametrize("number", [1, 2, 3])
def test_a_registry_of_an_earlier_format_opens_whole(tmp_path, number):
    root = shutil.copytree(FORMAT_1.with_name(f"format-{number}"), tmp_path / "models")
    model = zoo.load("line", root)
    assert (model.version.number, model.version.manifest.format) == (1, number)
    assert model.predict([3])[0]["value"] == pytest.approx(5, abs=0.05)
    assert model.version.report.exists() and model.version.seen_keys()
    assert publish(zoo.Registry(root), "line", held="it is worse").number == 3
    assert zoo.Registry(root).held_back("line@3") == "it is worse"
    assert zoo.load("line", root).version.number == 1


def test_format_3s_twin_in_two_files_answers_and_its_out_of_fold_answers_are_audited():
    model = zoo.load("signs", FORMAT_1.with_name("format-3"))
    assert [each["label"] for each in model.predict([-1, 1])] == ["minus", "plus"]
    assert zoo.audit(model)[0]["example"] == "example 4"


class Operations(RuleBasedStateMachine):
    """The registry against a set and a dictionary."""

    def __init__(self):
        super().__init__()
        self.registry = zoo.Registry(tempfile.mkdtemp())
        self.last, self.versions, self.aliases = 0, set(), {}

    def teardown(self):
        shutil.rmtree(self.registry.root)

    @rule()
    def publish(self):
        self.last += 1
        self.versions.add(self.last)
        assert publish(self.registry).number == self.last

    @rule(number=st.integers(1, 4), alias=st.sampled_from(["production", "beta"]))
    def promote(self, number, alias):
        with suppress(zoo.NotFound):
            self.registry.promote(f"m@{number}", alias)
        if number in self.versions:
            self.aliases[alias] = number

    @rule(number=st.integers(1, 4), force=st.booleans())
    def remove(self, number, force):
        with suppress(zoo.ZooError):
            self.registry.remove(f"m@{number}", force)
        answering = self.aliases.get("production", max(self.versions, default=None))
        if force or number not in (answering, *self.aliases.values()):
            self.versions.discard(number)
            self.aliases = {name: to for name, to in self.aliases.items() if to != number}

    @invariant()
    def agrees(self):
        history = self.registry.read("m")
        assert history.versions.keys() == self.versions
        assert {name: to.version for name, to in history.aliases.items()} == self.aliases


TestOperations = Operations.TestCase
TestOperations.settings = settings(max_examples=15, stateful_step_count=15)
