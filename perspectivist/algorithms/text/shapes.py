"""What an encoder's config says about it: its kind and its size, without loading PyTorch."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from perspectivist.algorithms.text.finding import MODULES, find_encoder, hub_file
from perspectivist.algorithms.text.hub import BERT, Pretrained, Source, cached

_CONFIG = "config.json"
_WEIGHTS = ("model.safetensors", "model.safetensors.index.json", "pytorch_model.bin")
_LAYERS = ("num_hidden_layers", "n_layers", "n_layer", "num_layers")
_WIDTHS = ("hidden_size", "d_model", "dim", "n_embd")


def class_count(name: str, revision: str | None) -> int:
    """The number of a sequence classifier's outputs. 0 for any other model."""
    source = find_encoder(name, revision)
    config = _contents(source, _CONFIG) or {}
    if not isinstance(config, dict):
        raise source.refusal(f"its {_CONFIG} is damaged")
    if not _has_classifier_head(config):
        return 0
    # A sentence encoder that was trained from a classifier keeps that one's config.
    if "Pooling" in str(_modules(source)):
        return 0
    return len(config.get("id2label") or ()) or int(config.get("num_labels", 2))


def shape_of(name: str) -> tuple[Pretrained, bool]:
    """An encoder's size, and whether it is a classifier, by the config on this machine.

    It fetches nothing. Without a config, it assumes a sentence encoder of BERT's size.
    """
    try:
        path = Path(name, _CONFIG) if Path(name).is_dir() else cached(name, _CONFIG)
        config = dict(json.loads(path.read_bytes())) if path else {}
    except (OSError, ValueError, TypeError):
        config = {}
    layers = next((config[key] for key in _LAYERS if key in config), BERT.layers)
    width = next((config[key] for key in _WIDTHS if key in config), BERT.width)
    layers += config.get("decoder_layers", 0)
    return replace(BERT, name=name, layers=layers, width=width), _has_classifier_head(config)


def _has_classifier_head(config: dict[str, Any]) -> bool:
    return any("ForSequenceClassification" in name for name in config.get("architectures") or ())


def _modules(source: Source) -> Any:
    """Its list of layers, if any. The Hub is not asked about a model that is already downloaded."""
    if source.revision and not cached(source.place, MODULES, source.revision):
        is_downloaded = any(cached(source.place, file, source.revision) for file in _WEIGHTS)
        if is_downloaded:
            return None
    return _contents(source, MODULES)


def _contents(source: Source, file: str) -> Any:
    """A JSON file of a model. None if it has no such file."""
    path = hub_file(source, file) if source.revision else Path(source.place, file)
    if path is None or not path.is_file():
        return None
    try:
        return json.loads(path.read_bytes())
    except ValueError:
        raise source.refusal(f"its {file} is damaged") from None
