"""Classify your own photos with a pretrained encoder."""

from functools import partial
from typing import Any, cast

import keras
import numpy as np
from keras import layers
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

import zoo
from zoo_plugins.embedding import embed
from zoo_plugins.heads.choice import Candidate, choose
from zoo_plugins.heads.linear import Head
from zoo_plugins.heads.targets import Targets
from zoo_plugins.heads.training import learnt_rows, train_head
from zoo_plugins.views import harmless

AUTO = ("mobilenet_v2", "dinov2_small")
"""What `auto` chooses from, the cheapest first."""
SAMPLE = 300
PASSES = 1200
"""How many pictures the encoder sees, where the photos are so few that they get more views."""
FIRST_STAGE, FIRST_STAGE_SIZE = "mobilenet_v4_small", 160
"""What a cascade tries first. It is a third of MobileNetV2's work at 224 px."""


class Options(zoo.Options):
    path: str | None = None
    """A table's column of paths, if there is a choice."""
    label: str | None = None
    """Its column of labels."""
    encoder: str = "auto"
    """The pretrained network, from those that `zoo encoders` lists. auto tries them."""
    int8: bool = True
    """Allow serving it in int8, where that is faster and validation shows no loss."""
    cascade: bool = True
    """Allow a smaller network to answer the easy photos, where it is almost never wrong."""
    epochs: PositiveInt | None = None  # type: ignore[assignment]
    """Passes that train the head on the loop. By default it is solved exactly."""
    batch_size: PositiveInt = 64
    optimizer: zoo.OptimizerName = "adamw"
    learning_rate: PositiveFloat = 3e-3
    size: int = Field(default=224, ge=32, le=1024)
    """The side, in pixels, that photos are resized to."""
    views: PositiveInt | None = None
    """Views of each photo to train on: itself, then crops. By default, more for fewer photos."""
    fine_tune_epochs: NonNegativeInt | None = None
    """Passes that train the last blocks too. By default none, or 2 with another such option."""
    fine_tune_blocks: NonNegativeInt | None = None
    """How many of the last blocks that is. By default 1, if the encoder can set one apart."""
    fine_tune_rate: PositiveFloat | None = None
    """Their learning rate. By default, higher the more errors the head makes."""

    @property
    def tuning_epochs(self) -> int:
        if self.fine_tune_epochs is not None:
            return self.fine_tune_epochs
        return 0 if self.fine_tune_blocks is None and self.fine_tune_rate is None else 2


class Classifier(keras.Sequential):
    def __init__(self, encoder: Candidate, labels: int) -> None:
        super().__init__([encoder.network, Head(encoder.network.output_shape[1], labels)])
        self.encoder = encoder


def suitable_encoders(options: Options) -> dict[str, zoo.Encoder]:
    names = AUTO if options.encoder == "auto" else [options.encoder]
    found = {name: zoo.find_encoder(name, "image") for name in names}
    suitable = {n: e for n, e in found.items() if e.blocks >= (options.fine_tune_blocks or 0)}
    if not suitable:
        encoder = found[names[0]]
        raise zoo.ZooError(
            f"the encoder {encoder.plugin} has {encoder.blocks} blocks that can be fine-tuned: "
            "lower --fine-tune-blocks, or leave it out"
        )
    return suitable


@zoo.hookimpl
def zoo_data(options: Options) -> zoo.Data:
    suitable_encoders(options)  # a mistake in them should not wait for the photos to be read
    return zoo.read_images(
        options.data,
        zoo.Image(options.size),
        path=options.path,
        label=options.label,
        **options.reading,
    )


@zoo.hookimpl
def zoo_build(data: zoo.Data, options: Options) -> keras.Model:
    encoders, blocks = suitable_encoders(options), options.fine_tune_blocks

    def build(name: str) -> Candidate:
        encoder = encoders[name]
        trunk, tail = encoder.split(
            data.input, min(1, encoder.blocks) if blocks is None else blocks
        )
        trunk.trainable = False
        network = keras.Sequential([trunk, tail], name="encoder")
        int8, rate = options.int8 and encoder.int8, encoder.fine_tune_rate
        return Candidate(network, data.input, encoder.describe(), int8, rate, options.int8)

    return Classifier(choose(list(encoders), build, data, SAMPLE), len(data.labels))


