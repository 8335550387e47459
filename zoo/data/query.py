"""What a reader is to look for at a path."""

from dataclasses import dataclass, replace

from zoo.data.raw import RawDataset
from zoo.errors import ZooError
from zoo.plugins.kind import Kind


class Unlabelled(ZooError):
    """A table lacks the answers that an earlier one had, as a competition's test set does."""


@dataclass(frozen=True)
class Query:
    """A column that is not named here is found by its usual name, or as the only one that suits."""

    text: str | None = None
    path: str | None = None
    label: str | None = None
    target: str | None = None
    features: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    types: tuple[tuple[str, str], ...] = ()
    """Columns, each with what it is to be read as."""
    task: str | None = None
    group: str | None = None
    labelled: bool = True
    known_labels: tuple[str, ...] = ()
    """Those of the model that is to be scored. A table may have a column for each."""
    encoding: str | None = None
    is_repeat: bool = False
    """Whether these columns are those that earlier data had."""
    kind: Kind | None = None
    """What that data settled."""

    @property
    def names(self) -> list[str]:
        named = (self.text, self.path, self.label, self.target, *self.features)
        return [name for name in named if name]

    def like(self, found: RawDataset) -> Query:
        """The query for more data with the same columns."""
        columns = {"group": self.group} | found.columns
        targets = found.examples.targets
        task = self.task if targets is None or targets.dtype.hasobject else "number"
        settled = replace(self, features=found.features, task=task, kind=found.kind, is_repeat=True)
        return replace(settled, **columns)  # type: ignore[arg-type]
