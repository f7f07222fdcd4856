"""Exporting a model: write it, run it or its steps on synthetic cases, and only then hand it over."""

import json
import re
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import numpy as np
from pydantic import BeforeValidator

from creditbench.errors import InputError
from creditbench.estimators.forgetting import Forgetting
from creditbench.exports import engines, pmml, python, sql
from creditbench.exports.building import build
from creditbench.exports.cases import (
    Case,
    awkward_cases,
    expected_results,
    referred_in_place_of_declined,
    synthetic_cases,
)
from creditbench.exports.program import Program
from creditbench.exports.scoring import has_steps
from creditbench.jsonable import versioned
from creditbench.lending.policy import Policy
from creditbench.lending.trimming import OwnCounts, trimmed
from creditbench.lending.version import fingerprint, load_credit_model
from creditbench.messages import Message, paragraph
from creditbench.models.credit_model import CreditModel
from creditbench.models.inputs import InputRules
from creditbench.models.synthetic import Record
from creditbench.models.text_scores import encoder_notices, score_notices, taking_scores
from creditbench.options import Listed, Options, check_choice
from creditbench.portfolio.files.export import check_writable, write_bytes
from creditbench.store.model_files import read_version, read_version_file, version_file
from creditbench.workbench.commentary import latest_commentary

if TYPE_CHECKING:
    from creditbench.workbench.model import Model

Format = Literal["sql", "python", "json", "pmml", "xlsx"]
SUFFIXES: dict[Format, str] = {"sql": ".sql", "python": ".py", "json": ".json", "pmml": ".pmml", "xlsx": ".xlsx"}
_DIALECT_NAMES = {"postgresql": "postgres", "sqlserver": "tsql", "mssql": "tsql"}


def _dialect(name: str) -> str:
    key = re.sub("[^a-z]", "", name.lower())
    return check_choice(_DIALECT_NAMES.get(key, key), sql.DIALECTS, "dialect")


class ExportOptions(Options):
    """What to export a model as. `dialect` and `key` are for SQL."""

    format: Format
    dialect: Annotated[str, BeforeValidator(_dialect)] = "sqlite"
    key: Annotated[list[str], Listed] | None = None
    """The columns that pass through, so that a result can be joined to its applicant. By default, the ids."""


@dataclass(frozen=True)
class Export:
    """The file, its test cases, and how it was checked."""

    model: str
    data: bytes
    cases: list[Case]
    file_was_run: bool
    """If not, the steps that it was written from were run on another engine."""
    proof: Message
    warnings: list[str]

    @property
    def cases_file(self) -> bytes:
        """The test cases as JSON, for whoever installs the export."""
        note = "Synthetic test cases. Each applicant is made up, and an export must give them what is expected."
        whole = {"model": self.model, "note": note, "cases": list(map(asdict, self.cases))}
        return json.dumps(whole, indent=1, ensure_ascii=False).encode()


@dataclass(frozen=True)
class _Written:
    """An export's bytes, and the results that an engine gave the test cases."""

    data: bytes
    results: list[Record]
    engine: str
    lacking: str | None = None
    """What it would take to run these very bytes, if the engine ran only the same steps."""
    live_cases: int = 0
    """How many of the cases a workbook works out whenever it is opened."""


def export(model: "Model", options: ExportOptions) -> Export:
    """Build and check an export. Raises if the format does not suit the model, or the results are not its own."""
    document, about_rare_values = _without_rare_values(model)
    version = read_version(document)
    credit_model = load_credit_model(version)
    if options.format in ("pmml", "xlsx") and not model.credit_model.estimator.is_a_card:
        raise InputError(
            f"Only a card can be exported as {options.format}, and {model.scorer} is not a sum of points. "
            "Export it as sql, python or json, or choose woe, scorecard or short-card."
        )
    if options.format != "json":
        edges = {name: spread.bins.edges or () for name, spread in version.baseline.columns.items()}
        credit_model = taking_scores(credit_model, version.policy.rule_columns, edges)
    program = None
    if has_steps(credit_model.estimator) and not credit_model.inputs.texts:
        program = build(model.name, credit_model, version.policy)
    cases = synthetic_cases(program, credit_model, version.policy, by_steps=options.format != "json")
    records = [case.applicant for case in cases]
    referred = 0
    if options.format == "json":
        written = _as_json(model, program, records, document)
    elif program is None:
        raise InputError(
            f"{credit_model.estimator.title} cannot be exported as {options.format}, because Creditbench has no steps "
            "that write its workings out. Export it as json, which another Creditbench with this scorer can import."
        )
    else:
        _try_awkward_cells(credit_model, version.policy, program, options.format)
        referred = referred_in_place_of_declined(credit_model, version.policy, cases)
        if options.format == "sql":
            written = _as_sql(program, records, options.dialect, _keys(model, options.key))
        else:
            written = _by_way_of_python(program, credit_model.inputs, cases, options.format)
    about_texts = encoder_notices(credit_model.inputs)
    if options.format != "json":
        about_texts += score_notices(credit_model)
    proof = _proof(written, cases, bool(program and program.card), referred, about_texts)
    warnings = [*model.cautions(), *map(str, about_rare_values)]
    if credit_model.estimator.is_a_card:
        warnings += map(str, model.points().warnings)
    if not model.version:
        warnings.append(str(Message("export-not-frozen")))
    return Export(model.name, written.data, cases, not written.lacking, proof, warnings)


