"""Every metric by name: where it lives, and when to choose it. All else about a metric is in its class."""

import inspect
from importlib import import_module

from harness.core.errors import bad, quote
from harness.metrics.base import Metric
from harness.metrics.own_code import HOW_TO_WRITE, import_own
from harness.metrics.own_modules import OwnModules

_AVERAGES = {
    "macro": "every class counts alike",
    "micro": "every item counts alike",
    "weighted": "classes count by their size",
}

# A module is imported only when one of its metrics is used.
CATALOGUE = {
    "rougeL": ("rouge:Rouge", "Summaries: shared words in the same order"),
    "rouge1": ("rouge:Rouge", "Summaries: shared words"),
    "rouge2": ("rouge:Rouge", "Summaries: shared pairs of words"),
    "rougeLsum": ("rouge:RougeLsum", "Summaries of several sentences, in any order"),
    "bleu": ("translation:Bleu", "Translation, to compare with papers"),
    "chrf": ("translation:Chrf", "Translation, above all of short or richly inflected text"),
    "chrf++": ("translation:Chrf", "chrF that also rewards word order"),
    "ter": ("translation:Ter", "Translation that people will edit"),
    "bertscore": ("bertscore.metric:BertScore", "Meaning, where wording may differ"),
    "similarity": ("similarity:Similarity", "Meaning of the whole text, with a small and quick model"),
    "comet": ("comet.metric:Comet", "Translation, to agree best with people; some models need no reference"),
    "faithfulness": ("faithfulness.metric:Faithfulness", "Outputs must say only what their context or input supports"),
    "exact_match": ("short_answers:ExactMatch", "Short answers that are right or wrong"),
    "token_f1": ("short_answers:TokenF1", "Short answers that can be partly right"),
    "char_f1": ("short_answers:CharF1", "Japanese short answers, to compare with JGLUE"),
    "number_match": ("short_answers:NumberMatch", "Answers that are numbers, however they are written"),
    "contains": ("short_answers:Contains", "The right answer stands somewhere in a longer one"),
    "set_f1": ("sets:SetF1", "Sets of labels, where every item counts alike"),
    "set_match": ("sets:SetMatch", "Only the whole set is right"),
    "field_f1": ("sets:FieldF1", "JSON records that can be partly right"),
    "json_match": ("sets:JsonMatch", "Only the whole record is right"),
    "ndcg": ("retrieval:Retrieved", "Relevant documents should come first, the best of them most of all"),
    "mrr": ("retrieval:Retrieved", "One relevant document is enough"),
    "recall_at": ("retrieval:Retrieved", "All that is relevant should be among the first k"),
    "accuracy": ("classification:Accuracy", "Classes of similar size, where all mistakes cost the same"),
    "balanced_accuracy": ("classification:FromTally", "Classes of unequal size"),
    "recall": ("classification:FromTally", "Misses are costly"),
    "precision": ("classification:FromTally", "False alarms are costly"),
    "f1": ("classification:FromTally", "Rare positives, where both kinds of mistake matter"),
    **{
        f"{average}_{what}": ("classification:FromTally", f"{what.capitalize()} over all classes: {meaning}")
        for average, meaning in _AVERAGES.items()
        for what in ("f1", "precision", "recall")
    },
    "mcc": ("classification:FromTally", "One figure for the whole confusion matrix; 0 is chance"),
    "auc": ("classification:CurveArea", "Rare positives, or the threshold is not chosen yet"),
    "average_precision": ("classification:CurveArea", "Very rare positives, where the top of the ranking matters"),
    "rmse": ("regression:Error", "Large errors hurt"),
    "mae": ("regression:Error", "Outliers should not dominate"),
    "mse": ("regression:Error", "RMSE squared"),
    "mape": ("regression:Error", "Items are on different scales; a fraction"),
    "r2": ("regression:Association", "The share of variation explained; 0 is always guessing the mean"),
    "pearson": ("regression:Association", "Answers need only rise in line with the truth"),
    "spearman": ("regression:Association", "Only the order matters"),
    "column": ("column:Column", "You have scores from another tool"),
    "check": ("checks:Check", "Outputs must keep to a pattern or a length"),
    "json_valid": ("json_valid:JsonValid", "Outputs must be JSON, or meet a schema"),
    "on_language": ("checks:OnLanguage", "Models may answer in another language"),
    "length": ("checks:Length", "To see whether a gain comes with longer answers"),
    "pass_at": ("pass_at:PassAt", "One right sample among k is enough"),
    "judge": ("judges.grades:Judge", "No reference captures what is good"),
    "judge_pairs": ("judges.pairs:JudgePairs", "It is easier to say which of two is better than how good one is"),
    "assisted": ("assisted:Assisted", "People rated some items, and a judge or metric scored them all"),
    "cost_per_1k": ("expenses:Cost", "What 1,000 items cost"),
    "latency_p50": ("expenses:Latency", "The usual wait, in seconds"),
    "latency_p95": ("expenses:Latency", "The slow waits, in seconds"),
    "conversion_rate": ("outcomes:Outcome", "Whether users act"),
    "arpu": ("outcomes:Outcome", "Revenue for each user and period"),
    "cost_per_user": ("outcomes:Outcome", "Cost for each user and period"),
    "satisfaction": ("outcomes:Outcome", "What users say"),
    "lifetime_value": ("outcomes:Outcome", "Revenue until a user leaves"),
    "minutes_saved": ("outcomes:Outcome", "Time saved against the baseline"),
    "roi": ("outcomes:Outcome", "Value to the business; 0 is break-even in one period"),
}


def built_in(family: str, own_version: str | None = None) -> type[Metric]:
    module, _, name = (own_version or CATALOGUE[family][0]).partition(":")
    return getattr(import_module(f"harness.metrics.{module}"), name)


def kinds_of(family: str) -> list[str]:
    """Its own name, and those of the parts that can be listed alone, such as rouge1_recall."""
    return [family + part for part in getattr(built_in(family), "PARTS", ("",))]


def all_kinds() -> dict[str, str]:
    """Each with its family. This imports every metric."""
    return {family: family for family in CATALOGUE} | {kind: each for each in CATALOGUE for kind in kinds_of(each)}


def family_of(kind: str) -> str | None:
    family = kind if kind in CATALOGUE else kind.rpartition("_")[0]
    return family if family in CATALOGUE and kind in kinds_of(family) else None


def own_metric(kind: str, modules: OwnModules) -> type[Metric]:
    """The class that MODULE:CLASS names."""
    found = import_own(kind, modules)
    if not (isinstance(found, type) and issubclass(found, Metric)) or found.__abstractmethods__:
        raise bad(f"{quote(kind)} is not a whole metric", "Subclass harness.ItemMetric and define `rate`.")
    if found.__init__ is not Metric.__init__ and not inspect.getfullargspec(found.__init__).varkw:
        raise bad(f"{quote(kind)} has an __init__ of its own", HOW_TO_WRITE)
    if isinstance(found.needs_fields, str):
        raise bad(f"`needs_fields` of {quote(kind)} is one text", f'Write ("{found.needs_fields}",), with the comma.')
    return found
