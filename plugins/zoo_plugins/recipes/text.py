"""Classify your own texts with a pretrained encoder and hashed n-grams."""

from dataclasses import replace
from typing import Literal, cast

import keras
import numpy as np
from pydantic import NonNegativeInt, PositiveFloat, PositiveInt

import zoo
from zoo_plugins.embedding import embed
from zoo_plugins.encoders.hub import HubEmbedding
from zoo_plugins.heads import folds, stacking
from zoo_plugins.heads.blend import Blend, Branch
from zoo_plugins.heads.choice import Candidate, choose
from zoo_plugins.heads.ngrams import NGramClassifier, with_vocabulary
from zoo_plugins.heads.targets import Targets
from zoo_plugins.heads.training import learnt_rows, log, train_head
from zoo_plugins.languages import foreign_share

SAMPLE, SAMPLE_BYTES = 1500, 300_000
"""The most that `auto` tries each encoder on, unless that is under 200 texts."""


class Options(zoo.Options):
    text: str | None = None
    """A table's column of texts, if there is a choice."""
    label: str | None = None
    """Its column of labels."""
    encoder: str = "auto"
    """The pretrained network, from those that `zoo encoders` lists. auto tries them."""
    embedding: str | None = None
    """A TensorFlow Hub text embedding's address or folder, in place of an encoder."""
    epochs: PositiveInt | None = None  # type: ignore[assignment]
    """Passes that train the encoder's head on the loop. By default it is solved exactly."""
    batch_size: PositiveInt = 128
    optimizer: zoo.OptimizerName = "adamw"
    learning_rate: PositiveFloat = 3e-3
    fine_tune_epochs: NonNegativeInt = 0
    """Passes that train the encoder too."""
    fine_tune_blocks: PositiveInt = 2
    """How many of its last blocks that is, at most."""
    fine_tune_rate: PositiveFloat | None = None
    """The learning rate for those passes. By default, the encoder's own."""
    ngram_epochs: PositiveInt = 3
    """Passes that train the n-gram branch."""
    noise: Literal[0] = 0
    """Texts take no noise."""


def build_encoder(name: str, options: Options) -> Candidate:
    encoder = zoo.find_encoder(name, "text")
    kind = encoder.takes(zoo.Tokens())
    if encoder.blocks:
        trunk, tail = encoder.split(kind, min(options.fine_tune_blocks, encoder.blocks))
        trunk.trainable = False
        network = keras.Model(trunk.inputs[0], tail(trunk.outputs[0]), name="encoder")
    else:
        network = encoder.build(kind)
    if options.fine_tune_epochs and not network.trainable_weights:
        raise zoo.ZooError(
            f"the encoder {name} has no trainable weights: leave out --fine-tune-epochs"
        )
    return Candidate(network, kind, encoder.describe(), encoder.int8, encoder.fine_tune_rate)


def chosen_encoder(data: zoo.Data, options: Options) -> Candidate:
    if options.embedding:
        texts = keras.Input((), dtype="string")
        vectors = HubEmbedding(options.embedding, bool(options.fine_tune_epochs))(texts)
        return Candidate(keras.Model(texts, vectors, name="embedding"), zoo.Tokens(), {})
    if options.encoder != "auto":
        return build_encoder(options.encoder, options)
    some = data.input.decode(data.pool.inputs[:500])
    foreign = foreign_share([text.decode() for text in some])
    suitable = {"minilm_words": True, "minilm": foreign < 0.5, "minilm_multilingual": foreign > 0.1}
    size = np.clip(SAMPLE_BYTES * len(some) // max(1, sum(map(len, some))), 200, SAMPLE)
    names = [name for name, suits in suitable.items() if suits]
    return choose(names, lambda name: build_encoder(name, options), data, int(size))


@zoo.hookimpl
def zoo_data(options: Options) -> zoo.Data:
    # A mistake in the encoder should not wait for the texts to be read.
    if options.embedding and options.encoder != type(options)().encoder:
        raise zoo.ZooError("--encoder and --embedding both name the pretrained network: pass one")
    zoo.find_encoder(options.encoder, "text", auto="minilm_words")
    return zoo.read_texts(options.data, text=options.text, label=options.label, **options.reading)


@zoo.hookimpl
def zoo_build(data: zoo.Data, options: Options) -> keras.Model:
    encoder = chosen_encoder(data, options)
    return Blend(encoder, with_vocabulary(cast(zoo.Tokens, encoder.kind), data), len(data.labels))


@zoo.hookimpl
def zoo_train(model: Blend, data: zoo.Data, loop: zoo.Loop, options: Options) -> zoo.OutOfFold:
    encoder, targets = model.encoder, Targets.of(data)
    learnt = learnt_rows(data, loop, bool(options.fine_tune_epochs))
    features = encoder.frozen.features(data.pool, encoder.kind)
    dense = train_head(model.head, features, data, loop, learnt)
    if options.fine_tune_epochs:
        tokenized = replace(data, input=model.kind)
        loop.fit(
            Branch(model),
            tokenized.arrays(data.train),
            tokenized.arrays(data.validation),
            name="fine-tune",
            epochs=options.fine_tune_epochs,
            learning_rate=options.fine_tune_rate or encoder.fine_tune_rate,
        )
        encoder.forget()
    if not learnt.all():  # the head is not the one that was cross-validated
        features = encoder.frozen.features(data.validation, encoder.kind)
        dense[~learnt] = model.head(np.float32(features[range(len(features))]))

    ngrams = NGramClassifier(model.kind, data.pool.inputs, targets, options.ngram_epochs)
    validated = folds.cross_validate(ngrams, targets, "Cross-validating the n-grams")
    scale, bias = stacking.calibration(validated.scores, targets)
    ngrams.solve(model.ngrams, validated.setting, learnt, scale, bias)
    sparse = scale * validated.scores + bias

    blended = model.weigh(dense, sparse, targets, learnt if learnt.all() else ~learnt)
    log(loop, keras.Sequential([model.ngrams]), "blend", blended, targets)
    logits = {"predict": blended, "embedding": dense, "ngrams": sparse}
    return zoo.OutOfFold(logits, calibrates=bool(learnt.all()))


@zoo.hookimpl
def zoo_export(model: Blend, data: zoo.Data, options: Options) -> dict[str, zoo.Endpoint]:
    if options.fine_tune_epochs:  # on several devices this is a copy, frozen as it was built
        model.encoder.forget()
    networks = {
        "predict": model,
        "embedding": lambda encoded: model.head(encoded["inputs"]),
        "ngrams": lambda encoded: model.ngrams(encoded["ngrams"]),
    }
    kind, frozen = model.kind, model.encoder.frozen
    endpoints = {
        name: zoo.Endpoint(kind, data.task, each, frozen) for name, each in networks.items()
    }
    return endpoints | embed(kind, lambda encoded: encoded["inputs"], frozen)


@zoo.hookimpl
def zoo_describe(model: Blend) -> dict[str, object]:
    return model.encoder.facts
