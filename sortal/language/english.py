"""What is particular to English: word lists, stems, and the patterns of definitions."""

import functools
import re

# Words that say little of a text's subject. The packaged generator's digest was learnt with exactly these.
FUNCTION_WORDS = frozenset(
    [
        "a",
        "about",
        "after",
        "also",
        "an",
        "and",
        "are",
        "as",
        "at",
        "be",
        "became",
        "been",
        "before",
        "being",
        "between",
        "both",
        "but",
        "by",
        "can",
        "currently",
        "did",
        "during",
        "each",
        "for",
        "from",
        "had",
        "has",
        "have",
        "he",
        "her",
        "him",
        "his",
        "however",
        "in",
        "including",
        "into",
        "is",
        "it",
        "its",
        "known",
        "later",
        "many",
        "may",
        "more",
        "most",
        "not",
        "now",
        "of",
        "often",
        "on",
        "one",
        "only",
        "or",
        "other",
        "over",
        "s",
        "several",
        "she",
        "since",
        "some",
        "such",
        "than",
        "that",
        "the",
        "their",
        "them",
        "then",
        "there",
        "these",
        "they",
        "this",
        "those",
        "three",
        "through",
        "to",
        "two",
        "under",
        "until",
        "up",
        "used",
        "was",
        "well",
        "were",
        "when",
        "where",
        "which",
        "while",
        "who",
        "whose",
        "will",
        "with",
        "born",
        "died",
        "first",
        "best",
        "january",
        "february",
        "march",
        "april",
        "june",
        "july",
        "august",
        "september",
        "october",
        "november",
        "december",
    ]
)
JOINING_WORDS = frozenset(
    ["a", "an", "and", "at", "by", "for", "from", "in", "of", "on", "s", "the"]
)  # within a category's name
ABBREVIATIONS = frozenset(
    [
        "mr",
        "mrs",
        "ms",
        "dr",
        "prof",
        "st",
        "mt",
        "jr",
        "sr",
        "vs",
        "e.g",
        "i.e",
        "u.s",
        "u.k",
        "f.c",
        "inc",
        "ltd",
        "co",
        "c",
        "ca",
        "approx",
        "vol",
        "lt",
        "col",
        "gen",
        "a.m",
        "p.m",
    ]
)
BEFORE_NUMBERS = frozenset("no nr rs ch pg pp ver min max apt fig rev ref".split())  # abbreviations, as in "No.5"
SHORT_OPENING_WORDS = frozenset("a i an he if it my no ok so we".split())  # that open sentences
DANGLING_WORDS = frozenset(  # that a sentence seldom ends with
    """a an the my our your their its i we they he she is are was were and or but of to for with from at very really
    just quite absolutely""".split()
)
CONTINUING_WORDS = frozenset(  # that a sentence seldom opens with
    "is are was were has have had and or but of to for with from at in on by as than that which because".split()
)
EVERYDAY_NOUNS = """
    anyone someone everyone anything something everything nothing thing item product unit person people one bit lot
    kind sort type way part reason fact point case minute hour day week month year time today review reviewer rating
    star opinion experience purchase buy order use work need love hate problem issue complaint drawback mistake
    apology choice pro con plus couple end rest stuff guy friend family wife husband son daughter kid morning afternoon
    evening night moment occasion visit trip number amount level side top bottom front back middle area place idea
    difference matter question answer result expectation exception option chance life world downside thanks other
    half none price job deal touch fan user customer"""  # that reviews of anything use
DEMONSTRATIVES = {"this": "NN", "these": "NNS"}  # each with the tag of the nouns that it agrees with
DETERMINERS = frozenset([*DEMONSTRATIVES, *"the a an my our your their its no".split()])
LINKING_VERBS = frozenset(
    """is are was were isn't aren't wasn't weren't seems seem seemed feels feel felt looks look looked works work worked
    doesn't""".split()
)
FIRST_PERSON = re.compile(r"\b(?:I|[Mm]y|me|[Ww]e|[Oo]ur)\b(?![.)])")  # but not the numeral of "Charles I."
OPINION_FRAMES = ("The {} is great.", "The {} was bad.", "I like the {}.", "My only problem is the {}.")

TELLTALE_WORD = re.compile(r"\b(?:the|and|with|this|that|it|were|very|but|not|you|they|our)\b", re.IGNORECASE)
_IS_A = r"\b(?:is|was|are|were) (?:an?|the|one of the) "
DEFINITION = re.compile(_IS_A + r"((?:[A-Z]\.|[^.;:(]){3,})")  # "is a *French river in the Alps*."
DEFINING_NOUN = re.compile(  # "is a French *river* in the Alps."
    _IS_A + r"[^.;:(,]{0,70}?(\w+)(?= (?:in|of|on|by|from|for|who|that|which|and|at|with|\w+ed)\b| ?[.;:(,])"
)

_WORD = re.compile(r"\w+")
_PLURAL_ENDING = re.compile(r"(ies|s|y)$")


def without_number(word: str) -> str:
    """Cut a word to what its singular and plural share: "city" and "cities" both give "cit". "1950s" stays."""
    return word if word[:1].isdigit() else _PLURAL_ENDING.sub("", word)


@functools.lru_cache(maxsize=200_000)
def stem(word: str) -> str:
    """Cut a word to six letters. It is crude on purpose: "Australia" meets "Australian"."""
    word = word.lower()
    return word if word[0].isdigit() else without_number(word)[:6] or word


def content_words(text: str) -> list[str]:
    return [word for word in _WORD.findall(text) if word.lower() not in FUNCTION_WORDS]


def stems_of_text(text: str) -> frozenset[str]:
    return frozenset(map(stem, set(_WORD.findall(text.lower())) - FUNCTION_WORDS))


stems_of_name = functools.lru_cache(maxsize=100_000)(stems_of_text)  # names repeat, and texts do not


@functools.lru_cache(maxsize=100_000)
def part_of_speech(word: str) -> str:
    """Give a lone word's Penn Treebank tag, by the Brill lexicon."""
    from textblob.en import tag

    return tag(word, tokenize=False)[0][1]


@functools.lru_cache(maxsize=100_000)
def is_evaluative(word: str) -> bool:
    """Tell whether a lone word praises, blames or judges, as "great" and "rude" do, by the Pattern lexicon."""
    from textblob.en import subjectivity

    return subjectivity(word) >= 0.5
