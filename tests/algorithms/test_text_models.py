from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers
from torch.nn import functional

import perspectivist
from benchmarks.gpu_check.text import config_of
from benchmarks.plain_multitask import Multitask
from perspectivist.algorithms.protocol import Context, Size
from perspectivist.algorithms.registry import choose
from perspectivist.algorithms.text import hub
from perspectivist.algorithms.text.encoder import Encoder
from perspectivist.algorithms.text.fit import Fit
from perspectivist.algorithms.text.network import CategoricalHead, Cells, MultitaskHead, OrdinalHead
from perspectivist.algorithms.text.recipes import BY_SLUG
from perspectivist.algorithms.text.training import Training
from perspectivist.data.categories import Categories
from perspectivist.data.splits import Splitter
from perspectivist.evaluation.trial import evaluate
from tests.algorithms.conftest import save_tiny
from tests.panels import fitted, panel_file, ratings_of, small_panel

TRAIN = small_panel(texts=24)
UNORDERED = Size(24, 30, len(TRAIN), levels=4, ordered=False)


def built(name, **options):
    return choose([name], {name: options})[0].build()


@pytest.mark.parametrize(
    ("name", "in_table_2"),
    [("albert", 15_893_859), ("bert", 113_692_515), ("distilbert", 70_573_155), ("gpt2", 128_650_083), ("roberta", 128_855_907)],
)  # fmt: skip
def test_multitasks_parameter_counts(name, in_table_2):
    pretrained = BY_SLUG[f"multitask-{name}"].pretrained
    with torch.device("meta"):
        encoder = transformers.AutoModel.from_config(config_of(pretrained))
        head = MultitaskHead(219, 768, 25)
    assert encoder.num_parameters() == pretrained.parameters
    assert encoder.num_parameters() + sum(each.numel() for each in head.parameters()) == in_table_2


@pytest.mark.parametrize(
    ("head", "count"), [(OrdinalHead, 23_868_222), (CategoricalHead, 23_868_264)]
)
def test_masdas_parameter_counts(head, count):
    assert hub.MINILM.parameters + sum(p.numel() for p in head(500, 384, 8).parameters()) == count


def test_the_default_recipes():
    multitask, masda = built("multitask-gpt2").recipe(), built("masda-ordinal").recipe()
    assert [*vars(multitask).values()] == [
        *(hub.GPT2, "last", "MultitaskHead", 32),
        *("AdamW", 5e-5, 5e-5, 0.01, True, False, 30, False),
    ]
    assert [*vars(masda).values()] == [
        *(hub.MINILM, "mean", "OrdinalHead", 64),
        *("Adam", 1e-5, 1e-3, 1e-4, False, True, 30, False),
    ]


def test_multitask_takes_the_steps_of_a_plain_loop(tmp_path):
    folder = save_tiny(tmp_path, "bert", dropout=0)
    recipe = built("multitask-bert", encoder=folder, epochs=3, batch=7, rate=1e-3).recipe()
    fit = Fit(recipe, folder, TRAIN, np.arange(1.0, 6), Context(np.random.default_rng(0)))
    examples, personal = fit.examples(TRAIN), fit.network.head.personal
    batches = fit.training.batches(examples, 0)
    plain = Multitask(folder, TRAIN, rate=1e-3, steps=3 * len(batches))
    for head, weight, bias in zip(plain.heads, personal.weight, personal.bias, strict=True):
        head.load_state_dict({"weight": weight, "bias": bias})
    for _ in range(3):
        fit.training.train_epoch(examples)
        for batch in batches:
            plain.step(batch)
    with torch.no_grad():
        expected = plain.logits(np.arange(TRAIN.texts.count))[
            TRAIN.texts.codes, TRAIN.annotators.codes
        ]
    assert fit.outputs(TRAIN.pairs) == pytest.approx(expected.numpy(), abs=2e-3)


def cells(classes):
    return Cells(
        torch.tensor([0, 0, 0, 1]), torch.tensor([0, 1, 2, 0]), torch.tensor(classes), 2, 4
    )


def test_masdas_losses_by_their_definitions():
    vectors, head = torch.randn(2, 6, requires_grad=True), CategoricalHead(3, 6, 4).eval()
    views = torch.stack(
        [vectors @ w.T + b for w, b in zip(head.personal.weight, head.personal.bias, strict=True)],
        1,
    )
    own = functional.cross_entropy(
        head.decoder(views)[[0, 0, 0, 1], [0, 1, 2, 0]], torch.tensor([3, 1, 3, 2])
    )
    mixed = (head.attention(vectors).softmax(1)[..., None] * views).sum(1)
    gold = functional.cross_entropy(head.decoder(mixed), torch.tensor([3, 2]))
    torch.testing.assert_close(head.loss(vectors, cells([3, 1, 3, 2])), own + gold)

    head.gold_loss(vectors, cells([3, 1, 3, 2])).backward()
    trained = {
        name.split(".")[0] for name, each in head.named_parameters() if each.grad is not None
    }
    assert (trained, vectors.grad) == ({"attention", "decoder"}, None)

    ordinal, given = OrdinalHead(3, 6, 4).eval(), cells([0, 0.5, 1, 1])
    places = ordinal(vectors, given.texts, given.annotators)[:, 0].sigmoid()
    torch.testing.assert_close(ordinal.loss(vectors, given), ((places - given.classes) ** 2).mean())


