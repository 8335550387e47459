"""Classify your own texts with a pretrained encoder and hashed n-grams."""

from typing import Any, Literal

import keras
import numpy as np
from keras import layers
from pydantic import NonNegativeInt, PositiveFloat, PositiveInt

import zoo
from zoo_plugins.blend import Blend
from zoo_plugins.encoders.hub import HubEmbedding
from zoo_plugins.ngrams import MAX_LETTERS, NGrams, OneVsRestNGrams, prior_log_odds


class Options(zoo.Options):
    text: str | None = None
    """A table's column of texts, if there is a choice."""
    label: str | None = None
    """Its column of labels."""
    encoder: str = "auto"
    """The pretrained network, from those that `zoo encoders` lists. auto is minilm_words."""
    embedding: str | None = None
    """A TensorFlow Hub text embedding's address or folder, in place of an encoder."""
    epochs: PositiveInt | None = None  # type: ignore[assignment]
    """Passes that train the embedding's head. By default, more for fewer texts."""
    batch_size: PositiveInt = 128
    optimizer: zoo.OptimizerName = "adamw"
    learning_rate: PositiveFloat = 3e-3
    fine_tune_epochs: NonNegativeInt = 0
    """Passes that train the embedding too."""
    fine_tune_rate: PositiveFloat = 1e-3
    """The learning rate for those passes."""
    ngram_epochs: PositiveInt = 2
    """Passes that train the n-gram branch."""
    noise: Literal[0] = 0
    """Texts take no noise."""


def chosen_encoder(options: Options) -> zoo.Encoder:
    if options.embedding and options.encoder != "auto":
        raise zoo.ZooError("--encoder and --embedding both name the pretrained network: pass one")
    return zoo.find_encoder(options.encoder, "text", auto="minilm_words")


def build_embedding(data: zoo.Data, options: Options) -> keras.Model:
    if options.embedding:
        network = HubEmbedding(options.embedding, bool(options.fine_tune_epochs))
    else:
        network = chosen_encoder(options).build(data.input)
    if options.fine_tune_epochs and not network.trainable_weights:
        raise zoo.ZooError(
            f"the encoder {options.encoder} has no trainable weights: leave out --fine-tune-epochs"
        )
    texts = keras.Input((), dtype="string")
    return keras.Model(texts, network(texts), name="embedding")


def build_head(data: zoo.Data, features: int) -> keras.Model:
    head = keras.Sequential(
        [
            keras.Input((features,)),
            layers.BatchNormalization(momentum=0.9),
            layers.Dropout(0.2),
            layers.Dense(64, "gelu"),
            layers.Dense(len(data.labels)),
        ],
        name="head",
    )
    if not data.task.exclusive:  # or its first epochs would go on learning that labels are rare
        head.layers[-1].bias.assign(prior_log_odds(data.counts, len(data.train)))
    return head


def build_ngrams(data: zoo.Data) -> NGrams:
    classes = len(data.labels)
    # A slot for every few bytes of text, within 32 MB. Short texts need their letters too.
    length = np.mean([len(text) for text in data.input.decode(data.train.inputs[:500])])
    slots = int(min(2**21, 2**23 / classes, 4096 + 2 * length * len(data.train)))
    layer = NGrams if data.task.exclusive else OneVsRestNGrams
    return layer(slots, classes, letters=bool(length < 2 * MAX_LETTERS))


@zoo.hookimpl
def zoo_data(options: Options) -> zoo.Data:
    chosen_encoder(options)  # a mistake in it should not wait for the texts to be read
    return zoo.read_texts(options.data, text=options.text, label=options.label, **options.reading)


@zoo.hookimpl
def zoo_build(data: zoo.Data, options: Options) -> keras.Model:
    embedding = build_embedding(data, options)
    head = build_head(data, embedding.output_shape[1])
    ngrams = build_ngrams(data)
    texts = keras.Input((), dtype="string")
    both = keras.ops.stack([head(embedding(texts)), ngrams(texts)], axis=1)
    return keras.Model(texts, Blend()(both))


@zoo.hookimpl
def zoo_train(model: keras.Model, data: zoo.Data, loop: zoo.Loop, options: Options) -> None:
    embedding, head, ngrams, blend = map(model.get_layer, ("embedding", "head", "ngrams", "blend"))
    train, validation = data.arrays(data.train), data.arrays(data.validation)
    texts = model.input

    frozen = zoo.Frozen(embedding)
    epochs = options.epochs or int(np.clip(40_000 / len(data.train), 3, 100))
    loop.fit(head, frozen(*train), frozen(*validation), name="head", epochs=epochs)
    if options.fine_tune_epochs:
        loop.fit(
            keras.Model(texts, head(embedding(texts))),
            train,
            validation,
            name="fine-tune",
            epochs=options.fine_tune_epochs,
            learning_rate=options.fine_tune_rate,
        )

    def leave_one_out_loss(texts: Any, targets: Any, training: bool) -> dict[str, Any]:
        logits = ngrams.leave_one_out_logits(texts, targets, training)
        return data.task.losses(logits, targets, data.counts)

    ngrams.count(*train)
    loop.fit(
        keras.Model(texts, ngrams(texts)),
        train,
        validation,
        loss=leave_one_out_loss,
        name="ngrams",
        epochs=options.ngram_epochs,
        optimizer="sgd",  # touches only the slots in the batch
        learning_rate=ngrams.learning_rate * min(options.batch_size, len(data.train)),
        schedule="linear",
    )
    ngrams.fill_table()

    # Both branches know the training set too well to be weighed on it.
    logits, targets = zoo.Frozen(keras.Model(texts, blend.input, name="branches"))(*validation)
    blend.fit(logits[np.arange(len(targets))], targets, data.task.exclusive)


@zoo.hookimpl
def zoo_export(model: keras.Model, data: zoo.Data) -> dict[str, zoo.Endpoint]:
    embedding, head, ngrams = map(model.get_layer, ("embedding", "head", "ngrams"))
    networks = {"predict": model, "embedding": lambda x: head(embedding(x)), "ngrams": ngrams}
    return {name: zoo.Endpoint(data.input, data.task, each) for name, each in networks.items()}


@zoo.hookimpl
def zoo_describe(options: Options) -> dict[str, object]:
    return {} if options.embedding else chosen_encoder(options).describe()
