"""SetFit on MiniLM, on the splits in the JSON file given.

It draws five pairs of each sort for each example, as all pairs of 77 classes would take hours. The
head's C is chosen on the validation set before the encoder has learnt from it.
"""

import sys
import tempfile
from contextlib import redirect_stdout

from datasets import Dataset
from probe import fitted, print_scores, read_splits
from setfit import SetFitModel, Trainer, TrainingArguments

model = SetFitModel.from_pretrained(
    "sentence-transformers/all-MiniLM-L6-v2", revision="1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
)
train, validation, (test_texts, test_labels) = read_splits(list)
model.model_head = fitted(*((model.encode(texts), labels) for texts, labels in (train, validation)))
examples = Dataset.from_dict({"text": train[0] + validation[0], "label": train[1] + validation[1]})
with tempfile.TemporaryDirectory() as scratch, redirect_stdout(sys.stderr):
    arguments = TrainingArguments(
        scratch, batch_size=16, num_iterations=5, seed=0, save_strategy="no", report_to="none"
    )
    Trainer(model, arguments, train_dataset=examples).train()
print_scores(test_labels, model.predict(test_texts, as_numpy=True))
