"""`examples/prompt_llm.py`, with a tiny random language model."""

import json
import runpy
from pathlib import Path

import pandas as pd
import pytest

import perspectivist
from tests.tasks.test_tasks import lines, run_on, table

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

pytestmark = [pytest.mark.thorough, pytest.mark.usefixtures("_no_page")]


@pytest.fixture(scope="module")
def example():
    return runpy.run_path(Path(__file__).parents[2] / "examples" / "prompt_llm.py")


@pytest.fixture(scope="module")
def tiny_model(tmp_path_factory):
    """A token for each byte, and one layer."""
    from tokenizers import Tokenizer, models, pre_tokenizers

    folder, alphabet = tmp_path_factory.mktemp("model"), sorted(pre_tokenizers.ByteLevel.alphabet())
    tokenizer = Tokenizer(models.BPE({letter: at for at, letter in enumerate(alphabet)}, []))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2}
    config = transformers.LlamaConfig(
        vocab_size=256, num_hidden_layers=1, initializer_range=0.5, **sizes
    )
    transformers.LlamaForCausalLM(config).save_pretrained(folder)
    return str(folder)


def test_an_answers_probability_is_that_of_the_whole_text(example, tiny_model):
    model, answers = example["LanguageModel"](tiny_model), ["1", "10", "-5", "maybe"]

    def log_probability(text):
        tokens = model.tokenizer(text, return_tensors="pt").input_ids
        with torch.no_grad():
            return -model.model(tokens, labels=tokens).loss * (tokens.shape[1] - 1)

    expected = torch.stack([log_probability(f"Answer: {answer}\n") for answer in answers])
    shares = torch.tensor(model.probabilities("Answer:", answers), dtype=torch.float64)
    assert shares.log().tolist() == pytest.approx(expected.log_softmax(0).tolist(), abs=1e-3)


def test_the_prompt_ends_with_the_nearest_example_and_the_asked_text(example):
    examples = [{"text": "Near", "rating": 0}, {"text": "Far", "label": "yes", "rating": 1}]
    row = {"text": "New", "attributes": {"age": "30"}, "examples": examples}
    assert example["prompt_for"](row, ["0", "1"], "Ironic?") == (
        "Ironic? One person answers each with one of: 0, 1.\n\nAbout the person. age: 30.\n\n"
        "Text: Far\nAnswer: 1\n\nText: Near\nAnswer: 0\n\nText: New\nAnswer:"
    )


@pytest.mark.parametrize("answers", [(-1, 0, 1), ("cat", "dog", "eel")])
def test_its_answers_are_written_and_scored(answers, example, tiny_model, tmp_path, capsys):
    run, tasks = run_on(table(answers), tmp_path / "run"), tmp_path / "tasks"
    perspectivist.tasks(run, out=tasks, examples=2)
    example["main"](run.path, tasks, model=tiny_model)
    assert "llm" in capsys.readouterr().out

    shares = pd.DataFrame(lines(tasks / "llm.jsonl"))[[f"p_{answer}" for answer in answers]]
    truth = table(answers).query("split == 'test'")["rating"].to_numpy()
    if isinstance(answers[0], str):
        nmse = ((shares.to_numpy() - (truth[:, None] == answers)) ** 2).sum(axis=1).mean() / 2
    else:
        nmse = ((shares.to_numpy() @ answers - truth) ** 2).mean() / 4
    trial = json.loads((run.path / "manifest.json").read_text())["trials"][-1]
    assert (trial["algorithm"], trial["details"]["refit_on_dev"]) == ("llm", "no")
    assert trial["metrics"]["nmse"] == pytest.approx(nmse)
