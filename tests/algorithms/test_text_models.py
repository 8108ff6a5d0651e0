from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers
from torch.nn import functional

import perspectivist
from benchmarks.plain_multitask import Multitask
from perspectivist.algorithms.protocol import Context
from perspectivist.algorithms.registry import BUILT_IN, choose
from perspectivist.algorithms.text import hub
from perspectivist.algorithms.text.encoder import Encoder
from perspectivist.algorithms.text.network import CategoricalHead, Cells, MultitaskHead, OrdinalHead
from perspectivist.algorithms.text.training import Fit, Training
from tests.algorithms.conftest import save_tiny
from tests.panels import fitted, panel_file, small_panel

TRAIN = small_panel(texts=24)


def built(name, **options):
    return choose([name], {name: options})[0].build()


@pytest.mark.parametrize(
    ("name", "shape", "in_table_2"),
    [
        (
            "albert",
            {"hidden_size": 768, "num_attention_heads": 12, "intermediate_size": 3072},
            15_893_859,
        ),
        ("bert", {}, 113_692_515),
        ("distilbert", {}, 70_573_155),
        ("gpt2", {}, 128_650_083),
        ("roberta", {"max_position_embeddings": 514, "type_vocab_size": 1}, 128_855_907),
    ],
)
def test_multitasks_parameter_counts(name, shape, in_table_2):
    with torch.device("meta"):
        encoder = transformers.AutoModel.from_config(
            transformers.AutoConfig.for_model(name, **shape)
        )
        head = MultitaskHead(219, 768, 25)
    assert encoder.num_parameters() == BUILT_IN[f"multitask-{name}"].locate().pretrained.parameters
    assert encoder.num_parameters() + sum(each.numel() for each in head.parameters()) == in_table_2


@pytest.mark.parametrize(
    ("head", "count"), [(OrdinalHead, 23_868_222), (CategoricalHead, 23_868_264)]
)
def test_masdas_parameter_counts(head, count):
    assert hub.MINILM.parameters + sum(p.numel() for p in head(500, 384, 8).parameters()) == count


def test_the_default_recipes():
    multitask, masda = built("multitask-gpt2").recipe(), built("masda-ordinal").recipe()
    assert [*vars(multitask).values()] == [
        *("openai-community/gpt2", "last", "MultitaskHead", False, 30, 32),
        *("AdamW", 5e-5, 5e-5, 0.01, True, False),
    ]
    assert [*vars(masda).values()] == [
        *(hub.MINILM.name, "mean", "OrdinalHead", False, 30, 64),
        *("Adam", 1e-5, 1e-3, 1e-4, False, True),
    ]


def test_multitask_takes_the_steps_of_a_plain_loop(tmp_path):
    folder = save_tiny(tmp_path, "bert", dropout=0)
    recipe = built("multitask-bert", encoder=folder, epochs=3, batch=7, rate=1e-3).recipe()
    fit = Fit(recipe, TRAIN, np.arange(1.0, 6), Context(np.random.default_rng(0)))
    examples, personal = fit.examples(TRAIN), fit.network.head.personal
    batches = fit.training.batches(examples, 0)
    plain = Multitask(folder, TRAIN, rate=1e-3, steps=3 * len(batches))
    for head, weight, bias in zip(plain.heads, personal.weight, personal.bias, strict=True):
        head.load_state_dict({"weight": weight, "bias": bias})
    for epoch in range(3):
        fit.training.train_epoch(examples, epoch)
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
        monkeypatch.setattr(Training, "_validate", lambda *_: next(each))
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


def test_an_interrupted_fit_resumes_to_the_same_numbers(tiny, tmp_path):
    def fit(progress=lambda _: None, checkpoints=tmp_path):
        model = built("masda-categorical", encoder=tiny, epochs=4, batch=8)
        context = Context(np.random.default_rng(0), checkpoints=checkpoints, progress=progress)
        model.fit(TRAIN, context)
        return model.distribution(TRAIN.pairs).to_numpy().tolist(), context

    def interrupt(done):
        if done > 0.6:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fit(interrupt)
    (resumed, context), undisturbed = fit(), fit(checkpoints=None)[0]
    assert (resumed, context.details["resumed_after_epoch"]) == (undisturbed, 2)
    (tmp_path / "epoch.pt").write_bytes((tmp_path / "epoch.pt").read_bytes()[:999])
    again, context = fit()
    assert (again, "damaged" in context.warnings[0]) == (undisturbed, True)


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
    assert run.trials["cross_entropy"].notna().tolist() == [True] * 4
    assert "frozen" in outcome.out
    assert "frozen" in (out / "report.html").read_text()
