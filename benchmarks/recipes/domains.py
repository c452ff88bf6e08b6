"""The labelled reviews that opinion encoders learn from: public sets, and the model-labelled `written_reviews/`."""

import json
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from sortal.aspects.definitions import Aspect, Example, read_aspects
from sortal.language.cleaning import clean
from sortal.language.passages import passages

WRITTEN = Path(__file__).with_name("written_reviews")
SIGNS = {"+": "positive", "-": "negative", "=": "neutral"}

# Never trained on, so that the weights of fitting are learnt on what is as new to an encoder as a user's reviews.
LEFT_OUT = {
    *("courses", "groceries"),
    *("scanners", "tyre-shops", "rugs", "ferries", "anime", "plumbers", "hair-dryers", "video-editing-software"),
    *("dishwashers", "castles-and-monuments", "electronics-shops", "shampoo", "car-washes", "shopping-centres"),
}


@dataclass(frozen=True)
class Wordings:
    """The ways to name and describe one aspect. The first of each is the usual one."""

    names: list[str]
    descriptions: list[str]
    targets: list[str] = field(default_factory=list)  # the things that opinions on it are most often about


@dataclass(frozen=True)
class Labelled:
    """Passages that were labelled together: one sentence, or a whole review."""

    passages: list[str]
    sentiment: dict[str, str]  # by aspect, for those that it has
    overall: str | None = None


@dataclass(frozen=True)
class Domain:
    """One kind of review."""

    name: str
    wordings: dict[str, Wordings]  # by aspect
    items: list[Labelled]
    reviews: list[Example]  # the same texts, whole

    @property
    def aspects(self) -> list[Aspect]:
        return [Aspect(name, wordings.descriptions[0]) for name, wordings in self.wordings.items()]


def joint_sentiment(sentiments: list[str]) -> str | None:
    """Sum up opinions: mixed if there are praise and a complaint, and otherwise whichever is not neutral."""
    firm = set(sentiments) - {"neutral"}
    if not firm:
        return "neutral" if sentiments else None
    return firm.pop() if len(firm) == 1 else "mixed"


def written_domains(folder: Path) -> list[Domain]:
    return [_written_domain(file) for file in sorted(folder.glob("*.txt"))]


def _written_domain(file: Path) -> Domain:
    """Read `@ name | description | other; names | other description`, and then `sentence | name+; name-`.

    A blank line ends a review. A file that has none among its sentences holds no whole reviews.
    """
    wordings, reviews = {}, [[]]
    for line in file.read_text(encoding="utf-8").splitlines():
        cells = [cell.strip() for cell in line.split("|")]
        if line.startswith("@ "):
            name, description, other_names, other_description = cells
            names = [name.removeprefix("@ "), *map(str.strip, other_names.split(";"))]
            wordings[names[0]] = Wordings(names, [description, other_description])
        elif line.strip():
            text, labels = cells
            sentiment = {label[:-1]: SIGNS[label[-1]] for label in map(str.strip, labels.split(";")) if label}
            assert sentiment.keys() <= wordings.keys(), f"{file}: {line}"
            agreed = set(sentiment.values())
            reviews[-1].append(Labelled([text], sentiment, agreed.pop() if len(agreed) == 1 else None))
        else:
            reviews.append([])
    reviews = [review for review in reviews if review]
    whole = list(map(_as_example, reviews)) if len(reviews) > 1 else []
    return Domain(file.stem, wordings, [item for review in reviews for item in review], whole)


def _as_example(review: list[Labelled]) -> Example:
    opinions = defaultdict(list)
    for item in review:
        for name, sentiment in item.sentiment.items():
            opinions[name].append(sentiment)
    text = clean("\n".join(item.passages[0] for item in review))
    return Example(text, tuple(opinions), sentiment={name: joint_sentiment(of) for name, of in opinions.items()})


def public_domain(folder: Path) -> Domain:
    """Read `aspects.yaml` and `reviews.jsonl`. Where rows have `opinions`, their words place each in its sentence."""
    aspects = {aspect.name: aspect for aspect in read_aspects(folder / "aspects.yaml") if not aspect.catch_all}
    rows = [json.loads(line) for line in (folder / "reviews.jsonl").read_bytes().splitlines()]
    aspect_of, targets, items, reviews = _aspects_of_categories(rows, set(aspects)), defaultdict(Counter), [], []
    for row in rows:
        text, sentiment = clean(row["text"]), row["sentiment"]
        of_aspects = {name: word for name, word in sentiment.items() if name in aspects}
        reviews.append(Example(text, tuple(of_aspects), sentiment=of_aspects))
        if opinions := row.get("opinions"):
            items += _labelled_sentences(passages(text), opinions, aspect_of)
            for opinion in opinions:
                targets[aspect_of[opinion["category"]]][(opinion["target"] or "null").lower()] += 1
        else:
            items.append(Labelled(passages(text), of_aspects, sentiment.get("general")))
    wordings = {}
    for name, aspect in aspects.items():
        placed, labelled = (sum(name in one.sentiment for one in part) for part in (items, reviews))
        assert 2 * placed >= labelled, f"{folder}: only {placed} sentences have {name!r}, which {labelled} reviews have"
        common = [target for target, count in targets[name].most_common(10) if count > 2 and target != "null"]
        wordings[name] = Wordings([name], [aspect.description], common)
    return Domain(folder.name, wordings, items, reviews)


def _aspects_of_categories(rows: list[dict], names: set[str]) -> dict[str, str | None]:
    """Find the aspect that each fine category was merged into: the rarest one that nearly all of its reviews have."""
    counts, labels_by_category = Counter(label for row in rows for label in row["labels"]), defaultdict(list)
    for row in rows:
        for category in {opinion["category"] for opinion in row.get("opinions", ())}:
            labels_by_category[category].append(row["labels"])

    def merged_into(reviews: list[list[str]]) -> str | None:
        usual = [name for name in sorted(names) if sum(name in labels for labels in reviews) >= 0.9 * len(reviews)]
        return min(usual, key=counts.get, default=None)

    return {category: merged_into(reviews) for category, reviews in labels_by_category.items()}


def _labelled_sentences(sentences: list[str], opinions: list[dict], aspect_of: dict[str, str | None]) -> list[Labelled]:
    """Label each sentence, leaving out those that may or may not hold an opinion, and half of those with no aspect."""
    found, doubtful = [defaultdict(list) for _ in sentences], set()
    for opinion in opinions:
        places = list(range(len(sentences)))
        for clue in (opinion["words"], opinion["target"]):
            places = [place for place in places if clue and clue.lower() in sentences[place].lower()] or places
        if len(places) == 1:
            found[places[0]][aspect_of[opinion["category"]]].append(opinion["sentiment"].replace("conflict", "mixed"))
        elif aspect_of[opinion["category"]]:
            doubtful.update(places)
    items = []
    for place, (sentence, by_aspect) in enumerate(zip(sentences, found)):
        sentiment = {name: joint_sentiment(words) for name, words in by_aspect.items() if name}
        if place not in doubtful and (sentiment or len(sentence) % 2):
            overall = joint_sentiment([word for words in by_aspect.values() for word in words])
            items.append(Labelled([sentence], sentiment, overall))
    return items
