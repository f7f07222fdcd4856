"""The validation report: a summary of two pages, the appendices, and a place to sign."""

import pandas as pd

from creditbench.app.report import plots
from creditbench.app.report.monitoring import add_pack
from creditbench.app.report.paper import Paper, Table
from creditbench.lending.report import Note, ReportFigures, Section
from creditbench.lending.version import fingerprint
from creditbench.messages import Message
from creditbench.studies.results.wording import title
from creditbench.workbench.commentary import byline, latest_commentary
from creditbench.workbench.model import Model
from creditbench.workbench.packs import withdrawals
from creditbench.workbench.validation import Validation


def validation_paper(validation: Validation) -> Paper:
    """The validation report of one scorer under one policy."""
    model, figures = validation.model, validation.figures
    paper = Paper(
        f"Validation report: {figures.name}",
        f"{title(model.scorer)}, model {model.name}, fitted on {figures.fitted}. "
        f"Figures in brackets are 95% intervals. {figures.credit}",
    )
    _summary(paper, validation)
    _appendices(paper, validation)
    _sign_off(paper, model)
    return paper


def _add(paper: Paper, section: Section) -> None:
    for part in section:
        if isinstance(part, Note):
            paper.say(part.text, part.style)
        else:
            paper.table(part.title, part.frame(), whole=part.whole)


def _summary(paper: Paper, validation: Validation) -> None:
    figures = validation.figures
    paper.say("Recommendation", "heading")
    paper.say(validation.recommendation, "callout")
    paper.table("The checks behind it", validation.check_table)
    _commentary(paper, validation.model)
    _add(paper, figures.purpose)
    if figures.ranking:
        paper.say("Ranking and stability", "heading")
        paper.table("Gini and KS", validation.ranking)
    _add(paper, figures.results)
    if len(grades := figures.grades.frame()):
        paper.say("Calibration by grade", "heading")
        paper.table(figures.grades.title, grades)
        paper.chart("Default rates against mean PDs, by grade", plots.observed_and_expected(grades, "grade"))
    _add(paper, figures.gaps)
    _add(paper, figures.limits)


def _commentary(paper: Paper, model: Model) -> None:
    if not (commentary := latest_commentary(model)):
        return
    paragraphs = [line for line in commentary.text.splitlines() if line.strip()]
    paper.say("The analyst's commentary", "heading")
    for words in paragraphs:
        paper.say(words)
    paper.say(byline(commentary), "muted")
    paper.sheets.append(Table("Commentary", pd.DataFrame({"commentary": [*paragraphs, str(byline(commentary))]})))


def _appendices(paper: Paper, validation: Validation) -> None:
    """Each keeps its letter, and says so if it has nothing to show."""
    figures = validation.figures
    paper.say("Appendix A. Data and sample", "appendix", opens_a_page=True)
    _add(paper, figures.data)
    paper.say("Appendix B. The scorers compared", "appendix")
    _add(paper, figures.scorers)
    _curves(paper, figures)
    _add(paper, figures.calibration)
    paper.say("Appendix C. Fairness", "appendix")
    _add(paper, figures.fairness)
    paper.say("Appendix D. Drivers and points", "appendix")
    _add(paper, figures.points)
    paper.say("Appendix E. Policy", "appendix")
    _add(paper, figures.policy)
    paper.say("Appendix F. Monitoring", "appendix")
    _monitoring(paper, validation)
    paper.say("Appendix G. Language models", "appendix")
    _add(paper, figures.language_models)
    paper.say("Appendix H. Method, and how to repeat the run", "appendix")
    _add(paper, figures.recipe)


def _curves(paper: Paper, figures: ReportFigures) -> None:
    roc, bins = figures.roc.frame(), figures.reliability.frame()
    if len(roc) and len(bins):
        paper.chart(
            "ROC curves and reliability diagrams",
            plots.curves(roc, ("fpr", "Good loans declined"), ("tpr", "Bad loans declined")),
            plots.curves(bins, ("mean_pd", "Mean PD"), ("rate", "Default rate")),
        )


def _monitoring(paper: Paper, validation: Validation) -> None:
    if validation.packs:
        add_pack(paper, validation.packs[-1], validation.all_packs)
    elif validation.all_packs:
        paper.bullets(withdrawals(validation.all_packs))
    else:
        paper.say("There is no monitoring pack yet. Packs are kept for frozen versions.")


def _sign_off(paper: Paper, model: Model) -> None:
    signed = Message("signed-unfrozen")
    if model.version:
        signed = Message("signed-version", model=model.name, fingerprint=fingerprint(model.document()))
    roles = pd.DataFrame({"role": ["Prepared by", "Reviewed by", "Approved by"]})
    blanks = dict.fromkeys(("name", "decision_and_conditions", "date", "signature"), "\n")
    paper.say("Sign-off", "appendix")
    paper.table(f"Signatures. {signed}", roles.assign(**blanks))
