"""What the opinion encoders are trained on."""

from support import write_jsonl

from benchmarks.recipes.domains import LEFT_OUT, WRITTEN, public_domain, written_domains


def test_every_written_file_reads_and_those_left_out_hold_whole_reviews():
    folders = {file.parent for file in WRITTEN.rglob("*.txt")}
    domains = {domain.name: domain for folder in folders for domain in written_domains(folder)}
    assert len(domains) == len(list(WRITTEN.rglob("*.txt")))
    assert LEFT_OUT - domains.keys() == {"courses", "groceries"}
    assert all(domains[name].reviews for name in LEFT_OUT & domains.keys())


def test_opinions_label_their_sentences_though_a_few_reviews_lack_the_label(tmp_path):
    (tmp_path / "aspects.yaml").write_text("aspects:\n  - name: room\n  - name: location\n")
    opinions = [
        {"target": "room", "category": "rooms general", "sentiment": "negative", "words": "tiny"},
        {"target": None, "category": "location general", "sentiment": "positive", "words": "near the sea"},
    ]
    both = {"text": "A tiny room. It is near the sea.", "opinions": opinions}
    both |= {"labels": ["room", "location"], "sentiment": {"room": "negative", "location": "positive"}}
    room = {"text": "A tiny room.", "opinions": opinions[:1], "labels": ["room"], "sentiment": {"room": "negative"}}
    write_jsonl(tmp_path / "reviews.jsonl", [both] * 20 + [room] * 10 + [both | {"labels": [], "sentiment": {}}])
    first, second = public_domain(tmp_path).items[:2]
    assert (first.passages, first.sentiment) == (["A tiny room."], {"room": "negative"})
    assert (second.passages, second.sentiment) == (["It is near the sea."], {"location": "positive"})
