"""From named groups to proposals."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import review_runs
from support.review_runs import PLAYERS

from sortal.discovery.proposals import name_of, propose
from sortal.taxonomy.decisions import Decision
from sortal.taxonomy.existing import ExistingCategories
from sortal.taxonomy.likeness import NamedTitles
from sortal.taxonomy.names import name_key

PARENTS = {"Ships": ["Boats"], "Boats": ["Ships"], "Tall ships": ["Ships"]}
KNOWN = ExistingCategories({**{name_key(name): name for name in PARENTS}, "Vessels": "Ships"}, PARENTS)
_NAMES = st.sampled_from(["Ships", "vessels", "Owls", "Owl", "Red kites", "Kites, red", "Grey owls"])


def named(name, members, score=0.5, categories=(), words=None):
    own = [list(categories) if title.isupper() else [] for title in members]
    group = {"set": f"{name} {members}", "parent": None, "titles": list(members), "categories": own}
    group["words"] = words or [[] for _ in members]
    return group, [{"name": name, "score": score}]


def test_what_exists_is_never_new_and_a_subcategory_is_membership():
    [one], _ = propose([named("vessels", "ABcd", categories=["Tall ships"])], KNOWN, [], [])
    assert (one["action"], name_of(one), one["titles"]) == ("add", "Ships", ["c", "d"])
    assert propose([named("Boats", "ABCD", categories=["Tall ships"])], KNOWN, [], [])[0] == []


def test_a_rewording_of_a_category_keeps_its_name_and_is_flagged():
    [one], _ = propose([named("Ship, tall", "abc")], KNOWN, [], [])
    assert (one["action"], name_of(one), one["similar_to"]) == ("create", "Ship, tall", "Tall ships")


def test_members_that_do_not_bear_the_name_out_are_left_out():
    words = [["village", "kent"]] * 3 + [["village", "essex"]] * 3
    groups = [named("Villages in Kent", "abcdef", words=words), named("Villages in Kent", "xyz", 0.4, words=words[3:])]
    [one], _ = propose(groups, KNOWN, [], [])
    assert (one["titles"], one["suggestions"][0]["evidence"]) == (list("abc"), ["Villages: 3 of 3", "Kent: 3 of 3"])


def test_near_duplicates_merge_and_only_unseen_proposals_are_new():
    groups = [named("Red kites", "abcd", 0.9), named("Red kites", "cdef", 0.8), named("Kites, red", "abcx")]
    first, dropped = propose(groups, KNOWN, [], [])
    assert [(one["titles"], one["new"]) for one in first] == [(list("abcdef"), True)]
    assert len(dropped) == 2
    earlier = [NamedTitles(name_of(one), one["titles"]) for one in first]
    second, _ = propose([named("Red kite", "abcdg"), named("Owls", "mno")], KNOWN, [], earlier)
    assert [(name_of(one), one["new"]) for one in second] == [("Red kite", False), ("Owls", True)]


def test_a_rewording_with_other_members_is_proposed_too_and_flagged():
    proposals, _ = propose([named("Red kites", "abcd", 0.9), named("Kites, red", "xyz")], KNOWN, [], [])
    assert [(name_of(one), one["similar_to"]) for one in proposals] == [
        ("Red kites", None),
        ("Kites, red", "Red kites"),
    ]


@pytest.mark.parametrize(
    ("name", "members", "returns"),
    [
        ("welsh_kites", "wxyz", False),
        ("Welsh kite", "wxyz", True),
        ("Kites in Wales", "abcx", False),
        ("Kites in Wales", "axyz", True),
        ("Red kites in Wales", "abcde", False),
        ("Birds", "abcd", False),
        ("Owls", "abxy", True),
    ],
)
def test_a_declined_proposal_stays_away_under_its_name_or_with_its_members(name, members, returns):
    declined = [("Kites of Wales", "abcd"), ("Welsh kites", ())]
    assert bool(propose([named(name, members)], KNOWN, declined, [])[0]) == returns


@given(st.lists(st.tuples(_NAMES, st.sets(st.sampled_from("abcDEF"), min_size=1), st.floats(0.01, 1))))
def test_each_group_is_proposed_or_dropped_and_no_name_comes_twice(rows):
    groups = [named(name, sorted(members), score, ["Boats"]) for name, members, score in rows]
    proposals, dropped = propose(groups, KNOWN, [], [])
    assert len(proposals) + len(dropped) == len(groups)
    assert len({name_key(name_of(one)) for one in proposals}) == len(proposals)
    assert all((one["action"] == "add") == (name_of(one) == "Ships") for one in proposals)


@pytest.mark.parametrize(
    ("declined", "names"),
    [
        (NamedTitles("Racket players", PLAYERS[:60]), ["Tennis players", "Athletes"]),  # as 0.1.0 saved it
        (NamedTitles("Racket players"), ["Tennis players", "Athletes"]),
        (NamedTitles("Tennis players", PLAYERS[:60]), None),
        (Decision("Tennis players", PLAYERS, scope="name"), ["Racket players", "Athletes"]),
        (Decision("Racket players", PLAYERS, scope="proposal"), None),
        (Decision("Tennis players", PLAYERS, action="remove"), ["Tennis players", "Racket players", "Athletes"]),
    ],
)
def test_declining_one_name_declines_only_that(declined, names):
    found = {row["parent"]: [one["name"] for one in row["suggestions"]] for row in review_runs.proposals([declined])}
    assert found.get("Sportspeople") == names


def test_an_applied_proposal_does_not_return_under_its_next_name():
    settled = [NamedTitles("Tall ships", list("ABCDE"))]
    applied, waiting = (named("Sailing things", "ABCDE", categories=own) for own in (["Tall ships"], []))
    for earlier, accepted in ((settled, []), ([], settled)):
        proposals, [filtered] = propose([applied], KNOWN, [], earlier, accepted)
        assert (proposals, filtered.reason) == ([], "applied: Tall ships")
        assert propose([waiting], KNOWN, [], earlier, accepted)[0]
    assert propose([named("Sailing things", "ABC", categories=["Tall ships"])], KNOWN, [], settled)[0]
