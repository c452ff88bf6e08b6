"""Placing in process: suggestions, doubts, names that do not exist yet, trees, and stored placers."""

import random

import pandas
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import EXAMPLES, read_csv, wiki
from support.wiki import unfiled

from sortal import InputError, Placer
from sortal.placing.hierarchy import Hierarchy, Tree
from sortal.placing.metrics import placement_metrics
from sortal.taxonomy.paths import path_key, path_prefixes

CORPUS = wiki.entities(300)
PRODUCTS, NEW_PRODUCTS = EXAMPLES / "products.csv", EXAMPLES / "new-products.csv"


@pytest.fixture(scope="module")
def placer():
    return Placer.fit(CORPUS)


@pytest.fixture(scope="module")
def shop():
    return Placer.fit(PRODUCTS)


def names(verdicts):
    return [verdict.name for verdict in verdicts]


def test_new_items_get_their_categories_and_sure_ones_are_right(placer):
    new = wiki.entities(90, seed=1)
    offered = [list(map(vars, placement.suggestions)) for placement in placer.place(list(map(unfiled, new)))]
    found = placement_metrics([entity["categories"] for entity in new], offered, implied_by=lambda _: ())
    assert min(found["precision@1"], found["sure_precision"], found["recall"]) > 95
    assert found["items_with_a_sure_one"] > 80


@pytest.mark.parametrize(
    ("text", "right", "wrong"),
    [
        ("is a Swedish female blues singer.", "Swedish female singers", "Swedish male singers"),
        ("was a Confederate general in the American Civil War.", "Confederate Army officers", "Union Army officers"),
        ("is a 1940 comedy film.", "1940s comedy films", "2010s comedy films"),
    ],
)
def test_one_word_speaks_against_a_category(placer, text, right, wrong):
    item = {"title": "Ash Lee", "text": f"Ash Lee {text}"}
    assert placer.chances([item], right)[0] > 0.5 > 0.1 > placer.chances([item], wrong)[0]
    [placement] = placer.place([{**item, "categories": [wrong]}])
    assert names(placement.doubtful) == [wrong]
    assert right in names(placement.suggestions)


def test_a_name_that_does_not_exist_is_judged_by_its_words_and_then_by_its_members(placer):
    draw = random.Random(5)
    woman, man, soldier = map(unfiled, (wiki.singer(draw, "female"), wiki.singer(draw, "male"), wiki.officer(draw)))
    of_woman, of_man, of_soldier = placer.chances([woman, man, soldier], "Female singers")
    assert of_woman > 0.3 > 0.1 > max(of_man, of_soldier)
    filed = {**woman, "categories": ["Blues musicians", "Folk musicians", "Opera musicians"]}
    assert placer.chances([filed], "Female singers")[0] > 0.3  # that it lacks a new category says nothing
    others, officers = [soldier, woman], [entity["title"] for entity in CORPUS[1::3]]
    assert max(placer.chances(others, "Veterans")) < 0.1
    of_soldier, of_woman = placer.chances(others, "Veterans", officers)
    assert of_soldier > 0.5 > 0.1 > of_woman
    with pytest.raises(InputError, match="'Nobody' is not in the corpus"):
        placer.chances(others, "Veterans", ["Nobody"])


def test_strays_are_found_without_their_own_vote_and_lacking_categories_offered():
    corpus = [{**entity} for entity in CORPUS]
    corpus[0]["categories"] = [*corpus[0]["categories"], "Union Army officers"]
    corpus[1]["categories"] = ["1970s horror films"]
    corpus[3]["categories"], lacked = corpus[3]["categories"][:1], corpus[3]["categories"][1]
    placements = Placer.fit(corpus).place(corpus)
    doubted = {row: names(placement.doubtful) for row, placement in enumerate(placements) if placement.doubtful}
    assert doubted == {0: ["Union Army officers"], 1: ["1970s horror films"]}
    assert names(placements[3].suggestions) == [lacked]
    assert sum(bool(placement.suggestions) for placement in placements) < 10
    evidence = placements[0].doubtful[0].evidence
    assert evidence["missing_words"] == ["union", "army", "officers"]
    assert len(evidence["members"]) == 3
    assert corpus[0]["title"] not in evidence["members"]


