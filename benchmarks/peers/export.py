"""Save an encoder under a linear head for PyTorch and as ONNX, in float and in int8.

python export.py ENCODER SPLITS_JSON FOLDER [SIZE]

The head learns from the training examples given. A few will do: its speed is the same.
"""

import json
import shutil
import sys
from pathlib import Path

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from inputs import decoder
from onnxruntime import quantization
from sklearn.linear_model import LogisticRegression
from torch import Tensor, nn

MINILM = "sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
DINOV2 = "facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056"
MOBILENET = "hf-hub:timm/mobilenetv2_100.ra_in1k@5afa12513b048c79b9147a5d210e9bdc50035481"
MEAN, DEVIATION = (
    255 * torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]
)

type Batch = dict[str, Tensor]


def pretrained(repository: str, revision: str) -> nn.Module:
    from transformers import AutoModel

    return AutoModel.from_pretrained(repository, revision=revision)


def normalised(pixels: Tensor) -> Tensor:
    """Channels go first before the arithmetic, which is slow to broadcast over the last axis."""
    return (pixels.permute(0, 3, 1, 2).float() - MEAN) * (1 / DEVIATION)


class MiniLM(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.model = pretrained(*MINILM)

    def forward(self, input_ids: Tensor, attention_mask: Tensor) -> Tensor:
        tokens = self.model(input_ids, attention_mask).last_hidden_state
        return (tokens * attention_mask[..., None]).sum(1)


class DINOv2(nn.Module):
    def __init__(self, size: int) -> None:
        super().__init__()
        self.model = pretrained(*DINOV2)
        # Or the positions would be resized again for each request.
        embeddings = self.model.embeddings
        positions = embeddings.interpolate_pos_encoding(embeddings.cls_token, size, size).detach()
        embeddings.interpolate_pos_encoding = lambda *_: positions

    def forward(self, pixels: Tensor) -> Tensor:
        tokens = self.model(normalised(pixels)).last_hidden_state
        return torch.cat([tokens[:, 0], tokens[:, 1:].mean(1)], dim=1)


class MobileNetV2(nn.Module):
    def __init__(self) -> None:
        import timm

        super().__init__()
        self.model = timm.create_model(MOBILENET, pretrained=True, num_classes=0)

    def forward(self, pixels: Tensor) -> Tensor:
        return self.model(normalised(pixels))


class Classifier(nn.Module):
    def __init__(self, encoder: nn.Module, features: Tensor, labels: list[str]) -> None:
        super().__init__()
        fitted = LogisticRegression(alpha=0.01).fit(nn.functional.normalize(features), labels)
        weight, bias = fitted.coef_, fitted.intercept_
        if len(weight) == 1:  # two classes have one logit between them
            weight, bias = np.concatenate([-weight, weight]) / 2, np.concatenate([-bias, bias]) / 2
        self.encoder, self.labels = encoder, fitted.classes_.tolist()
        self.head = nn.Linear(*weight.T.shape)
        self.head.load_state_dict({"weight": torch.tensor(weight), "bias": torch.tensor(bias)})

    def forward(self, *tensors: Tensor) -> Tensor:
        return self.head(nn.functional.normalize(self.encoder(*tensors))).softmax(1)


def save_pytorch(model: Classifier, example: Batch, folder: Path) -> None:
    shapes = torch.export.ShapesCollection()
    for name, tensor in example.items():
        shapes[tensor] = dict.fromkeys([0] if name == "pixels" else [0, 1], torch.export.Dim.AUTO)
    program = torch.export.export(model, tuple(example.values()), dynamic_shapes=shapes)
    torch.export.save(program, folder / "model.pt2")


class Calibration(quantization.CalibrationDataReader):
    def __init__(self, batches: list[Batch]) -> None:
        self.left = ({key: x.numpy() for key, x in batch.items()} for batch in batches)

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self.left, None)


def save_onnx(model: Classifier, example: Batch, batches: list[Batch], folder: Path) -> None:
    axes = {0: "batch"} if "pixels" in example else {0: "batch", 1: "tokens"}
    torch.onnx.export(
        model,
        tuple(example.values()),
        folder / "float.onnx",
        input_names=list(example),
        dynamic_axes=dict.fromkeys(example, axes),
        opset_version=17,
        dynamo=False,
    )
    if isinstance(model.encoder, MobileNetV2):  # dynamic quantisation is for matrix products
        quantization.quant_pre_process(
            folder / "float.onnx", folder / "int8.onnx", skip_symbolic_shape=True
        )
        quantization.quantize_static(
            folder / "int8.onnx",
            folder / "int8.onnx",
            Calibration(batches),
            # Scaling the pixels is many times slower in int8.
            op_types_to_quantize=["Conv", "Clip", "Add", "GlobalAveragePool"],
            per_channel=True,
            activation_type=quantization.QuantType.QUInt8,
        )
        return
    # A session fuses what it can as it loads. The transformer optimiser's further fusions made
    # DINOv2 slower on a CPU, in float and in int8, and MiniLM no faster.
    quantization.quantize_dynamic(
        folder / "float.onnx",
        folder / "int8.onnx",
        op_types_to_quantize=["MatMul"],
        per_channel=True,
    )


@torch.no_grad()
def main(name: str, splits: Path, folder: Path, size: int | None) -> None:
    if name == "minilm":
        shutil.copy(hf_hub_download(MINILM[0], "tokenizer.json", revision=MINILM[1]), folder)
    encoders = {"minilm": MiniLM, "dinov2_small": lambda: DINOv2(size), "mobilenet_v2": MobileNetV2}
    encoder, decode = encoders[name]().eval(), decoder(folder, size)
    sources, labels = zip(*json.loads(splits.read_text())[0], strict=True)
    items = [Path(each).read_bytes() if size else each.encode() for each in sources]

    def tensors(batch: list[bytes]) -> Batch:
        return {key: torch.from_numpy(array) for key, array in decode(batch).items()}

    batches = [tensors(items[start : start + 16]) for start in range(0, len(items), 16)]
    features = torch.cat([encoder(**batch) for batch in batches])
    model = Classifier(encoder, features, list(labels)).eval()
    example = tensors(sorted(items, key=len)[:: len(items) - 1])  # unequal, so one is padded
    save_pytorch(model, example, folder)
    save_onnx(model, example, batches, folder)
    (folder / "config.json").write_text(json.dumps({"labels": model.labels, "size": size}))


if __name__ == "__main__":
    name, splits, folder, *size = sys.argv[1:]
    main(name, Path(splits), Path(folder), int(*size) if size else None)
