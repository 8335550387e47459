"""sentence-transformers' MiniLM under logistic regression, on the splits in the JSON file given."""

from probe import fitted, print_scores, read_splits
from sentence_transformers import SentenceTransformer

model = SentenceTransformer(
    "sentence-transformers/all-MiniLM-L6-v2", revision="1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
)
train, validation, (features, labels) = read_splits(lambda x: model.encode(x, batch_size=64))
print_scores(labels, fitted(train, validation).predict(features))