def test_the_evidence_is_the_items_own_words_and_real_members(placer):
    new = wiki.entities(30, seed=2)
    for item, placement in zip(new, placer.place(list(map(unfiled, new)))):
        best = placement.suggestions[0]
        assert best.evidence["words"]
        assert all(word in item["text"].lower() for word in best.evidence["words"])
        members = {entity["title"] for entity in CORPUS if best.name in entity["categories"]}
        assert set(best.evidence["members"]) <= members
        assert best.evidence["members"]


def test_what_fits_nothing_gets_nothing(placer, shop):
    strangers = [unfiled(wiki.river(random.Random(0))), {"title": "Soup", "text": "Boil the leeks."}, {"title": "?"}]
    assert [placement.suggestions for model in (placer, shop) for placement in model.place(strangers)] == [[]] * 6
    assert placer.place([]) == []


def test_a_result_depends_on_neither_the_batch_nor_the_corpus_order(placer):
    new = list(map(unfiled, wiki.entities(9, seed=3)))
    together = placer.place(pandas.DataFrame(new))
    for others in ([placer.place([item])[0] for item in new], Placer.fit(CORPUS[::-1]).place(new)):
        for one, other in zip(together, others):
            assert names(one.suggestions) == names(other.suggestions)
            assert one.suggestions[0].score == pytest.approx(other.suggestions[0].score, abs=1e-3)


def test_a_shop_gets_the_most_specific_paths_and_keeps_its_ids(shop):
    found = {placement.id: names(placement.suggestions)[:1] for placement in shop.place(NEW_PRODUCTS)}
    assert found == {
        "P2001": ["Home > Kitchen > Mugs"],
        "P2002": ["Home > Kitchen > Frying pans"],
        "P2003": ["Clothing > Women > Raincoats"],
        "P2004": ["Garden > Tools"],
        "P2005": ["Garden > Plant pots"],
        "P2006": [],
    }
    mug = read_csv(NEW_PRODUCTS)[0]
    filed, too_high = shop.place([{**mug, "categories": path} for path in ("Home>Kitchen>Mugs", "Home")])
    assert not {"Home", "Home > Kitchen", "Home > Kitchen > Mugs"} & set(names(filed.suggestions))
    assert names(too_high.suggestions)[0] == "Home > Kitchen > Mugs"


def test_a_table_of_parents_is_a_tree_and_an_empty_category_is_found_by_its_name(tmp_path):
    leaves = {name for entity in CORPUS for name in entity["categories"] if name.endswith("films")}
    rows = [*(f"{name},Films" for name in leaves), "Films,Works", "Rivers of Spain,Places", "Works,"]
    (tmp_path / "parents.csv").write_text("\n".join(["category,parent", *rows]))
    draw = random.Random(0)
    film, river = wiki.film(draw), wiki.river(draw)
    new, filed, in_spain = Placer.fit(CORPUS, tmp_path / "parents.csv").place([unfiled(film), film, unfiled(river)])
    assert names(new.suggestions)[0] == film["categories"][0]
    assert not {"Films", "Works"} & {*names(new.suggestions), *names(filed.suggestions)}
    assert names(in_spain.suggestions)[0] == "Rivers of Spain"


@pytest.mark.parametrize(
    ("kinds", "title"),
    [
        ({"緑茶": "煎茶", "珈琲": "珈琲豆", "食器": "茶碗", "文具": "鉛筆"}, "特選煎茶百グラム"),
        ({"Чай": "чай", "Кофе": "кофе", "Посуда": "чашка", "Книги": "роман"}, "ЧАЙ зелёный"),
        ({"किताबें": "किताब", "कपड़े": "कमीज़", "फल": "केला", "बर्तन": "कटोरा"}, "नई किताब"),
    ],
)
def test_titles_alone_in_any_script(kinds, title):
    corpus = [{"title": f"{word} {size}", "categories": [name]} for name, word in kinds.items() for size in range(13)]
    assert names(Placer.fit(corpus).place([{"title": title}])[0].suggestions)[0] == next(iter(kinds))


