"""Questions about a text: writing them for a portfolio, and checking what a run's LLM answered."""

import streamlit as st

from creditbench.app.panels import dictionary
from creditbench.app.widgets import deletion, tables, text
from creditbench.app.widgets.drafts import Draft
from creditbench.portfolio.split_portfolio import SplitPortfolio
from creditbench.portfolio.values.answers import NO, YES, Ask
from creditbench.store.portfolios import PortfolioRecord
from creditbench.studies.results.answers import answer_counts, answer_examples, answered_by
from creditbench.studies.study import StoredStudy

_EXAMPLES_OF_EACH_ANSWER = 5


def question_form(record: PortfolioRecord, loans: SplitPortfolio) -> None:
    """List the questions, with a way to add and to remove one. Each change is stored at once."""
    setup, columns = loans.schema.setup, loans.schema.columns
    text.aside(
        "A run's LLM answers each question about every text with yes, no or not stated. The answers are scored like "
        "any other column, even without outcomes. Ask about one fact, in words that suit a reason for refusal."
    )
    for ask in setup.ask:
        left, right = st.columns([6, 1], vertical_alignment="center")
        column = loans.schema.column(ask.answers_name)
        riskier = {"+": f" The riskier answer is {YES}.", "-": f" The riskier answer is {NO}.", None: ""}
        role = "" if column.role == "feature" else f" It is {column.role}: {column.reason}."
        left.text(f"{ask.column}: {ask.question}\nThe column is {column.name}.{riskier[column.direction]}{role}")
        with right:
            if deletion.confirmed("Remove", "This removes the question.", "Remove it", f"{column.name} {record.id}"):
                dictionary.save(record, loans, setup.with_asks([other for other in setup.ask if other != ask]))
    in_the_file = [column for column in columns if column.name in loans.portfolio.cells]
    texts = [c.name for kind in ("text", "category") for c in in_the_file if c.kind == kind and c.role != "id"]
    if not texts:
        text.note("This file has no column of text.")
        return
    draft = Draft.of(f"question {record.id}")
    first, second, third, fourth = st.columns([2, 4, 1.5, 1.5], vertical_alignment="bottom")
    about = first.selectbox("Text", texts, **draft.input("text", texts[0]))
    words = second.text_input(
        "Question", placeholder="Does the borrower have a steady income?", **draft.input("question", "")
    )
    answer = third.selectbox("Riskier answer", [YES, NO], None, placeholder="Either", **draft.input("riskier", None))
    if not fourth.button("Add the question", draft.key("add"), width="stretch"):
        return
    if not words.strip():
        text.error("Fill in the question.")
        return
    with text.errors_shown_here():
        added = Ask(column=about, question=words.strip(), riskier=answer)
        dictionary.save(record, loans, setup.with_asks([*setup.ask, added]), draft)


def answers(study: StoredStudy) -> None:
    """For one question: how often each answer was given, and some texts that got it."""
    questions = study.loans.schema.questions
    text.finding(answered_by(study) or "", "Read some of them: a small model can misread a text or a question.")
    name = st.selectbox("Question", list(questions), format_func=lambda name: questions[name].words)
    with text.card("The answers", "The default rate is that of the training rows."):
        tables.figures(answer_counts(study, name), "answers")
    with text.card("Some texts with their answers"):
        for example in answer_examples(study, name, _EXAMPLES_OF_EACH_ANSWER).itertuples():
            left, right = st.columns([1, 5], gap="xsmall")
            left.text(f"Row {example.row}: {example.answer}")
            right.text(example.text)
