"""Each layout, on made-up files that a reader can check by hand."""

import json

import pandas as pd
import pytest

from perspectivist.catalog.loading import load_dataset
from perspectivist.catalog.registry import find_datasets
from perspectivist.data.cleaning import clean
from tests.catalog.samples import put, rows, zipped

MHS = {
    **{f"mhs-{name}": name for name in ("sentiment", "respect", "insult", "status")},
    **{"mhs-humiliation": "humiliate", "mhs-dehumanization": "dehumanize"},
    **{"mhs-violence": "violence", "mhs-genocide": "genocide"},
    **{"mhs-attack-defense": "attack_defend", "mhs-hate-speech": "hatespeech"},
}


@pytest.mark.parametrize("task", ["aggression", "attack", "toxicity"])
def test_wiki_detox(task, root):
    slug = f"wiki-{task}"
    put(
        root,
        slug,
        f"rev_id\tworker_id\t{task}\t{task}_score\n5\t9\t1.0\t-2\n6\t9\t0\t1\n7\t9\t0\t1",
    )
    comments = "rev_id\tcomment\tyear\n5.0\tOneNEWLINE_TOKENTwo\t2004\n6.0\tATAB_TOKENB\t2005\n"
    put(root, slug, comments, f"{task}_annotated_comments.tsv")
    assert rows(slug, root) == [("A\tB", "9", 0), ("One\nTwo", "9", 1)]
    assert load_dataset(slug, root).origin.dropped == {"missing text": 1}


def test_schem_takes_its_splits_and_the_rater_rather_than_the_author(root):
    table = (
        "split\trot\trot-agree\trot-worker-id\tbreakdown-worker-id\n"
        "analysis\tBe kind.\t4\t1\t20\nanalysis\tBe late.\t\t1\t20\ntrain\tBe calm.\t3\t1\t21\n"
        'dev-extra\t"Say ""please""."\t2\t1\t22\ntest-extra\tShout.\t0\t1\t23\n'
    )
    put(root, "schem", table, "social-chem-101/social-chem-101.v1.0.tsv")
    assert rows("schem", root) == [("Be kind.", "20", 4)]
    assert rows("schem5labels", root) == [('Say "please".', "22", 2), ("Shout.", "23", 0)]
    dropped = load_dataset("schem", root).origin.dropped
    assert dropped == {"in another split": 3, "missing rating": 1}


def test_ghc(root):
    put(root, "ghc", "ID\tAnnotator\tText\tHate\tHD\n1\t4\tA post\t1\t0\n1\t5\tA post\t0\t1\n")
    assert rows("ghc", root) == [("A post", "4", 1), ("A post", "5", 0)]


def test_commitmentbank(root):
    table = (
        "uID,WorkerID,Answer,Context,Target,Prompt\nB-1,Z,-3,,T,P\nB-2,Y,3,C,T,P\nB-2,Z,NA,C,T,P"
    )
    put(root, "commitmentbank", table)
    expected = [("\nT\nP", "worker-0002", 0), ("C\nT\nP", "worker-0001", 6)]
    assert rows("commitmentbank", root) == expected


@pytest.mark.parametrize(("slug", "column"), MHS.items())
def test_mhs(slug, column, root):
    labels = dict.fromkeys(MHS.values(), 0.0) | {column: [2.0, None, float("nan")]}
    table = pd.DataFrame({"text": ["A", "B", "C"], "annotator_id": [7, 8, 9], **labels})
    table.to_parquet(put(root, slug, ""))
    assert rows(slug, root) == [("A", "7", 2)]


def test_sampled_questions_share_their_sample_despite_a_gap(root):
    table = pd.DataFrame(
        {"text": "A", "annotator_id": range(600)} | dict.fromkeys(MHS.values(), 1.0)
    )
    table.loc[0, "insult"] = None
    table.to_parquet(put(root, "mhs-insult", ""))
    insult, status = (clean(load_dataset(slug, root), 0) for slug in ("mhs-insult", "mhs-status"))
    assert insult.annotators.count == 500
    assert insult.annotators.names.equals(status.annotators.names)
    assert status.origin.dropped["missing rating of another question"] == 1


def test_awa_racism_is_the_rating_and_not_the_attitude(root):
    table = "annId,tweet,toyou,toany,intent,racist,racism\nX,A tweet,1.0,2.0,3.0,5.0,4.0\n"
    put(root, "awa-racism", table, "annWithAttitudes/largeScale.csv")
    found = {dataset.slug: rows(dataset.slug, root)[0][2] for dataset in find_datasets("awa")}
    assert list(found.items()) == [
        *[("awa-offensive-to-you", 1), ("awa-offensive-to-anyone", 2)],
        *[("awa-intent", 3), ("awa-racism", 5)],
    ]


