"""What an LLM answered about a study's texts, for the analyst to check."""

from typing import Any

import pandas as pd

from creditbench.messages import Message
from creditbench.portfolio.values.answers import ANSWERS
from creditbench.portfolio.values.free_text import clean_text
from creditbench.studies.study import StoredStudy

_EXAMPLES_IN_A_SUMMARY = 2


def answered_by(study: StoredStudy) -> Message | None:
    """Say which LLM answered the questions. None if there are none, or if they have no answers yet."""
    questions = list(study.loans.schema.questions.values())
    if not questions or not (answerer := questions[0].answered_by):
        return None
    columns = list(dict.fromkeys(question.column for question in questions))
    return Message("answered-by", model=answerer.model.partition(":")[2], questions=len(questions), columns=columns)


def answer_counts(study: StoredStudy, name: str) -> pd.DataFrame:
    """For each answer and for a blank: how many rows have it, and the default rate of its training rows."""
    loans = study.loans
    answers = loans.portfolio.table[name].astype("str").fillna("blank")
    counts = answers[~loans.portfolio.excluded].value_counts()
    training = loans.sample(loans.train, [name])
    rows = []
    for answer in (*reversed(ANSWERS), "blank"):
        own = training.take(answers.iloc[loans.train].to_numpy() == answer)
        rate = own.counts @ own.y / own.counts.sum() if len(own) else None
        rows.append({"answer": answer, "n": int(counts.get(answer, 0)), "default_rate": rate})
    return pd.DataFrame(rows)


def answer_examples(study: StoredStudy, name: str, each: int) -> pd.DataFrame:
    """So many different texts for each answer, as the LLM read them. The study's seed fixes which."""
    table, question = study.loans.portfolio.table, study.loans.schema.questions[name]
    rows = pd.DataFrame({"row": table.index, "answer": table[name], "text": table[question.column]}).dropna()
    shuffled = rows.drop_duplicates("text").sample(frac=1, random_state=study.settings.split.seed)
    some = shuffled.groupby("answer", observed=True).head(each).sort_values("answer", ascending=False, kind="stable")
    return some.assign(answer=some["answer"].astype("str"), text=[clean_text(text) for text in some["text"]])


def answers_summary(study: StoredStudy) -> dict[str, Any]:
    """The key `questions` of a study's summary, if it has any answers."""
    if not answered_by(study):
        return {}
    described = [
        {
            "name": name,
            "column": question.column,
            "question": question.words,
            "role": study.loans.schema.column(name).role,
            "answered_by": question.answered_by,
            "answers": answer_counts(study, name).to_dict("records"),
            "examples": answer_examples(study, name, _EXAMPLES_IN_A_SUMMARY).to_dict("records"),
        }
        for name, question in study.loans.schema.questions.items()
    ]
    return {"questions": described}
