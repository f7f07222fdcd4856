"""The wheel holds all of the source. An editable install, as the other tests use, hides what it lacks."""

import tomllib

from tests.books import ROOT

SETUPTOOLS = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["tool"]["setuptools"]


def test_every_folder_of_source_is_listed():
    found = {
        ".".join([package, *file.parent.relative_to(ROOT / folder).parts])
        for package, folder in SETUPTOOLS["package-dir"].items()
        for file in (ROOT / folder).rglob("*.py")
    }
    assert found == set(SETUPTOOLS["packages"])


def test_every_asset_is_listed():
    assets = ROOT / "assets"
    listed = {file for pattern in SETUPTOOLS["package-data"]["creditbench.assets"] for file in assets.glob(pattern)}
    assert listed == {file for file in assets.rglob("*") if file.is_file() and file.suffix not in (".py", ".pyc")}
