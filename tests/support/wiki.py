"""A made-up wiki of singers, officers and films, whose categories differ in one telling word."""

import random

_SYLLABLES = "ka lo mi ra ten vor sil ban du el fi go".split()
_COUNTRIES = ["American", "Swedish", "Brazilian"]


def _name(draw):
    return " ".join("".join(draw.choices(_SYLLABLES, k=3)).title() for _ in range(2))


def singer(draw, sex=None):
    title, country, sex = _name(draw), draw.choice(_COUNTRIES), sex or draw.choice(["male", "female"])
    style, pronoun = draw.choice(["blues", "folk", "opera"]), "He" if sex == "male" else "She"
    text = f"{title} is a {country} {sex} {style} singer. {pronoun} has recorded {draw.randint(2, 9)} albums."
    return {"title": title, "text": text, "categories": [f"{country} {sex} singers", f"{style.title()} musicians"]}


def officer(draw, side=None):
    title, side = _name(draw), side or draw.choice(["Union", "Confederate"])
    rank, battle = draw.choice(["general", "colonel", "major"]), draw.choice(["Shiloh", "Antietam", "Gettysburg"])
    text = f"{title} was a {side} {rank} in the American Civil War, who led troops of the army at {battle}."
    return {"title": title, "text": text, "categories": [f"{side} Army officers"]}


def film(draw, year=None):
    title, genre = f"The {_name(draw)}", draw.choice(["comedy", "horror"])
    year = year or draw.choice([1940, 1970, 2010]) + draw.randrange(10)
    text = f"{title} is a {year} {genre} film directed by {_name(draw)}."
    return {"title": title, "text": text, "categories": [f"{year // 10}0s {genre} films"]}


def river(draw):
    title = f"{_name(draw)} River"
    text = f"The {title} is a river in Spain that flows for {draw.randint(20, 90)} kilometres to the sea."
    return {"title": title, "text": text, "categories": ["Rivers of Spain"]}


def entities(count, seed=0):
    draw = random.Random(seed)
    return [(singer, officer, film)[number % 3](draw) for number in range(count)]


def unfiled(entity):
    return {"title": entity["title"], "text": entity["text"]}
