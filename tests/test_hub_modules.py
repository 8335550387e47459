"""Modules in the shapes that TensorFlow Hub really has."""

import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from kit import samples

import zoo
from zoo.runtime.graph import Graph

TEXTS = np.array(["a", "bb", "ccc", "dddd"], object)


def save(folder, lists=True, penalty=0.0, mode="either", op=None):
    """A text's vector is its length times `learnt` times `stuck`, which gets no gradient."""
    import tensorflow as tf

    module = tf.train.Checkpoint(
        stuck=tf.Variable([1.0, 1.0]),
        learnt=tf.Variable([1.0, 1.0]),
        unused=tf.Variable(1.0),
        steps=tf.Variable(0.0, trainable=False),
    )

    def embed(texts, training=False):
        if training:
            module.steps.assign_add(1.0)
        lengths = tf.cast(tf.strings.length(texts), tf.float32)[:, None]
        return (op or tf.identity)(lengths * module.learnt) * tf.stop_gradient(module.stuck)

    texts = tf.TensorSpec([None], tf.string)
    function = (lambda texts: embed(texts)) if mode == "no argument" else embed
    signature = [texts] if mode in ("no argument", "left at its default") else None
    module.__call__ = tf.function(function, signature, autograph=False)
    for training in {"either": [False, True], "false": [False]}.get(mode, []):
        module.__call__.get_concrete_function(texts, training)
    if lists:
        module.trainable_variables = [module.stuck, module.learnt, module.unused]
        module.variables = [*module.trainable_variables, module.steps]
    if penalty:
        module.regularization_losses = [
            tf.function(lambda: penalty * tf.reduce_sum(module.learnt + module.stuck), [])
        ]
    tf.saved_model.save(module, str(folder))
    return str(folder)


def embedding(handle, trainable=True):
    from zoo_plugins.encoders.hub import HubEmbedding

    return HubEmbedding(handle, trainable)


def fit(layer, scale=2):
    """One step of plain descent towards `scale` times the module's first vectors."""
    import keras

    texts = keras.Input((), dtype="string")
    identity = keras.layers.Dense(2, kernel_initializer="identity")
    model = keras.Model(texts, identity(layer(texts)))
    arrays = TEXTS, scale * np.array([[len(text)] * 2 for text in TEXTS], np.float32)
    loop = zoo.Loop(epochs=1, optimizer="sgd", learning_rate=0.01, schedule="constant")
    (logs,) = loop.fit(model, arrays, arrays, loss=keras.losses.MeanSquaredError())
    return logs


def test_fine_tuning_trains_the_variables_that_get_a_gradient(tmp_path):
    layer = embedding(save(tmp_path))
    fit(layer)
    assert min(layer.module.learnt.numpy()) > 1
    assert layer.module.stuck.numpy().tolist() == [1, 1]
    assert layer.module.steps.numpy() == 1  # the one training step: no validation, and no probe


def test_regularization_losses_are_minimised_too(tmp_path):
    layer = embedding(save(tmp_path, penalty=0.5))
    assert fit(layer, scale=1)["layers"] == 2
    assert max(layer.module.learnt.numpy()) < 1
    assert layer.module.stuck.numpy().tolist() == [1, 1]


def test_a_frozen_module_has_no_training_mode_or_penalty_until_it_is_thawed(tmp_path):
    layer = embedding(save(tmp_path, penalty=0.5), trainable=False)
    assert "layers" not in fit(layer)
    assert [weight.numpy().sum() for weight in layer.weights] == [2, 2, 1, 0]
    layer.trainable = True
    assert [weight.value is layer.module.learnt for weight in layer.trainable_weights] == [True]


@pytest.mark.parametrize("mode", ["no argument", "left at its default", "false"])
def test_a_module_without_a_training_mode_is_fine_tuned_from_any_thread(tmp_path, mode):
    layer = embedding(save(tmp_path, mode=mode))
    with ThreadPoolExecutor(1) as other:
        other.submit(fit, layer).result()
    assert min(layer.module.learnt.numpy()) > 1


@pytest.mark.parametrize("fault", ["no lists", "gradient stopped", "gradient undefined"])
def test_a_module_that_cannot_learn_works_frozen_and_is_refused_for_fine_tuning(tmp_path, fault):
    import tensorflow as tf

    shapes = {
        "no lists": {"lists": False},
        "gradient stopped": {"op": tf.stop_gradient},
        "gradient undefined": {"op": lambda x: tf.raw_ops.Snapshot(input=x)},
    }
    handle = save(tmp_path, **shapes[fault])
    np.testing.assert_array_equal(embedding(handle, False)(TEXTS)[:, 0], [1, 2, 3, 4])
    with pytest.raises(zoo.ZooError, match="cannot be fine-tuned: leave out --fine-tune-epochs"):
        embedding(handle)


