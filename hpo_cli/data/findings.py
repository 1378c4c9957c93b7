"""What bears on a study's verdict, stored with the study and shown wherever its results are."""

from dataclasses import dataclass
from typing import Any, Literal

Topic = Literal[
    "group", "time", "copies", "interpolated", "test", "id", "leak", "constant", "rare", "spelling", "baseline",
]  # fmt: skip


@dataclass(frozen=True)
class Finding:
    topic: Topic
    columns: tuple[str, ...]
    text: str

    def as_json(self) -> dict[str, Any]:
        return {"topic": self.topic, "columns": list(self.columns), "text": self.text}


@dataclass(frozen=True)
class Alternative:
    """A score under another reading than the verdict's."""

    name: str
    score: float
    text: str
    interval: tuple[float, float] | None = None  # at 95%. A quick model's score has none
