"""A plain install needs none of the extras, and says how to get one that is needed."""

import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

import creditbench
from creditbench.extras import EXTRAS
from tests.books import portfolio_of

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
OPTIONAL = [library for extra in EXTRAS for library in extra.libraries]
DEFAULT_MODELS_WORK = """
import sys
from pathlib import Path
from creditbench.llm.questions import Question
from creditbench.llm.runtimes.local.host import open_model

model = open_model(Path(sys.argv[1]), "auto", "int8")
list(model.prepare())
model.score([Question([{"role": "user", "content": "Will they default ?"}], "likelihood", ("Yes", "No"))])
print(*sys.modules)
"""


def names(requirements):
    return {Requirement(each).name for each in requirements}


def test_each_extra_brings_its_libraries_and_a_plain_install_brings_none():
    for extra in EXTRAS:
        assert names(PROJECT["optional-dependencies"][extra.name]) == set(extra.libraries)
    assert not names(PROJECT["dependencies"]) & set(OPTIONAL)


def test_only_the_file_that_needs_an_extra_imports_it():
    importers = {}
    for file in (path for folder in ("core", "app", "pages") for path in (ROOT / folder).rglob("*.py")):
        for line in file.read_text(encoding="utf-8").splitlines():
            words = line.replace(".", " ").split()
            if len(words) > 1 and words[0] in ("import", "from") and words[1] in OPTIONAL:
                importers.setdefault(words[1], set()).add(file.name)
    assert importers == {
        "torch": {"on_torch.py"},
        "transformers": {"on_torch.py"},
        "xllamacpp": {"gguf.py"},
        "pyreadstat": {"statistical.py"},
    }


@pytest.mark.slow
def test_a_model_is_converted_and_scores_without_importing_an_extra(tmp_path):
    from tokenizers import Tokenizer, models, pre_tokenizers

    from tests.llm.tiny_models import published

    published("granite", tmp_path)
    tokenizer = Tokenizer(models.WordLevel({"unknown": 0, "Yes": 1, "No": 2}, "unknown"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    done = subprocess.run([sys.executable, "-c", DEFAULT_MODELS_WORK, tmp_path], capture_output=True, text=True)
    imported = set(done.stdout.split())
    assert "onnxruntime" in imported, done.stderr
    assert not imported & set(OPTIONAL)


def test_an_spss_file_without_its_extra_is_refused_with_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(creditbench.InputError, match=r'SPSS.* -m pip install "\.\[stats\]"'):
        creditbench.load(b"$FL2 and the rest of the file")


@pytest.mark.parametrize(
    ("library", "extra", "options"), [("xllamacpp", "gguf", {}), ("torch", "torch", {"device": "cuda"})]
)
def test_a_model_without_its_extra_stops_with_the_install_command(library, extra, options, tmp_path, monkeypatch):
    monkeypatch.setattr("creditbench.extras.find_spec", lambda name: None if name == library else name)
    (tmp_path / "model.gguf").write_bytes(b"GGUF")
    model = tmp_path / "model.gguf" if extra == "gguf" else "nobody/not-downloaded"
    with pytest.raises(creditbench.StoppedError, match=rf'-m pip install "\.\[{extra}\]"'):
        creditbench.run(portfolio_of(), scorers="llm", llm=f"local:{model}", **options)