def test_the_epoch_with_the_least_validation_loss_is_kept(tiny, monkeypatch):
    def predicted(losses):
        each = iter(losses)
        monkeypatch.setattr(Training, "validate", lambda *_: next(each))
        model, context = fitted("masda-ordinal", TRAIN, encoder=tiny, epochs=len(losses))
        return context.details["epoch"], model.predict(TRAIN.pairs).tolist()

    assert predicted([3, 1, 2, 1]) == predicted([3, 1])


def test_running_out_of_memory_changes_no_step(tmp_path, monkeypatch):
    options = {"encoder": save_tiny(tmp_path, "bert", dropout=0), "epochs": 2, "rate": 1e-3}
    expected = fitted("multitask-bert", TRAIN, **options)[0].distribution(TRAIN.pairs)
    forward, calls = Encoder.forward, []

    def within_memory(encoder, texts):
        calls.append(len(texts))
        # The second failure comes halfway through a batch, whose gradients must be forgotten.
        if len(calls) in (1, 3):
            raise torch.OutOfMemoryError
        return forward(encoder, texts)

    monkeypatch.setattr(Encoder, "forward", within_memory)
    model, _ = fitted("multitask-bert", TRAIN, **options)
    assert calls[0] == 24 > 3 * max(calls[3:])
    assert model.distribution(TRAIN.pairs).to_numpy() == pytest.approx(
        expected.to_numpy(), abs=1e-4
    )


@pytest.mark.parametrize("name", ["multitask-bert", "masda-categorical"])
def test_renaming_and_reordering_categories_changes_no_loss(name, tiny):
    def losses(names, codes):
        values = np.array(codes, float)[TRAIN.values.astype(int) % 4]
        ratings = replace(TRAIN, values=values, scale=Categories.of(names))
        (choice,) = choose([name], {name: {"encoder": tiny, "epochs": 1}})
        assert choice.obstacle(UNORDERED) is None
        return evaluate(Splitter.named("paper").split(ratings, 0), choice, 0).predictions["loss"]

    assert losses("abcd", [0, 1, 2, 3]).tolist() == pytest.approx(losses("zyxw", [2, 0, 3, 1]))


def test_models_that_need_an_order_are_skipped_on_categories():
    for choice in choose(["masda-ordinal", "tabfm"], {}):
        assert "needs ordered ratings" in choice.obstacle(UNORDERED)


def test_it_fits_all_training_ratings_and_stops_on_a_dev_part(tiny):
    """The dev part has new texts, an unseen annotator, and a rating beyond the training ones."""
    train = replace(TRAIN, values=TRAIN.values.clip(1, 4))
    known = train.annotators.names[0]
    dev = ratings_of([("good cats", known, 5), ("good cats", "new", 1), ("bad dogs", known, 2)])
    model, context = (
        built("multitask-bert", encoder=tiny, epochs=2),
        Context(np.random.default_rng(0), dev=dev),
    )
    model.fit(train, context)
    shares = model.distribution(dev.pairs).to_numpy()[
        [0, 1, 2], dev.values.clip(1, 4).astype(int) - 1
    ]
    assert context.details["validation_loss"] == pytest.approx(-np.log(shares).sum() / 2, rel=1e-4)
    assert len(model._fit._split[0]) == len(train)


def test_classes_start_at_the_lowest_rating_and_skip_none(tiny):
    train = replace(TRAIN, values=np.where(TRAIN.values > 2, 7.0, 3.0))
    model, _ = fitted("multitask-bert", train, encoder=tiny, epochs=1)
    assert list(model.distribution(train.pairs).columns) == [3, 4, 5, 6, 7]


def test_frozen_results_are_labelled_and_share_their_embeddings(cli, tiny, tmp_path):
    options = (
        "--set",
        f"masda.encoder={tiny}",
        "--set",
        "masda.frozen=true",
        "--set",
        "masda.epochs=1",
    )
    source, out = panel_file(tmp_path / "panel.csv"), tmp_path / "run"
    outcome = cli(
        "run", source, "--algorithms", "masda", *options, "--seeds", 2, "--serial", "--out", out
    )
    run = perspectivist.open_run(out)
    assert len(list(out.glob("cache/**/*.parquet"))) == 1
    assert run.annotator_errors["variant"].str.contains("frozen").all()
    assert run.trials["accuracy"].notna().tolist() == [True] * 4
    assert "frozen" in outcome.out
    assert "frozen" in (out / "report.html").read_text()