def test_awa_keeps_what_is_known_of_its_annotators(root):
    traits = [f"annotator{name}" for name in ("Gender", "Race", "Age", "Politics")]
    table = f"annId,tweet,toyou,toany,intent,racist,{','.join(traits)}\nX,A,1,2,3,5,w,x,30,-1\n"
    put(root, "awa-racism", table)
    assert sorted(load_dataset("awa-racism", root).attributes) == sorted(traits)


def test_sbic_is_whole_with_three_files_and_keeps_long_ids_apart(root):
    for part, worker, label in [("trn", 1, "0.0"), ("dev", 2, "0.5"), ("tst", 3, "1.0")]:
        table = f"post,WorkerId,offensiveYN\nA post,-900000000000000000{worker},{label}\n"
        put(root, "sbic", table, f"SBIC.v2.{part}.csv")
    assert rows("sbic", root) == [("A post", f"worker-000{n + 1}", n) for n in range(3)]
    assert load_dataset("sbic", root).origin.partial is None


def test_sentiment_reads_latin_1_and_utf_8(root):
    header = "respondent_id,unit_text,annotation\n"
    put(root, "sentiment", f"{header}R,Café,Very negative\n".encode("latin-1"))
    put(root, "sentiment", f"{header}S,Café,Somewhat positive\n", "test_annotations.csv")
    assert rows("sentiment", root) == [("Café", "worker-0001", 0), ("Café", "worker-0002", 3)]


def test_politeness_pairs_each_score_with_its_worker(root):
    header = ",".join(f"{stem}{n}" for stem in ("Score", "TurkId") for n in range(1, 6))
    put(root, "politeness", f"Request,{header}\nPlease?,1,2,3,25,9,D,C,B,A,\n")
    found = [(annotator, rating) for _, annotator, rating in rows("politeness", root)]
    assert found == [(f"worker-000{n}", r) for n, r in [(1, 24), (2, 2), (3, 1), (4, 0)]]


def test_dynasent(root):
    votes = {"positive": ["w1"], "negative": ["w2"], "neutral": ["w3"], "mixed": ["w4"]}
    put(root, "dynasent", json.dumps({"sentence": "So\u2028so", "label_distribution": votes}))
    assert rows("dynasent", root) == [
        ("So\u2028so", f"w{n}", r) for n, r in [(1, 2), (2, 0), (3, 1)]
    ]


def test_affective_text(root):
    xml = '<corpus><instance id="1">Cats &amp; dogs</instance></corpus>'
    put(root, "affective-joy", xml, "affectivetext_test.xml")
    put(root, "affective-joy", "1 10 20 30 40 50 60 -70\r\n\r\n")
    found = [rows(dataset.slug, root) for dataset in find_datasets("affective-text")]
    assert found == [[("Cats & dogs", "F1", rating)] for rating in (10, 20, 30, 40, 50, 60, 30)]


def test_personal_bias_translates_its_headings(root):
    polish = "OCZEKIWANIE,POBUDZENIE EMOCJONALNE,RADOŚĆ,SMUTEK,STRACH,WSTRĘT,ZASKOCZENIE,ZAUFANIE"
    english = ["anticipation", "arousal", "joy", "sadness", "fear", "disgust", "surprise", "trust"]
    lines = [f"1,{n}," + ",".join("01"[n == column] for column in range(10)) for n in range(10)]
    ratings = "\n".join([f"text_id,annotator_id,{polish},ZNAK EMOCJI,ZŁOŚĆ", *lines])
    texts = "text_id,text,text_english\n1,Kot,Cat\n"
    members = {"cawi2_selected_annotations.csv": ratings, "cawi2_selected_texts.csv": texts}
    put(root, "personal-bias-joy", zipped(members))
    for n, name in enumerate([*english, "valence", "anger"]):
        expected = [("Cat", str(who), 3 + (who == n)) for who in range(10)]
        assert rows(f"personal-bias-{name}", root) == expected


def test_two_fields_are_joined_in_a_fixed_order(root):
    item = {"text": {"Question2": "B?", "Question1": "A?"}, "annotations": {"Ann1": "-5"}}
    put(root, "paraphrase", json.dumps({"1": item}))
    assert rows("paraphrase", root) == [("A?\nB?", "Ann1", 0)]
