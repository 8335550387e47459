"""Read handwritten digits with a small convolutional network."""

import keras
import numpy as np
from keras import layers
from pydantic import NonNegativeInt, PositiveFloat, PositiveInt

import zoo
from zoo_plugins.embedding import embed

MNIST = zoo.Download(
    "mnist.npz",
    ("https://storage.googleapis.com/tensorflow/tf-keras-datasets/mnist.npz",),
    sha256="731c5ac602752760c8e48fbffcf8c3b850d9dc2a2aedcf2cc48468fc17b673d1",
)
HARDEST = 8_000


class Options(zoo.Options):
    data: str | None = None
    """Class folders, an .npz, IDX files, or `sample` for the packaged digits. MNIST if left out."""
    epochs: PositiveInt | None = None  # type: ignore[assignment]
    """Passes over all the digits. By default, more for fewer digits."""
    hard_epochs: NonNegativeInt = 10
    """Then passes over the hardest sixth, if there are over 16,000."""
    batch_size: PositiveInt = 128
    optimizer: zoo.OptimizerName = "adamw"
    learning_rate: PositiveFloat = 6e-3


def unlabelled(options: zoo.Options) -> zoo.Data:
    """What the generators train on: the same sources, as they are drawn."""
    source = options.data or MNIST.fetch()
    return zoo.read_images(source, zoo.Image(28, 1), labelled=False, **options.reading)


@zoo.hookimpl
def zoo_data(options: Options) -> zoo.Data:
    return zoo.read_images(options.data or MNIST.fetch(), zoo.Digit(), **options.reading)


@zoo.hookimpl
def zoo_build(data: zoo.Data) -> keras.Model:
    # Strides in place of pooling, and batch norm only where the maps are small: on a CPU, passes
    # over large maps cost more than the convolutions do.
    def normalised(layer: keras.Layer) -> list[keras.Layer]:
        return [layer, layers.BatchNormalization(momentum=0.9), layers.ReLU()]

    return keras.Sequential(
        [
            keras.Input(data.input.shape),
            layers.Rescaling(1 / 255),
            layers.Conv2D(16, 4, strides=2, activation="relu"),
            layers.Conv2D(40, 3, strides=2, activation="relu"),
            *normalised(layers.Conv2D(64, 3, use_bias=False)),
            layers.Flatten(),
            *normalised(layers.Dense(192, use_bias=False)),
            layers.Dense(len(data.labels)),
        ]
    )


@zoo.hookimpl
def zoo_train(model: keras.Model, data: zoo.Data, loop: zoo.Loop, options: Options) -> None:
    (images, labels), validation = data.arrays(data.train), data.arrays(data.validation)
    loss = zoo.classification(model, data.counts, smoothing=0.1)
    epochs = options.epochs or int(np.clip(round(40_000 / len(labels)), 1, 200))
    warp = zoo.RandomWarp(strength=0.05, shift=0.6)
    loop.fit(model, (images, labels), validation, loss=loss, augment=[warp], epochs=epochs)

    if options.hard_epochs and len(labels) > 2 * HARDEST:
        # By now most digits have nothing left to teach, so the time goes to those that do.
        logits = model.predict(images, batch_size=1000, verbose=0)
        losses = zoo.cross_entropy(logits, labels, data.counts)["cross_entropy"]
        hard = np.argsort(losses)[-max(HARDEST, len(labels) // 6) :]
        loop.fit(
            model,
            (images[hard], labels[hard]),
            validation,
            loss=loss,
            augment=[zoo.RandomWarp(strength=0.09, shift=0.7)],
            name="hardest",
            epochs=options.hard_epochs,
            learning_rate=options.learning_rate * 2 / 3,
            keep_best=False,  # it makes the model humbler, which the loss would count against it
        )


@zoo.hookimpl
def zoo_export(model: keras.Model, data: zoo.Data) -> dict[str, zoo.Endpoint]:
    features = keras.Model(model.inputs[0], model.layers[-2].output)
    return {"predict": zoo.Endpoint(data.input, data.task, model)} | embed(data.input, features)
