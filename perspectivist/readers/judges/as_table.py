"""Ratings that were read already, as the table that judges' answers are matched against."""

from typing import Any

import pandas as pd

from perspectivist.data.categories import Categories
from perspectivist.data.ratings import Ratings


def as_source(ratings: Ratings) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Ratings as a table, with the options that read it back. Judges are matched while reading."""
    rows, scale = ratings.to_pandas().drop(columns="split", errors="ignore"), ratings.scale
    options: dict[str, Any] = {"text": "text", "annotator": "annotator", "rating": "rating"}
    options["item"] = "item" if "item" in rows else None
    if isinstance(scale, Categories):
        rows, options["scale"] = rows.assign(rating=rows.pop("label")), scale.kind
    else:
        options |= {"scale": scale, "labels": {word: value for value, word in scale.words}}
        if rows["rating"].isin(dict(scale.words)).all():
            rows["rating"] = rows["rating"].map(dict(scale.words))
    if ratings.fields is not None:
        fields = ratings.pairs.text_fields().iloc[ratings.texts.codes].reset_index(drop=True)
        rows = rows.drop(columns="text").join(fields)
        options |= {"text": [*fields.columns], "sides": ratings.as_written.sides}
    # A judges' table may know the ids by the heading that they had in the humans' file.
    heading = ratings.as_written.item_column
    if "item" in rows and heading and heading not in rows and not heading.startswith("@"):
        rows, options["item"] = rows.rename(columns={"item": heading}), heading
    if ratings.attributes is not None:
        options["attribute"] = [*ratings.attributes.columns.difference(rows.columns)]
        rows = rows.join(ratings.attributes[options["attribute"]], on="annotator")
    return rows, options
