"""A model file whose fingerprint fits, but which could not be stored or could not decide."""

import json

import pytest

import creditbench
from creditbench import InputError
from creditbench.lending.version import fingerprint
from creditbench.store.model_files import read_version_file
from creditbench.store.store import Store
from creditbench.workbench.frozen import import_version
from tests.books import portfolio_of, with_cutoff


@pytest.fixture
def document():
    version = with_cutoff(creditbench.run(portfolio_of(), scorers="logistic")).freeze("logistic", "personal")
    return Store().versions.document(version.name)


def file_of(document, model="personal"):
    return json.dumps({"model": model, "fingerprint": fingerprint(document), "version": document}).encode()


def test_half_a_surrogate_pair_is_refused(document):
    document["origin"]["portfolio"] = "\ud83d"
    with pytest.raises(InputError, match="not a model"):
        read_version_file(file_of(document))


def test_damage_that_no_pd_depends_on_is_refused(document):
    assert read_version_file(file_of(document)) == ("personal", document)
    # Only the flags read the number of training rows.
    document["inputs"]["rows"] = 10**400
    with pytest.raises(InputError, match="too large to convert"):
        read_version_file(file_of(document))


def test_an_odd_version_number_is_refused_with_the_way_out(document):
    for number in ["01", "0", "-1", "\u0661", "²", "", "1@2", "1.5", "9" * 5000]:
        with pytest.raises(InputError, match=r"no valid version number.*--name"):
            import_version(Store(), file_of(document, f"personal@{number}"))
    assert import_version(Store(), file_of(document, "personal@01"), "other") == "other@1"
    for format in (0, "1", True, None):
        with pytest.raises(InputError, match="as its format"):
            read_version_file(file_of(document | {"format": format}))


def test_a_model_must_say_when_it_was_frozen(document):
    for frozen in ("last week", "2024-05-01", "0001-01-01T00:00+10:00"):
        document["origin"]["frozen"] = frozen
        with pytest.raises(InputError, match="not the time at which"):
            read_version_file(file_of(document))
    del document["origin"]["frozen"]
    with pytest.raises(InputError, match=r"damaged.*frozen' is required"):
        read_version_file(file_of(document))
