"""DINOv2-S in PyTorch under logistic regression, on the splits in the JSON file given.

A photo's features are the class token beside the mean of the patch tokens, at 224 px.
"""

import numpy as np
import torch
from PIL import Image
from probe import fitted, print_scores, read_splits
from transformers import AutoModel

SIZE, BATCH = 224, 8
MEAN, DEVIATION = torch.tensor([0.485, 0.456, 0.406]), torch.tensor([0.229, 0.224, 0.225])

model = AutoModel.from_pretrained(
    "facebook/dinov2-small", revision="ed25f3a31f01632728cabb09d1542f84ab7b0056"
)


def read(path: str) -> np.ndarray:
    with Image.open(path) as image:
        image.draft("RGB", (SIZE, SIZE))
        return np.asarray(image.convert("RGB").resize((SIZE, SIZE), Image.Resampling.BILINEAR))


@torch.inference_mode()
def encode(paths: list[str]) -> np.ndarray:
    features = []
    for start in range(0, len(paths), BATCH):
        pixels = torch.from_numpy(np.stack([read(path) for path in paths[start : start + BATCH]]))
        tokens = model(((pixels / 255 - MEAN) / DEVIATION).permute(0, 3, 1, 2)).last_hidden_state
        features.append(torch.cat([tokens[:, 0], tokens[:, 1:].mean(1)], dim=1))
    return torch.nn.functional.normalize(torch.cat(features)).numpy()


train, validation, (features, labels) = read_splits(encode)
print_scores(labels, fitted(train, validation).predict(features))
