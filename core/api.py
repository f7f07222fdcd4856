"""The public Python surface. Keyword options are the command line's flags, with underscores."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from creditbench.errors import InputError, StoppedError
from creditbench.estimators.registry import LLM
from creditbench.jsonable import versioned
from creditbench.lending.policy_change import PolicyChange
from creditbench.options import as_texts
from creditbench.portfolio.files.reader import Source
from creditbench.portfolio.loading import LoadSettings, load_portfolio
from creditbench.portfolio.portfolio import Portfolio
from creditbench.portfolio.profile import inspection
from creditbench.portfolio.split import SplitSettings
from creditbench.portfolio.split_portfolio import split_and_audit
from creditbench.store.database import Database
from creditbench.store.listing import run_list
from creditbench.store.store import Store
from creditbench.studies import jobs
from creditbench.studies.plan import preview
from creditbench.studies.requests import settings_from, settings_to_go_on
from creditbench.studies.results import summaries
from creditbench.studies.settings import AblationSettings, CurveSettings, EvaluationSettings, RunSettings, StudySettings
from creditbench.studies.study import PlannedStudy, StoredStudy
from creditbench.workbench import archiving
from creditbench.workbench.frozen import freeze
from creditbench.workbench.model import Model
from creditbench.workbench.policies import adopt_policy
from creditbench.workbench.scores_file import scores_file
from creditbench.workbench.summaries import cutoff_summary


class Run:
    """A stored run, ablation, learning curve or evaluation.

    Parameters
    ----------
    id
        An id that `runs` lists, or `latest` for the newest. The attribute `id` always holds the id itself.

    Examples
    --------
    This makes the run that the examples of the methods use.

    >>> made = run(load("sample:german"), scorers="logistic")
    >>> Run("latest").id == made.id
    True
    """

    def __init__(self, id: str) -> None:
        store = Store()
        self.id = store.runs.id_of(id)
        self._study = StoredStudy(store, self.id)

    def __repr__(self) -> str:
        return f"Run({self.id!r})"

    def summary(self) -> dict[str, Any]:
        """Return its results, as the command that made it prints them with `--json`.

        Examples
        --------
        >>> summary = Run("latest").summary()
        >>> summary["status"], summary["scorers"]["logistic"]["n"]
        ('finished', 200)
        """
        return summaries.summary(self._study.reopened())

    def predictions(self) -> pd.DataFrame:
        """Return the test rows with their outcome `bad` and each scorer's PD, as `--out` writes them.

        Examples
        --------
        >>> Run("latest").predictions()[["row", "bad", "logistic"]].shape
        (200, 3)
        """
        return scores_file(self._study.reopened())

    def resume(self, **options: Any) -> "Run":
        """Finish the study, try its failed LLM calls again, and add what the options ask for. No call is repeated.

        It returns this run, and raises `StoppedError` if the work stops before its end.

        Parameters
        ----------
        **options
            The flags of `creditbench resume`, such as `cross_validate=True` or `llm_rows=80`.

        Examples
        --------
        >>> Run("latest").resume().summary()["status"]
        'finished'
        """
        study = self._study.reopened()
        _finish(jobs.requeue(study, settings_to_go_on(study, options)))
        self._study = study.reopened()
        return self

    def rationale(self, row: int) -> dict[str, Any]:
        """Have the LLM say why it scored a test row as it did. It needs the scorer `llm`, and may take one call.

        Parameters
        ----------
        row
            The row's position among the test rows, from 0.

        Returns
        -------
        What `creditbench rationale --json` prints, with the `pd` and the `rationale`.
        """
        return summaries.rationale_summary(self._study.reopened(), row)

    def choose_cutoff(self, scorer: str, **options: Any) -> dict[str, Any]:
        """Change and store the policy that `score` applies. Only what the options name changes.

        Until a `cutoff`, a `goal`, or a `gain` and a `loss` are given, there is no cut-off and nobody is approved.

        Parameters
        ----------
        scorer
            One of the run's scorers.
        **options
            The flags of `creditbench cutoff`, such as `cutoff`, `cutoff_points`, `goal` and `decline_when`.

        Returns
        -------
        What `creditbench cutoff --json` prints: the `policy`, and what it does on the `test` rows.

        Examples
        --------
        >>> Run("latest").choose_cutoff("logistic", cutoff=0.3)["policy"]["cutoff"]
        0.3
        """
        model = Model.of_run(self._study, scorer)
        return cutoff_summary(model, adopt_policy(model, PolicyChange(**options)))

    def score(self, applicants: Source, scorer: str, *, reasons: bool = True, **options: Any) -> pd.DataFrame:
        """Decide about a file of applicants by a scorer's present policy, and log the decisions.

        Parameters
        ----------
        applicants
            A path, a data frame or `sample:NAME`, with the scorer's columns in any order.
        scorer
            One of the run's scorers.
        reasons
            Whether to give reasons to those whose PD reaches the cut-off.
        **options
            How to read the file, as for `Model.score`.

        Returns
        -------
        The applicants' rows followed by their results, as `creditbench score` writes them.

        Examples
        --------
        >>> latest = Run("latest")
        >>> _ = latest.choose_cutoff("logistic", cutoff=0.3)
        >>> sorted(set(latest.score("sample:german", "logistic", reasons=False)["decision"]))
        ['approve', 'decline', 'refer']
        """
        return Model.of_run(self._study, scorer).score(applicants, reasons=reasons, **options)

    def outcomes(self, source: Source, scorer: str, key: str, **options: Any) -> dict[str, Any]:
        """Join later outcomes by id to what one of the run's scorers has logged.

        Parameters
        ----------
        source
            A path or a data frame, with each loan's id and its outcome.
        scorer
            One of the run's scorers.
        key
            The column of ids.
        **options
            The other flags of `creditbench outcomes`, as for `Model.outcomes`.

        Returns
        -------
        What `creditbench outcomes --json` prints.
        """
        return Model.of_run(self._study, scorer).outcomes(source, key, **options)

    def monitor(
        self, applicants: Source | None, scorer: str, *, time_column: str | None = None, **options: Any
    ) -> dict[str, Any]:
        """Check a later file for drift and, if it has outcomes, for performance. Only a frozen version keeps the pack.

        Parameters
        ----------
        applicants
            A path, a data frame or `sample:NAME`. It is None with `from_log=True`.
        scorer
            One of the run's scorers.
        time_column
            The column of dates by whose months the figures are also given. By default it is detected.
        **options
            The other flags of `creditbench monitor`, as for `Model.monitor`.

        Returns
        -------
        What `creditbench monitor --json` prints.

        Examples
        --------
        >>> Run("latest").monitor("sample:german", "logistic")["score_light"]
        'green'
        """
        return Model.of_run(self._study, scorer).monitor(applicants, time_column=time_column, **options)

    def comment(self, scorer: str, text: str | Path, by: str | None = None) -> dict[str, Any]:
        """Write the commentary of a scorer's report, which versions that are frozen from it start with.

        Parameters
        ----------
        scorer
            One of the run's scorers.
        text
            The words, or the path of a plain text file. An empty text takes the commentary out.
        by
            Who wrote it. By default, your login name.

        Examples
        --------
        >>> Run("latest").comment("logistic", "It is for short loans.", by="Risk")["commentary"]["person"]
        'Risk'
        """
        return Model.of_run(self._study, scorer).comment(text, by)

    def freeze(self, scorer: str, name: str, *, drop_rule: str | Sequence[str] = ()) -> Model:
        """Keep a scorer with its present policy as the name's next version, which never changes, and return that.

        Parameters
        ----------
        scorer
            One of the run's scorers. Its policy needs a cut-off.
        name
            Up to 60 letters, digits, dots, hyphens and underscores.
        drop_rule
            The reasons of those rules of the name's last version that are to go. The policy must have all its others.

        Examples
        --------
        >>> latest = Run("latest")
        >>> _ = latest.choose_cutoff("logistic", cutoff=0.3)
        >>> latest.freeze("logistic", "personal")
        Model('personal@1')
        """
        return Model(freeze(Model.of_run(self._study, scorer), name, as_texts(drop_rule)))


def load(source: Source, **options: Any) -> Portfolio:
    """Read a file of loans, and settle each column's kind and role and each row's outcome.

    A file may have up to 2 GiB and 10 million rows. Raises `InputError` if it cannot be read without a guess.

    Parameters
    ----------
    source
        A path, a data frame, `sample:german` or `sample:cooperative` (synthetic).
    **options
        `target` names the outcome column, and `bad` its value or values that count as bad. `dictionary` is the path
        of a data dictionary, and `text` names the columns to score as text. The other flags of `creditbench inspect`
        under "Outcome and sample" and "Reading the file" are keywords too, such as `exclude`, `derive`, `separator`
        and `decimal`.

    Returns
    -------
    A portfolio, which is only for passing to the other functions.

    Examples
    --------
    >>> loans = pd.DataFrame({"income": [900, 2100, 1500, 3200], "status": ["late", "paid", "late", "paid"]})
    >>> load(loans, target="status", bad="late")
    <Portfolio 'table': 4 rows>
    """
    return load_portfolio(source, LoadSettings.from_flat(options))


def inspect(portfolio: Portfolio, **options: Any) -> dict[str, Any]:
    """Show how a file was read, each column's role, and what the audit of the training rows finds. Nothing is stored.

    Parameters
    ----------
    portfolio
        What `load` returns.
    **options
        Which rows are training rows, as in `run`: `test_size`, `seed`, `time_column`, `borrower_column` and so on.

    Returns
    -------
    What `creditbench inspect --json` prints.

    Examples
    --------
    >>> found = inspect(load("sample:german"))
    >>> found["rows"], found["target"]["bad"]
    (1000, 300)
    """
    split = SplitSettings(**options)
    return inspection(split_and_audit(portfolio, split), split.time_column)


def prompt(portfolio: Portfolio, row: int = 0, **options: Any) -> list[dict[str, str]]:
    """Build the messages for one test row, exactly as a run would send them. Nothing is sent.

    Parameters
    ----------
    portfolio
        What `load` returns.
    row
        The applicant's position among the test rows, from 0.
    **options
        The split, the model and the prompt, as in `run`: `llm`, `serialization`, `prompt`, `shots` and so on.

    Returns
    -------
    The messages, each with its `role` and `content`.

    Examples
    --------
    >>> messages = prompt(load("sample:german"), row=0, serialization="json")
    >>> [message["role"] for message in messages]
    ['system', 'user']
    """
    settings = settings_from(RunSettings, options | {"scorers": [LLM]})
    loans = jobs.checked_split(portfolio, settings)
    return preview(PlannedStudy(Store(), loans, settings), row).messages


def run(portfolio: Portfolio, **options: Any) -> Run:
    """Fit scorers on the training rows, compare them on the test rows, and store the results.

    Raises `InputError` for an option that is not valid, and `StoppedError` if the work stops before its end.

    Parameters
    ----------
    portfolio
        What `load` returns.
    **options
        The flags of `creditbench run`. `scorers` is a list or a text with commas. By default it is logistic,
        lightgbm, hybrid and llm, of which the last two download the default LLM first. `llm` names another model.
        `test_size` (0.2) and `seed` (1) set the split, `calibrate` is "platt" or "isotonic", and `name` names the run.
        `rejects` is a path or a data frame of refused applicants, whose outcomes are inferred by `reject_method`
        ("fuzzy" or "parcel") on the assumption that they have `reject_odds` (2) times the odds of like approved ones.

    Returns
    -------
    The finished run.

    Examples
    --------
    >>> fitted = run(load("sample:german"), scorers="logistic", test_size=0.25)
    >>> fitted.summary()["scorers"]["logistic"]["n"]
    250
    """
    return _start(RunSettings, portfolio, options)


def ablate(portfolio: Portfolio, **options: Any) -> Run:
    """Score the same applicants with each cell of a grid of models and prompts, and pick a winner on training rows.

    Every cell takes LLM calls for every applicant. `llm_rows` limits the applicants.

    Parameters
    ----------
    portfolio
        What `load` returns. It needs outcomes.
    **options
        The flags of `creditbench ablate`. The grid's levels are `llm`, `serializations`, `prompts`, `shots` and
        `paraphrases`, each one value or a list. `repeats` is the number of draws of examples.

    Returns
    -------
    The finished ablation. Its summary has `cells` and a `winner`.

    Examples
    --------
    This downloads a small model of 270 MB.

    >>> small = "local:HuggingFaceTB/SmolLM2-135M-Instruct"
    >>> grid = ablate(load("sample:german"), llm=small, prompts="neutral,expert", llm_rows=4)  # doctest: +SKIP
    >>> [cell["prompt"] for cell in grid.summary()["cells"]]  # doctest: +SKIP
    ['neutral', 'expert']
    """
    return _start(AblationSettings, portfolio, options)


def curve(portfolio: Portfolio, **options: Any) -> Run:
    """Fit each scorer at several budgets of labels, and test every fit on the same rows.

    Parameters
    ----------
    portfolio
        What `load` returns. It needs outcomes.
    **options
        The flags of `creditbench curve`. `budgets` lists numbers of labels, or "all". `repeats` (5) is the number of
        draws at each budget. By default, `scorers` includes two that download the default LLM first.

    Returns
    -------
    The finished curve. Its summary has a point for each scorer and budget under `curve`.

    Examples
    --------
    >>> drawn = curve(load("sample:german"), scorers="logistic", budgets=[20, "all"], repeats=2)
    >>> [point["labels"] for point in drawn.summary()["curve"]]
    [20, 800]
    """
    return _start(CurveSettings, portfolio, options)


def evaluate(portfolio: Portfolio, **options: Any) -> Run:
    """Judge score columns that are already in the file, on all labelled rows. Nothing is fitted.

    A column with values from 0 to 1 is taken as a PD. Any other gets ranking figures only.

    Parameters
    ----------
    portfolio
        What `load` returns. It needs outcomes.
    **options
        The flags of `creditbench evaluate`. `scores` names the columns, and `higher_is_safer` those of them in which
        more means less risk. `group` names columns to report subgroups by.

    Returns
    -------
    The finished evaluation, whose summary is like a run's.

    Examples
    --------
    >>> judged = evaluate(load("sample:german"), scores="duration_months")
    >>> round(judged.summary()["scorers"]["duration_months"]["auc"], 2)
    0.63
    """
    return _start(EvaluationSettings, portfolio, options)


def runs() -> list[dict[str, Any]]:
    """List the stored runs, ablations, curves and evaluations, newest first.

    Returns
    -------
    For each, its `status`, `kind` and `name`, and under `run` the id that `Run` opens.

    Examples
    --------
    >>> _ = evaluate(load("sample:german"), scores="duration_months", name="Term alone")
    >>> runs()[0]["name"]
    'Term alone'
    """
    return run_list(Database())["runs"]


def archive(run: str | Run, out: str | Path) -> dict[str, Any]:
    """Write a run's whole portfolio, with all its runs, versions and log, to one file. It holds borrowers' rows.

    Parameters
    ----------
    run
        Any run of the portfolio or its id, `latest`, or the portfolio's own id.
    out
        The zip file to write.

    Returns
    -------
    What `creditbench archive --json` prints.
    """
    store = Store()
    portfolio = archiving.portfolio_named(store, run.id if isinstance(run, Run) else run)
    return versioned(archiving.archive(store, portfolio, Path(out)))


def restore(
    file: str | Path, *, rename: str | Sequence[str] | Mapping[str, str] = (), allow_stale: bool = False
) -> dict[str, Any]:
    """Check an archive, recompute its scores, and add what is new in it to the store.

    Raises `InputError`, and changes nothing, if the file is damaged or too large, or a version's name is taken.

    Parameters
    ----------
    file
        What `archive` wrote.
    rename
        Other names for its versions, such as `{"personal": "theirs"}` or `"personal=theirs"`.
    allow_stale
        Whether to go on, with a warning, if a model does not give its stored scores again.

    Returns
    -------
    What `creditbench restore --json` prints.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> fitted = run(load("sample:german"), scorers="logistic")
    >>> with TemporaryDirectory() as folder:
    ...     written = archive(fitted, f"{folder}/german.zip")
    ...     fitted.id in restore(written["out"])["runs"]
    True
    """
    return versioned(archiving.restore(Store(), Path(file), archiving.new_names(rename), allow_stale))


def _start(kind: type[StudySettings], portfolio: Portfolio, options: dict[str, Any]) -> Run:
    if not isinstance(portfolio, Portfolio):
        raise InputError("Pass the portfolio that creditbench.load returns.")
    name, rejects = options.pop("name", None), options.pop("rejects", None)
    settings = settings_from(kind, options)
    loans = jobs.checked_split(portfolio, settings, rejects)
    study = jobs.create_study(Store(), loans, settings, name)
    _finish(study)
    return Run(study.id)


def _finish(study: StoredStudy) -> None:
    jobs.execute(study)
    if study.record.status == "cancelled":
        raise StoppedError(f"Cancelled. Run({study.id!r}).resume() goes on from here.")
    if study.record.status != "finished":
        raise StoppedError(f"{study.record.message} What is done is in Run({study.id!r}).")
