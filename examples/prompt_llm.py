"""Prompt a local language model with each annotator's earlier ratings, and score its answers.

    perspectivist run paraphrase --split given --out runs/par
    perspectivist tasks runs/par --out tasks --examples 8
    python examples/prompt_llm.py runs/par tasks --question "How alike are the two questions?"

The model is given only what is in the folder of tasks, and remembers nothing between prompts. To
use another kind of model, replace `LanguageModel`.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import pandas as pd
import torch
import typer
from transformers import AutoModelForCausalLM, AutoTokenizer

import perspectivist

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
MOST_CHARACTERS = 500  # Of each field, so that a prompt fits the model.
KEYS = ("dataset", "seed", "fold", "known", "refit_on_dev", "text_id", "annotator")

Row = dict[str, Any]


class LanguageModel:
    """A causal language model that says how probable each answer is after a prompt."""

    def __init__(self, name: str) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(name)
        self.model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32).eval()

    @torch.inference_mode()
    def probabilities(self, prompt: str, answers: list[str]) -> list[float]:
        """p(answer) ∝ the product of its tokens' probabilities, each given all before it."""
        prompt_tokens = self.tokenizer(prompt, return_tensors="pt").input_ids
        # The line break ends an answer, or `1` would get the probability of `10` too.
        endings = [f" {answer}\n" for answer in answers]
        tokens = self.tokenizer(endings, add_special_tokens=False).input_ids
        padded = torch.nn.utils.rnn.pad_sequence([*map(torch.tensor, tokens)], batch_first=True)

        # The prompt is read once, and each answer goes on from its state.
        read = self.model(prompt_tokens, use_cache=True, logits_to_keep=1)
        read.cache.batch_repeat_interleave(len(answers))
        later = self.model(padded, cache=read.cache).logits
        logits = torch.cat([read.logits.expand(len(answers), -1, -1), later[:, :-1]], dim=1)
        of_tokens = logits.log_softmax(-1).gather(-1, padded[..., None])[..., 0]
        totals = [row[: len(own)].sum() for row, own in zip(of_tokens, tokens, strict=True)]
        return torch.stack(totals).double().softmax(0).tolist()


def prompt_for(row: Row, answers: list[str], question: str) -> str:
    """The question, the annotator, their examples with the most similar last, and the text."""
    parts = [f"{question} One person answers each with one of: {', '.join(answers)}."]
    if row.get("attributes"):
        about = "; ".join(f"{name}: {value}" for name, value in row["attributes"].items())
        parts.append(f"About the person. {about}.")
    for example in reversed(row.get("examples", [])):
        parts.append(f"{shown(example)}\nAnswer: {example.get('rating', example.get('label'))}")
    parts.append(f"{shown(row)}\nAnswer:")
    return "\n\n".join(parts)


def shown(row: Row) -> str:
    """A line for each of a text's fields."""
    fields = row.get("fields") or {"Text": row["text"]}
    return "\n".join(f"{name}: {text[:MOST_CHARACTERS]}" for name, text in fields.items())


def answer_task(folder: Path, model: LanguageModel, question: str) -> Iterator[Row]:
    """Each asked row's keys, with a `p_ANSWER` for each answer."""
    task = json.loads((folder / "task.json").read_text(encoding="utf-8"))
    if not task["answers"]:
        raise typer.BadParameter(f"{folder} has a continuous scale, and no answers to choose from.")
    answers = [str(answer) for answer in task["answers"]]
    question = question.replace("{label}", task["question"])
    with (folder / "asked.jsonl").open(encoding="utf-8") as lines:
        for row in map(json.loads, lines):
            shares = model.probabilities(prompt_for(row, answers, question), answers)
            columns = {f"p_{answer}": p for answer, p in zip(answers, shares, strict=True)}
            yield {key: row[key] for key in KEYS if key in row} | columns


def main(
    run: Annotated[Path, typer.Argument(help="A run folder.")],
    tasks: Annotated[Path, typer.Argument(help="The folder that `tasks` wrote for it.")],
    question: Annotated[
        str, typer.Option(help="What the annotators were asked. {label} is the task's own.")
    ] = "Rate each text. {label}",
    model: Annotated[str, typer.Option(help="A name on the hub, or a folder.")] = MODEL,
    name: Annotated[str, typer.Option(help="What the model is called in the results.")] = "llm",
) -> None:
    """Write the answers to NAME.jsonl among the tasks, score them, and print the metrics."""
    folders = sorted(file.parent for file in tasks.glob("*/*/*/task.json"))
    if not folders:
        raise typer.BadParameter(f"{tasks} holds no tasks. Write them with `perspectivist tasks`.")
    answers = tasks / f"{name}.jsonl"
    if answers.exists():
        raise typer.BadParameter(f"{answers} exists. Move it, or give another --name.")
    language_model = LanguageModel(model)
    rows = [row for folder in folders for row in answer_task(folder, language_model, question)]
    pd.DataFrame(rows).to_json(answers, orient="records", lines=True, double_precision=15)
    scores = perspectivist.score(run, answers, name=name).metrics
    keys = [key for key in ("dataset", "metric", "known") if key in scores]
    table = scores.pivot_table("value", keys, "algorithm")
    print(table.to_string(float_format="{:.3f}".format))


if __name__ == "__main__":
    typer.run(main)
