"""The tables that follow from the trials of `run` and `withhold`."""

from perspectivist.runs.schema import (
    ANNOTATOR,
    DATASET,
    GROUP,
    Schema,
    count,
    estimate,
    number,
    optional,
    text,
    truth,
)

_ALGORITHM = {"algorithm": text("Its slug, or the name of a scored model.")}

ERRORS = Schema(
    "annotator_errors",
    "A row for each trial and annotator with a test rating.",
    {
        **DATASET,
        "dataset_family": text("Datasets that share texts or annotators have one."),
        **_ALGORITHM,
        "algorithm_family": text("Algorithms that share a weight in the regression have one."),
        "seed": count("The trial's seed."),
        **ANNOTATOR,
        "nmse": number("Their mean squared error, with the scale's width taken as 1."),
        "n_test": count("Their test ratings."),
        "disagreement": number("The mean share of a text's other raters who gave another rating."),
        "sparsity": number("The share of the texts that they did not rate."),
        "log_test_count": number("The logarithm of their number of test ratings."),
        "z_disagreement": number("`disagreement`, standardised within the dataset."),
        "z_sparsity": number("`sparsity`, likewise."),
        "z_log_test_count": number("`log_test_count`, likewise."),
        "partial": truth("Whether this copy is only a part of the dataset."),
        "simulated": truth("Whether a program made the ratings up."),
        "variant": text("The algorithm's options that differ from the defaults."),
        "distance": number("Their mean distance from a text's other ratings."),
        "z_distance": number("`distance`, standardised within the dataset."),
        "split": text("The run's split."),
        "learnt_from": text("Which parts of the ratings the model learnt from."),
    },
)
METRICS = Schema(
    "metrics",
    "A row for each dataset, algorithm and metric. Where an answer may hold several labels, the "
    "mean over them has rows too, under the name of the whole. `metrics.csv` has the same.",
    {
        **DATASET,
        **_ALGORITHM,
        "metric": text("Its name."),
        **estimate("value", "The mean over seeds.", "ci"),
    },
)
COMPARISONS = Schema(
    "metric_comparisons",
    "A row for each dataset of `metrics`, metric and pair of algorithms, in both orders.",
    {
        **DATASET,
        "metric": text("Its name."),
        **_ALGORITHM,
        "against": text("The other algorithm."),
        **estimate("difference", "The score of `algorithm` less that of `against`.", "ci"),
        "p": number("Its two-sided p-value, paired on the same texts. Null if it has no test."),
        "p_holm": number("That, adjusted for all the pairs on this dataset and metric."),
        "seeds": count("The seeds that both finished. The difference is their mean."),
        "over": text("The units that are taken to be independent: `texts` or `documents`."),
        "is_fair": truth("False if the one that leads may have learnt from more ratings."),
    },
)
PAPER_TABLE = Schema(
    "paper_table",
    "A row for each cell of the tables for a paper.",
    {
        "table": text("`own` metric, `soft` metric, or the own metric for the `dissenters`."),
        **DATASET,
        "metric": text("Its name."),
        "algorithm": text("Its slug, the name of a scored model, or `most frequent`."),
        "value": number("The mean over seeds. Null unless it has every seed that the others have."),
        "sd": number(
            "The sample standard deviation over seeds. Null with one, or one scored file."
        ),
        "seeds": count("The seeds that it finished."),
        "p": number("The two-sided p-value of its difference from the best."),
        "p_holm": number("That, adjusted for all of its column's comparisons with the best."),
        "mark": text("`best`, `tied` if it is not significantly worse, `untested`, or empty."),
        "over": text("The units that are taken to be independent: `texts` or `documents`."),
        "annotators": number("For `dissenters`: how many they are, on average over the seeds."),
        "is_fair": truth("False if the best may have learnt from more ratings than it did."),
    },
)
GAINS = Schema(
    "annotator_gains",
    "A row for each dataset and annotator: the report's subject against its strongest rival.",
    {
        **DATASET,
        "metric": text("The dataset's own, or the nearest that one annotator has."),
        **_ALGORITHM,
        "against": text("The rival."),
        **ANNOTATOR,
        "n_texts": count("Their tested texts, or documents."),
        "over": text("Which of the two: `texts` or `documents`."),
        "error": number("Their mean error under `algorithm`."),
        "error_against": number("Their mean error under `against`."),
        **estimate("difference", "The first less the second: they gain if it is negative.", "ci"),
        "p": number("Its two-sided p-value. It and the interval take 10 texts."),
        "p_holm": number("That, adjusted for all the rows."),
        "verdict": text("`gains`, `loses`, `no clear change` or `cannot tell`."),
    },
)
POINTS = Schema(
    "scale_points",
    "A row for each dataset, seed and entry of the lists `probabilities` in `predictions/`.",
    {
        **DATASET,
        "seed": count("The split's seed."),
        "position": count("The place in a list, from 0."),
        "rating": number("The point of the scale, or the category's code."),
        "label": text("The word that the annotators knew it by, or else the number."),
    },
)
CONSTANTS = Schema(
    "constant_labels",
    "What one label for every rating scores: a row for each dataset, seed and metric.",
    {
        **DATASET,
        "seed": count("The split's seed."),
        "metric": text("Its name."),
        "value": number("The score."),
        "label": text("The label that was best for it on the training ratings."),
    },
)
SERVED = Schema(
    "annotator_intervals",
    "A row for each dataset, algorithm and annotator, over all seeds.",
    {
        **DATASET,
        **_ALGORITHM,
        **ANNOTATOR,
        "n_ratings": count("Their tested ratings."),
        **estimate("nmse", "Their error."),
        "nmse_shrunk": number("That error, drawn toward the panel's."),
        "nmse_all": number("The whole panel's error."),
        "p_worse": number("The one-sided p-value of theirs being higher, not adjusted."),
        **optional(
            {
                "nmse_blind": number(
                    "Their error if the model is not told who rates, under `crossfit`."
                ),
                "removed": number("The share of `nmse_blind` that knowing them removes."),
            }
        ),
    },
)
GROUP_ERRORS = Schema(
    "group_errors",
    "A row for each dataset, algorithm and group of annotators.",
    {
        **DATASET,
        **_ALGORITHM,
        **GROUP,
        "annotators": count("Its members with a test rating."),
        **estimate("nmse", "Their error."),
        **estimate("gap", "That, less the error of the attribute's other groups."),
        "gap_p": number("Its two-sided p-value, Holm-adjusted."),
        **estimate("adjusted_gap", "The gap among people who disagree equally."),
        "adjusted_gap_p": number("Its two-sided p-value, Holm-adjusted."),
    },
)
CURVES = Schema(
    "withholding",
    "A row for each dataset, algorithm, arm and number of kept ratings.",
    {
        **DATASET,
        **_ALGORITHM,
        "arm": text("Whether withheld ratings were `deleted` or `anonymised`."),
        "kept": count("The training ratings that a person kept."),
        "nmse": number("Their error then."),
        "nmse_full": number("Their error with all their ratings."),
        **estimate("cost", "`nmse` / `nmse_full` − 1.", "ci"),
        "claimed": truth("Whether the report claims that cost."),
        "annotators": count("How many took part."),
        "clustered_by": text("`annotator` or `text`."),
        "nothing_to_tell": text("Why there is no cost, or empty."),
    },
)