def test_duplicates_by_name_by_members_and_by_likeness(placer):
    assert placer.duplicates() == []
    corpus = [*({**entity} for entity in CORPUS), *(wiki.river(random.Random(seed)) for seed in range(24))]
    for entity in corpus[-12:]:
        entity["categories"] = ["Iberian watercourses"]
    for entity in corpus:
        entity["categories"] = entity["categories"] + ["Bluesmen"] * ("Blues musicians" in entity["categories"])
    corpus[1]["categories"] = ["Officers of the Union Army"]
    assert {(frozenset([pair.name, pair.duplicates]), pair.reason) for pair in Placer.fit(corpus).duplicates()} == {
        (frozenset(["Officers of the Union Army", "Union Army officers"]), "the names say the same"),
        (frozenset(["Bluesmen", "Blues musicians"]), "the members are nearly the same"),
        (frozenset(["Iberian watercourses", "Rivers of Spain"]), "nothing tells the members apart"),
    }


def test_a_saved_placer_gives_the_same_and_damage_is_named(placer, shop, tmp_path):
    placer.save(tmp_path)
    shop.save(tmp_path)
    assert Placer.load(tmp_path).place(PRODUCTS) == shop.place(PRODUCTS)
    [arrays] = tmp_path.glob("*.safetensors")
    arrays.write_bytes(arrays.read_bytes()[:-1] + b"?")
    with pytest.raises(InputError, match="missing or damaged"):
        Placer.load(tmp_path)


@pytest.mark.parametrize(
    ("corpus", "message"),
    [([], "nothing to learn"), ([{"title": "A"}], "nothing to learn"), ([{"text": "B"}], "item 0: it has no title")],
)
def test_a_corpus_that_teaches_nothing_is_refused(corpus, message):
    with pytest.raises(InputError, match=message):
        Placer.fit(corpus)


ODD_TEXT = st.text("ab >?😀中\n", max_size=8)


@given(st.lists(st.tuples(ODD_TEXT, ODD_TEXT, st.lists(ODD_TEXT, max_size=2)), max_size=4))
def test_any_small_corpus_can_be_placed_in(rows):
    corpus = [{"title": f"?{title}", "text": text, "categories": own} for title, text, own in rows]
    corpus.append({"title": "!", "categories": ["?"]})
    placer = Placer.fit(corpus)
    verdicts = [one for placement in placer.place(corpus) for one in (*placement.suggestions, *placement.doubtful)]
    assert all(0 <= score <= 1 for score in (*(one.score for one in verdicts), *placer.chances(corpus, "a")))
    assert all(pair.name != pair.duplicates for pair in placer.duplicates())


@given(st.lists(st.tuples(*[st.sampled_from("ABCDEF")] * 2), max_size=8), st.lists(st.floats(0.01, 1), min_size=6))
def test_no_chosen_category_lies_under_another_even_in_cycles(links, chances):
    parents = {name: [parent for child, parent in links if child == name] for name in "ABCDEF"}
    hierarchy = Hierarchy.of([], Tree(parents))
    chosen = hierarchy.most_specific(dict(sorted(zip(range(6), chances), key=lambda pair: -pair[1])))
    assert chosen
    assert all(hierarchy.ancestors(number).isdisjoint(chosen) for number in chosen)


def test_paths_and_redirects_name_one_category():
    assert path_prefixes("Home >> Kitchen>Mugs") == ["Home", "Home >> Kitchen", "Home >> Kitchen>Mugs"]
    assert path_key("home › kitchen") == path_key("Home>Kitchen") != path_key("Garden > Kitchen")
    assert path_prefixes("Лауреаты премии «Ника» по годам") == ["Лауреаты премии «Ника» по годам"]
    hierarchy = Hierarchy.of(["Cars", "Autos"], Tree({"Vans": ["Autos"]}, redirects={"Autos": "Cars"}))
    assert hierarchy.names == ["Cars", "Vans"]
    assert hierarchy.numbers_of(["autos"]) == [0]
    assert sorted(hierarchy.held_names(["Vans"])) == ["Cars", "Vans"]
