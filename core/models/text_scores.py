"""A text's score outside the model: as results give it, and as an export takes it in place of the text."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from creditbench.errors import InputError
from creditbench.messages import Message
from creditbench.models.credit_model import CreditModel
from creditbench.models.flags import Flags
from creditbench.models.inputs import InputRules, Seen
from creditbench.portfolio.derived import with_sources
from creditbench.portfolio.dictionary import Column
from creditbench.portfolio.expressions import terms
from creditbench.portfolio.sample.design import Marks
from creditbench.text.encoder import TextEncoder
from creditbench.text.steering import BETWEEN_SENTENCES

NO_TEXT = -999.0
"""The score of a blank where blanks are ordinary. So a score that was lost on its way cannot pass for a blank."""
# A score is log-odds, so a larger number is something else, such as the total points.
_LARGEST = 50.0
_MOST_SENTENCES = 20


def handed_on(model: CreditModel, scored: pd.DataFrame, flags: Flags, declined: Marks) -> pd.DataFrame:
    """The scores in a table `with_text_scores`, with which an export decides alike.

    A flagged text has none, unless it held an instruction and the applicant is `declined` on the rest of it.
    """
    columns = {}
    for name in model.scored_texts:
        scores = scored[name].fillna(NO_TEXT).to_numpy(copy=True)
        for flag, rows in flags.raised:
            if flag.params.get("column") == name:
                scores[rows[~declined[rows]] if flag.code == "steering-text" else rows] = np.nan
        columns[model.inputs.score_name(name)] = scores
    return pd.DataFrame(columns, range(len(scored)))


def taking_scores(model: CreditModel, for_rules: Sequence[str], edges: Mapping[str, Sequence[float]]) -> CreditModel:
    """The same model, whose applicants bring each text's score as `handed_on` gives it. It needs no encoder.

    `edges` are those of each score's bins. Raises if a rule, which reads `for_rules`, or a derived column needs a text.
    """
    rules = model.inputs
    others = [name for name in rules.seen if name not in model.scored_texts]
    for column in with_sources([*others, *for_rules], rules.columns):
        if column.is_text_feature:
            raise InputError(str(Message("export-cannot-read-text", column=column.name)))
    if not model.scored_texts:
        return model
    columns, seen = [], dict(rules.seen)
    for column in rules.columns:
        if column.name not in model.scored_texts:
            columns.append(column)
            continue
        given, seen_given = _score_input(rules, column, edges[column.name])
        term = terms.blank_if(terms.column(given.name), [NO_TEXT])
        columns += [given, column.replace(kind="number", term=term)]
        seen |= {given.name: seen_given, column.name: seen[column.name].replace(texts=None)}
    in_order = {column.name: seen[column.name] for column in columns if column.name in seen}
    return replace(model, inputs=rules.replace(columns=columns, seen=in_order))


def _score_input(rules: InputRules, text: Column, edges: Sequence[float]) -> tuple[Column, Seen]:
    name = rules.score_name(text.name)
    codes = {} if rules.blank_flag(text.name) else {NO_TEXT: rules.seen[text.name].blanks}
    column = Column(
        name=name, label=name, kind="number", special_codes=list(codes), valid_min=-_LARGEST, valid_max=_LARGEST
    )
    usual = min([*edges, 0]), 0, max([*edges, 0])
    return column, Seen(blanks=0, codes=list(codes.values()), bounds=(-_LARGEST, _LARGEST), usual=usual, is_open=True)


def score_notices(model: CreditModel) -> list[Message]:
    """What someone must know who installs a model that is `taking_scores`, or that takes answers about a text."""
    notices = [
        Message("export-takes-answers", column=name, question=own.words, text=own.column, model=own.answered_by.model)
        for name, own in model.inputs.questions.items()
        if own.answered_by
    ]
    for name in model.scored_texts:
        for given in map(model.inputs.column, model.inputs.column(name).sources):
            notices.append(Message("export-takes-text-score", column=name, score=given.name))
            if given.special_codes:
                notices.append(Message("export-code-for-no-text", score=given.name, code=NO_TEXT))
    return notices


def encoder_notices(rules: InputRules) -> list[Message]:
    """Names the columns that are scored as text, with their encoder, if there are any."""
    if not rules.encoder:
        return []
    encoder, columns = TextEncoder(rules.encoder), list(rules.texts)
    return [Message("reads-text", columns=columns, count=len(columns), name=encoder.name, revision=encoder.revision)]


def weightiest_sentence(model: CreditModel, name: str, text: str) -> str | None:
    """The sentence without which the text's score falls most. None if it has only one, or none raises the score."""
    sentences = list(filter(None, BETWEEN_SENTENCES.split(text, _MOST_SENTENCES)))
    if len(sentences) < 2:
        return None
    without_each = [" ".join(sentences[:place] + sentences[place + 1 :]) for place in range(len(sentences))]
    whole, *others = model.estimator.text_scores(pd.DataFrame({name: [text, *without_each]}))[name]
    falls = np.nan_to_num(whole - np.array(others))
    return sentences[int(falls.argmax())] if falls.max() > 0 else None
