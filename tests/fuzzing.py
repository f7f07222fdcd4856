"""Feeds damaged input to each parser, under caps on processor time and memory.

`python -m tests.fuzzing files,values 0 1000` tries the seeds from 0 to 999 on those parsers. It prints a line for each
input that ends in anything but a result or a clear refusal.
"""

import faulthandler
import gzip
import io
import json
import resource
import sys
import tempfile
import time
import traceback
from contextlib import suppress
from functools import cache
from os import environ
from pathlib import Path
from random import Random

import pandas as pd

import creditbench
from creditbench.errors import InputError, StoppedError
from creditbench.lending.version import fingerprint
from creditbench.llm.questions import Question
from creditbench.llm.runtimes.endpoint.faults import PassingFaultError
from creditbench.llm.runtimes.endpoint.replies import read_completion
from creditbench.portfolio.expressions.evaluation import evaluate
from creditbench.portfolio.expressions.scope import Scope
from creditbench.store.store import Store
from creditbench.workbench.frozen import import_version
from tests.books import FAULTS, loans, portfolio_of, with_cutoff
from tests.caps import time_cap
from tests.fake_endpoint import completion
from tests.fuzz_inputs import (
    JSON_VALUES,
    VALUES,
    code_that_makes,
    damaged,
    damaged_file,
    damaged_json,
    expression,
    with_code,
)

# A good input takes hundredths of a second, and the process under half a gigabyte.
_SECONDS, _BYTES = 10, 3 << 30
_TABLE = loans(30).assign(opened=pd.date_range("2021-01-25", periods=30))
_ARFF = """% Loans
@relation loans
@attribute 'net pay' numeric
@attribute housing {own,rent}
@data
1200,'it\\'s rented' % a note
?,own
"""
_DICTIONARY = (
    'column,label,kind,codes,missing,decimal\nincome,Pay,number,,-1;99,","\nhousing,Home,category,own=a;rent=b,,\n'
)
_MESSAGES = [{"role": "user", "content": "Will this applicant default?"}]
_QUESTIONS = [
    Question(_MESSAGES, "likelihood", ("Yes", "No")),
    *[Question(_MESSAGES, task) for task in ("json", "json", "text", "line")],
]
_REPLY = '<think>{"a": 1}</think>```json\n{"default_probability": 15%, "prediction": 0, "reasoning": "Low pay."}\n```'


@cache
def _good_files():
    text = _TABLE.to_csv(index=False)
    report = f"Loans in 2021\n\n{_TABLE.to_csv(index=False, sep=';', decimal=',')}Total;;;\n"
    _TABLE.to_excel(workbook := io.BytesIO(), index=False)
    _TABLE.to_stata(stata := io.BytesIO(), write_index=False, time_stamp=pd.Timestamp(0))
    return [
        *[text.encode(), report.encode("utf-16"), text.replace(",", " ").encode(), _ARFF.encode()],
        *[gzip.compress(text.encode(), mtime=0), _TABLE.to_parquet(), workbook.getvalue(), stata.getvalue()],
        *[(FAULTS / name).read_bytes() for name in ("percent.applicants.xlsx", "spss.sav", "sas.xpt")],
    ]


def files(random):
    creditbench.load(damaged_file(random.choice(_good_files()), random))


def values(random):
    usual = random.choice(VALUES)
    cells = [usual] * 6 + [damaged(random.choice([usual, *VALUES[:2]]), random) for _ in range(6)]
    creditbench.load(pd.DataFrame({damaged("age", random): cells, "amount": random.choices(VALUES, k=12)}))


def dictionaries(random):
    creditbench.load(_TABLE, dictionary=damaged(_DICTIONARY, random).encode())


@cache
def _portfolio():
    return portfolio_of(_TABLE)


def expressions(random):
    text, table = expression(random), _portfolio().table
    if random.random() < 0.3:
        text = damaged(text, random)
    scope = Scope.of(_portfolio().schema.columns, table)
    evaluate(random.choice([scope.value, scope.condition])(text, "a rule"), table)


def replies(random):
    top = [{"token": "Yes", "logprob": -0.5}, {"token": "No", "logprob": -1.0}]
    body = completion(damaged(_REPLY, random), logprobs={"content": [{**top[0], "top_logprobs": top}]})
    if random.random() < 0.5:
        body = damaged_json(body, random)
    with suppress(PassingFaultError, StoppedError):
        reply = read_completion(json.dumps(body), random.choice(_QUESTIONS))
        assert reply.pd is None or 0 <= reply.pd <= 1


@cache
def _good_models():
    scorers = ["logistic", "woe", "lightgbm", "xgboost", "random-forest"]
    run = creditbench.run(portfolio_of(loans(200), derive="burden=amount / income"), scorers=",".join(scorers))
    with_cutoff(run).choose_cutoff("logistic", cutoff=0.3, decline_when="Burden=burden > 6 AND housing LIKE 'r%'")
    return [Store().versions.document(run.freeze(scorer, scorer).name) for scorer in scorers]


def models(random):
    document = damaged_json(random.choice(_good_models()), random)
    # The fingerprint is made to fit, or it would refuse them all.
    whole = {"model": "damaged", "fingerprint": fingerprint(document), "version": document}
    model = creditbench.Model(import_version(Store(), json.dumps(whole).encode()))
    model.score(_TABLE.head(3))
    model.decide(_TABLE.iloc[0].to_dict())


def model_names(random):
    document = _good_models()[1]
    name = random.choice([damaged("personal@12", random), random.choice(JSON_VALUES)])
    whole = {"model": name, "fingerprint": fingerprint(document), "version": document}
    creditbench.Model(import_version(Store(), json.dumps(whole).encode()))


def model_code(random):
    """Code in any part of a model's file stays a text, in what decides and in every export."""
    marker = Path(environ["CREDITBENCH_HOME"]) / "marker"
    document = with_code(random.choice(_good_models()[:2]), code_that_makes(marker), random)
    whole = {"model": "damaged", "fingerprint": fingerprint(document), "version": document}
    try:
        model = creditbench.Model(import_version(Store(), json.dumps(whole).encode()))
        model.decide(_TABLE.iloc[0].to_dict())
        model.export(marker.with_name("export"), random.choice(["python", "sql", "pmml", "json"]))
    finally:
        assert not marker.exists()


PARSERS = {
    parser.__name__: parser
    for parser in (files, values, dictionaries, expressions, replies, models, model_names, model_code)
}


def fault_of(parser, seed):
    """None if the parser gives a result or an `InputError`."""
    # Compiled code does not heed the timer, so the system ends the process a little later.
    resource.setrlimit(resource.RLIMIT_CPU, (int(time.process_time()) + 2 * _SECONDS, resource.RLIM_INFINITY))
    try:
        with time_cap(_SECONDS), suppress(InputError):
            parser(Random(seed))
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        own = [frame for frame in traceback.extract_tb(error.__traceback__) if "site-packages" not in frame.filename]
        return f"{error!r:.120} in {' > '.join(frame.name for frame in own[-4:])}"
    return None


def main(names, first, last):
    faulthandler.enable()
    resource.setrlimit(resource.RLIMIT_DATA, (_BYTES, _BYTES))
    if "model" in names:
        # Fitting them is no part of any one input's time.
        _good_models()
    for name in names.split(","):
        for seed in range(int(first), int(last)):
            # If the process dies, this shows on which input.
            print(name, seed, file=sys.stderr, flush=True)
            if fault := fault_of(PARSERS[name], seed):
                print(name, seed, fault, flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as environ["CREDITBENCH_HOME"]:
        main(*sys.argv[1:])