@zoo.hookimpl
def zoo_train(model: Classifier, data: zoo.Data, loop: zoo.Loop, options: Options) -> zoo.OutOfFold:
    network, head = model.layers
    trunk, tail = network.layers
    views = options.views or max(1, min(8, round(PASSES / len(data.pool))))
    is_tuned = bool(options.tuning_epochs and tail.trainable_weights)

    # The frozen layers see each photo once. Both stages train on what they made of it.
    frozen = zoo.Frozen(trunk, model.encoder.int8) if is_tuned else model.encoder.frozen
    maps, labels = frozen.images(data.pool, data.input, views, options.noise)
    features = zoo.Frozen(tail, model.encoder.int8)(maps, labels)[0] if is_tuned else maps
    rows, end = np.arange(len(labels)), views * len(data.train)
    train, validation = (
        (features.select(part), data.task.membership(labels[part]))
        for part in (rows[:end], rows[end::views])
    )
    kept = np.isin(rows % views, harmless(train, validation, views) % views)

    learnt = learnt_rows(data, loop, is_tuned)
    logits = train_head(
        head, features.select(rows[kept]), data, loop, learnt, int(kept[:views].sum())
    )
    if is_tuned:
        parts = rows[:end][kept[:end]], rows[end::views]
        fine_tune(model, [(maps.select(part), labels[part]) for part in parts], logits, data, loop)
    return zoo.OutOfFold({"predict": logits}, calibrates=bool(learnt.all()))


def fine_tune(
    model: Classifier, arrays: list[Any], logits: np.ndarray, data: zoo.Data, loop: zoo.Loop
) -> None:
    """Train the tail and the head on what the trunk gave, for the training and validation sets."""
    options, (network, head) = cast(Options, loop.options), model.layers
    # The worse the encoder's features do here, the further they must move, and the more they need
    # holding back from learning the photos by heart.
    gap = float(np.clip(1 - Targets.of(data).are_right(logits).mean(), 0.01, 0.1))
    top = keras.Sequential([network.layers[1], head])
    loop.fit(
        top,
        *arrays,
        loss=data.task.objective(top, data.counts, smoothing=gap),
        augment=[layers.Dropout(0.05 + gap)],
        name="fine-tune",
        epochs=options.tuning_epochs,
        learning_rate=options.fine_tune_rate or 10 * gap * model.encoder.fine_tune_rate,
        noise=0,  # the pixels have had it
    )


def may_cascade(model: Classifier, kind: zoo.Kind, options: Options) -> bool:
    """The first stage learns from plain photos, and is only known to be cheaper than `AUTO`."""
    is_dear = (
        type(kind) is zoo.Image and kind.size >= 224 and model.encoder.facts["encoder"] in AUTO
    )
    return options.cascade and is_dear and not options.noise


def first_stage(options: Options) -> zoo.Frozen:
    network = zoo.find_encoder(FIRST_STAGE, "image").build(zoo.Image(FIRST_STAGE_SIZE))
    return zoo.Frozen(network, calibrate=options.int8)


@zoo.hookimpl
def zoo_export(model: Classifier, data: zoo.Data, options: Options) -> dict[str, zoo.Endpoint]:
    kind, (_, head) = data.input, model.layers
    if options.tuning_epochs:
        model.encoder.forget()
    cheaper = partial(first_stage, options) if may_cascade(model, kind, options) else None
    predict = zoo.Endpoint(kind, data.task, head, model.encoder.frozen, cheaper)
    return {"predict": predict} | embed(kind, lambda features: features, model.encoder.frozen)


@zoo.hookimpl
def zoo_describe(model: Classifier) -> dict[str, object]:
    return model.encoder.facts