def write_export(model: "Model", options: ExportOptions, out: Path) -> dict[str, Any]:
    """Write the export, and its test cases beside it. It returns what `export` prints."""
    cases_out = out.with_name(f"{out.name}.cases.json")
    check_writable(out)
    made = export(model, options)
    write_bytes(out, made.data)
    write_bytes(cases_out, made.cases_file)
    return versioned(
        {
            "model": made.model,
            "format": options.format,
            "out": str(out),
            "cases_out": str(cases_out),
            "cases": len(made.cases),
            "file_was_run": made.file_was_run,
            "verdict": made.proof,
            "warnings": made.warnings,
        }
    )


def _without_rare_values(model: "Model") -> tuple[dict[str, Any], list[Message]]:
    """Return its document with no value that could point to a borrower, and what must be said about that.

    A version that was frozen with its rare values keeps them in the store, and loses them here.
    """
    document = model.document()
    stored = read_version(document)
    if stored.inputs.is_trimmed:
        return document, []
    own_counts = OwnCounts(stored)
    version = trimmed(stored, Forgetting.of(model.study.loans) if model.has_run else own_counts.forgetting)
    warnings = [Message("export-uncounted", column=name, levels=own) for name, own in own_counts.uncounted.items()]
    if columns := [name for name in version.inputs.watched if version.inputs.seen[name].has_rare_levels]:
        warnings.append(Message("export-trimmed", columns=columns))
    origin = version.origin.replace(trimmed_from=fingerprint(document))
    return version.replace(origin=origin).as_json(), warnings


def id_columns(model: "Model") -> list[str]:
    """The training file's ids. A name that Creditbench gave to a nameless column is in no database."""
    ids = [column.name for column in model.credit_model.inputs.columns if column.role == "id"]
    return [name for name in ids if not re.fullmatch(r"column_\d+", name)]


def _keys(model: "Model", stated: list[str] | None) -> list[str]:
    if stated is None:
        return id_columns(model)
    return [] if stated == ["none"] else stated


def _try_awkward_cells(credit_model: CreditModel, policy: Policy, program: Program, format: Format) -> None:
    """Run the awkward cases. They are not handed over, because a typed column could not hold them."""
    cases = awkward_cases(program, credit_model, policy)
    records = [case.applicant for case in cases]
    if format == "sql":
        results = engines.run_query(sql.query(program, "sqlite"), "sqlite", program, (), records)
        engines.check_awkward(cases, results, "SQLite")
    else:
        engines.check_awkward(cases, list(map(python.loaded(python.module_text(program)), records)), "Python")


def _as_sql(program: Program, records: list[Record], dialect: str, keys: list[str]) -> _Written:
    query = sql.query(program, dialect, keys)
    # Without a byte-order mark, SQL Server's tools read a file in the computer's own code page.
    data = query.encode("utf-8-sig" if dialect == "tsql" else "utf-8")
    if engines.has_engine(dialect):
        return _Written(data, engines.run_query(query, dialect, program, keys, records), sql.DIALECTS[dialect])
    results = engines.run_query(sql.query(program, "sqlite", keys), "sqlite", program, keys, records)
    return _Written(data, results, "SQLite", lacking=sql.DIALECTS[dialect])


def _as_json(model: "Model", program: Program | None, records: list[Record], document: dict[str, Any]) -> _Written:
    # The figures are worked out on a `Model`, whose module imports this one.
    from creditbench.workbench.report.figures import with_report

    if not model.version:
        document = with_report(model, document)
    data = version_file(model.name, document, latest_commentary(model))
    again = read_version(read_version_file(data)[1])
    results = expected_results(program, load_credit_model(again), again.policy, records, by_steps=False)
    return _Written(data, results, "a fresh import")


def _by_way_of_python(program: Program, inputs: InputRules, cases: list[Case], format: Format) -> _Written:
    module = python.module_text(program)
    score = python.loaded(module)
    results = [score(case.applicant) for case in cases]
    if format == "python":
        return _Written(module.encode(), results, "Python")
    if format == "pmml":
        return _Written(pmml.document(program), results, "Python", lacking="a PMML evaluator")
    from creditbench.exports.workbook import MOST_CASES, workbook

    some = [cases[at] for at in np.unique(np.linspace(0, len(cases) - 1, MOST_CASES).astype(int))]
    return _Written(workbook(program, inputs, some), results, "Python", "a spreadsheet program", live_cases=len(some))


def _proof(written: _Written, cases: list[Case], is_card: bool, referred: int, about_texts: list[Message]) -> Message:
    """Say what was run and what agreed. Raises unless every case had its expected results.

    `referred` counts the cases that the export is expected to refer although Creditbench declines them.
    """
    gap = engines.largest_gap(cases, written.results, written.engine)
    ran = {"cases": len(cases), "engine": written.engine}
    if written.lacking:
        sentences = [Message("export-steps-ran", target=written.lacking, **ran)]
    else:
        sentences = [Message("export-ran", **ran)]
    if referred:
        sentences.append(Message("export-agreed-but-referred", gap=gap, referred=referred))
    else:
        sentences.append(Message("export-agreed", gap=gap))
    if is_card:
        sentences.append(Message("export-card-agreed"))
    if "expected_loss" in cases[0].expected:
        sentences.append(Message("export-offers-agreed"))
    if written.live_cases:
        sentences.append(Message("export-in-workbook", live=written.live_cases))
    elif written.lacking:
        sentences.append(Message("export-run-it-yourself", target=written.lacking))
    return paragraph(sentences + about_texts)
