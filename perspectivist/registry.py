"""Every kind of scale, splitter and analysis, by name. A new one needs one line here.

The classes load on first use, so that the command line starts at once. Algorithms are registered
in `algorithms/registry.py`.
"""

SCALES = {
    "ordered": "perspectivist.data.scale:Scale",
    "categories": "perspectivist.data.categories:Categories",
    "preferences": "perspectivist.data.preferences:Preferences",
}

SPLITTERS = {
    "crossfit": "perspectivist.data.splitters:CrossFit",
    "paper": "perspectivist.data.splitters:Paper",
    "new-texts": "perspectivist.data.splitters:NewTexts",
    "new-annotators": "perspectivist.data.splitters:NewAnnotators",
    "given": "perspectivist.data.splitters:Given",
}
# Analyses choose these themselves, and `--split` does not offer them.
OTHER_SPLITTERS = {
    "fixed-fifth": "perspectivist.data.splitters:FixedFifth",
    "given-dev": "perspectivist.data.splitters:GivenDev",
    "newcomers": "perspectivist.data.newcomers:Newcomers",
    "whole": "perspectivist.data.splitters:Whole",
}

ANALYSES = {
    "run": "perspectivist.analyses.run:Errors",
    "withhold": "perspectivist.analyses.withhold:Withhold",
    "annotators": "perspectivist.analyses.annotators:MeasureAnnotators",
    "groups": "perspectivist.analyses.groups:CompareGroups",
    "judge": "perspectivist.analyses.judge:Judge",
    "rank": "perspectivist.analyses.rank:Rank",
}
# An option of a command chooses these, and they are no commands themselves.
OTHER_ANALYSES = {"run --known": "perspectivist.analyses.learning:Learning"}