def test_unlisted_variables_have_the_same_places_on_every_load(tmp_path):
    handle = save(tmp_path, lists=False)
    for layer in (embedding(handle, False) for _ in range(3)):
        expected = layer.module.learnt, layer.module.steps, layer.module.stuck
        assert [id(weight.value) for weight in layer.weights] == list(map(id, expected))


def test_a_module_that_lists_no_variables_is_published(tmp_path):
    handle = save(tmp_path / "module", lists=False)
    zoo.train("text", models=tmp_path, data=samples.tickets(tmp_path), embedding=handle, epochs=1)
    assert zoo.load("text", tmp_path).predict("my refund")[0]["label"] == "billing"


@pytest.fixture
def needy(tmp_path):
    """A module with an operation that TensorFlow lacks, and the source of a stand-in library.

    The operation is AsString renamed. Only C++ can register one, so the stand-in renames it back.
    """
    import tensorflow as tf

    module = tf.train.Checkpoint()
    module.__call__ = tf.function(
        lambda texts: tf.strings.to_number(tf.as_string(tf.strings.length(texts)))[:, None],
        [tf.TensorSpec([None], tf.string)],
        autograph=False,
    )
    tf.saved_model.save(module, str(tmp_path / "module"), module.__call__)
    graph = tmp_path / "module" / "saved_model.pb"
    stock = graph.read_bytes()
    graph.write_bytes(stock.replace(b"AsString", b"CaseFold"))
    return graph.parent, f"import pathlib; pathlib.Path({str(graph)!r}).write_bytes({stock!r})"


@pytest.fixture
def install_text(tmp_path, monkeypatch):
    """Give a function that makes its argument the source of `tensorflow_text`."""

    def install(source):
        (tmp_path / "tensorflow_text.py").write_text(source)
        monkeypatch.syspath_prepend(tmp_path)
        monkeypatch.delitem(sys.modules, "tensorflow_text", raising=False)

    yield install
    sys.modules.pop("tensorflow_text", None)


def as_embedding(folder):
    return embedding(str(folder), False)(TEXTS[:2]).numpy().tolist()


def as_version(folder):
    return Graph(folder).run("serving_default", {"texts": TEXTS[:2]})["output_0"].tolist()


def as_import(folder):
    return zoo.import_model(folder, "needy", folder.parent / "models")


@pytest.mark.parametrize("use", [as_embedding, as_version])
def test_tensorflow_text_is_imported_for_a_model_that_needs_it(needy, install_text, use):
    folder, library = needy
    install_text(library)
    assert use(folder) == [[1], [2]]


@pytest.mark.parametrize("use", [as_embedding, as_import])
def test_a_missing_operation_is_named_with_its_cure(needy, install_text, monkeypatch, use):
    folder, _ = needy
    monkeypatch.setitem(sys.modules, "tensorflow_text", None)
    with pytest.raises(zoo.ZooError, match=r"CaseFold.*pip install 'tensorflow-text==2\.\d+\.\*'"):
        use(folder)
    install_text("raise OSError('undefined symbol')")
    with pytest.raises(zoo.ZooError, match=r"undefined symbol.*pip install"):
        use(folder)
    install_text("")
    with pytest.raises(zoo.ZooError, match="CaseFold, which neither TensorFlow nor"):
        use(folder)


def test_an_unknown_operation_that_no_signature_needs_stops_no_import(tmp_path, monkeypatch):
    import tensorflow as tf

    monkeypatch.setitem(sys.modules, "tensorflow_text", None)
    texts = [tf.TensorSpec([None], tf.string)]
    module = tf.train.Checkpoint()
    module.length = tf.function(lambda x: tf.strings.length(x), texts, autograph=False)
    module.spare = tf.function(lambda x: tf.as_string(tf.size(x)), texts, autograph=False)
    tf.saved_model.save(module, str(tmp_path / "module"), module.length)
    graph = tmp_path / "module" / "saved_model.pb"
    graph.write_bytes(graph.read_bytes().replace(b"AsString", b"CaseFold"))
    zoo.import_model(graph.parent, "partly", tmp_path / "models")
    assert zoo.load("partly", tmp_path / "models").predict(["four"]) == [{"output_0": 4}]
