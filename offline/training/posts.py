"""Reads labelled posts, and gives each the city and the mobility that it would get in serving."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from model.entry import Entry
from model.errors import InputError
from model.labels import SENTIMENTS
from model.locating import Locator
from model.mobility import STALE_AFTER_DAYS, History
from model.names import cities_named, find_city
from model.region import Region
from offline.demo.archive import ID_PREFIX
from offline.training.examples import Examples
from streams import stages
from streams.flows import read_flows
from streams.sources.labelled import LabelledPost, read_labelled
from streams.sources.times import DateOrder

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class TrainingPosts:
    source: str
    labelled: Sequence[LabelledPost]
    entries: Sequence[Entry]
    mobility: np.ndarray

    @property
    def texts(self) -> list[str]:
        return [entry.text for entry in self.entries]

    @property
    def with_mobility(self) -> int:
        return int(self.mobility.any(axis=1).sum())

    @property
    def synthetic(self) -> bool:
        return any(row.post.id.startswith(ID_PREFIX) for row in self.labelled)

    @property
    def are_corrections(self) -> bool:
        return 2 * sum(bool(row.changed) for row in self.labelled) > len(self.labelled)

    def __len__(self) -> int:
        return len(self.entries)

    def in_language(self, language: str) -> "TrainingPosts":
        rows = [row for row, entry in enumerate(self.entries) if entry.language == language]
        labelled, entries = [self.labelled[row] for row in rows], [self.entries[row] for row in rows]
        return TrainingPosts(self.source, labelled, entries, self.mobility[rows])

    def examples(self, embeddings: np.ndarray) -> Examples:
        labels = np.array([SENTIMENTS.index(post.label) for post in self.labelled])
        return Examples(embeddings, self.mobility, labels, np.array([e.city_id for e in self.entries], object))


def read_history(flows: Sequence[Path], region: Region, date_order: DateOrder | None = None) -> History:
    days = read_flows(flows, region, date_order) if flows else {}
    return History(city_day for cities in days.values() for city_day in cities)


def read_training_posts(
    path: Path, region: Region, history: History, date_order: DateOrder | None = None, *, may_correct: bool = False
) -> TrainingPosts:
    """With `may_correct`, a file of corrections can be all of one class."""
    posts = place_posts(path.name, read_labelled(path, region.timezone, date_order), region, history)
    if len(counts := Counter(post.label for post in posts.labelled)) < 2 and not (
        may_correct and posts.are_corrections
    ):
        raise InputError(
            f"All {counts.total()} labels in {path} are {next(iter(counts))}. "
            f"Training needs more than one class of {', '.join(SENTIMENTS)}."
        )
    return posts


def place_posts(source: str, labelled: Sequence[LabelledPost], region: Region, history: History) -> TrainingPosts:
    """A city that the file gives stands before the one that the post itself shows."""
    locator = Locator(region)
    entries = stages.locate([row.post for row in labelled], locator, region)
    names = [_settled(row.city, entry, region) for entry, row in zip(entries, labelled, strict=True)]
    given = _city_ids(source, Counter(filter(None, names)), locator, region)
    for entry, name in zip(entries, names, strict=True):
        if name:
            entry.city_id = given.get(name)
        elif entry.city_id not in region.cities:
            entry.city_id = None  # An incident, such as a fire, has neither neighbours nor flows.
    return TrainingPosts(source, labelled, entries, stages.join_mobility(entries, history))


def _settled(name: str | None, entry: Entry, region: Region) -> str | None:
    """Of the cities that share a name, such as the two Paradises, the one that serving would give this post."""
    namesakes = [city.id for city in cities_named(region, name)] if name else []
    return entry.city_id if entry.city_id in namesakes else name


def _city_ids(source: str, posts_in: Counter[str], locator: Locator, region: Region) -> dict[str, str]:
    """Labels from elsewhere, such as another state's disaster, still teach the global head."""
    ids, reasons = {}, []
    for name, _ in posts_in.most_common():
        # The locator knows nicknames such as LA, but would guess among the cities that share a name.
        nicknamed = None if name in region.cities or cities_named(region, name) else locator.city_named(name)
        try:
            ids[name] = nicknamed or find_city(region, name).id
        except InputError as error:
            reasons.append(str(error))
    if reasons:
        count = sum(posts for name, posts in posts_in.items() if name not in ids)
        more = f" And {len(reasons) - 3} more." if len(reasons) > 3 else ""
        log.warning("%s: %d labels are used without their city. %s%s", source, count, " ".join(reasons[:3]), more)
    return ids


def require_mobility(posts: Sequence[TrainingPosts]) -> None:
    """Flows that no post can use are a mistake, and would quietly give a text-only model."""
    if any(file.with_mobility for file in posts):
        return
    placed = [entry for file in posts for entry in file.entries if entry.city_id]
    days = [entry.local_date for entry in placed if entry.day]
    if not placed:
        cause = "No labelled post has a city. Add a city column."
    elif not days:
        cause = "No labelled post with a city has a date. Add a created_at column."
    else:
        cause = (
            f"The posts are dated {min(days)} to {max(days)}, and each needs flows of its own city "
            f"from one of the {STALE_AFTER_DAYS} days before its date."
        )
    raise InputError(f"The mobility flows match no labelled post's place and date. {cause}")
