"""Text embeddings from TensorFlow Hub."""

import shutil

import numpy as np
import pytest
from kit import DATA, Files, hosting, needs_shared, samples

import zoo


@pytest.fixture
def words(tmp_path):
    import tensorflow as tf

    vocabulary = " ".join(samples.TOPICS.values()).split()
    module = tf.train.Checkpoint()
    rows = tf.lookup.KeyValueTensorInitializer(vocabulary, tf.range(1, len(vocabulary) + 1))
    module.rows = tf.lookup.StaticHashTable(rows, default_value=0)
    vectors = np.pad(np.repeat(np.eye(3), 6, axis=0), [(1, 0), (0, 0)])
    module.table = tf.Variable(vectors, dtype=tf.float32)
    module.variables = module.trainable_variables = [module.table]

    def embed(texts):
        found = tf.strings.split(tf.strings.regex_replace(tf.strings.lower(texts), ",", " ,"))
        rows = module.rows.lookup(found.values)
        return tf.sparse.segment_sqrt_n(module.table, rows, found.value_rowids(), tf.size(texts))

    module.__call__ = tf.function(embed, [tf.TensorSpec([None], tf.string)], autograph=False)
    tf.saved_model.save(module, str(tmp_path / "module"))
    return tmp_path / "module"


class Hub(Files):
    """Hub's protocol: the address is a page, unless the query asks for the compressed module."""

    def do_GET(self):
        if self.path == "/maker/words/1?tf-hub-format=compressed":
            self.send_response(302)
            self.send_header("Location", "/module.tar.gz")
            self.end_headers()
        else:
            super().do_GET()


def test_a_handle_is_a_folder_an_archives_address_or_a_hub_address(words, tmp_path):
    from zoo_plugins.encoders.hub import HubEmbedding

    shutil.make_archive(words, "gztar", words)
    with hosting(tmp_path, Hub) as site:
        for handle in (str(words), f"{site}/module.tar.gz", f"{site}/maker/words/1"):
            vectors = HubEmbedding(handle, False)(np.array(["Refund, invoice BUG", ""], object))
            np.testing.assert_allclose(vectors, [[1, 0.5, 0], [0, 0, 0]])
        with pytest.raises(zoo.ZooError, match=r"could not load the embedding .*404.*--embedding"):
            HubEmbedding(f"{site}/maker/gone/1", False)


@needs_shared
def test_a_module_that_is_no_text_embedding_is_refused():
    from zoo_plugins.encoders.hub import HubEmbedding

    with hosting(DATA) as site, pytest.raises(zoo.ZooError, match="is not a text embedding"):
        HubEmbedding(f"{site}/hub_half_plus_two_v1.tar.gz", False)


@pytest.mark.parametrize("epochs", [0, 2])
def test_the_embedding_changes_only_if_it_is_fine_tuned(words, tmp_path, epochs):
    import tensorflow as tf

    options = {"data": samples.tickets(tmp_path), "embedding": str(words), "epochs": 3}
    version = zoo.train("text", models=tmp_path, fine_tune_epochs=epochs, **options)
    shutil.rmtree(words)
    saved = tf.train.load_checkpoint(str(version.path / "variables" / "variables"))
    (key,) = (key for key, shape in saved.get_variable_to_shape_map().items() if shape == [19, 3])
    assert (
        set(saved.get_tensor(key).flat) != {0, 1}
        if epochs
        else set(saved.get_tensor(key).flat) == {0, 1}
    )
    assert zoo.load("text", tmp_path).predict("my refund")[0]["label"] == "billing"
