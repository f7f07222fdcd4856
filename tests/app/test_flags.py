"""Every flag of a command reaches a field of the typed settings that the command builds."""

import pytest
import typer

from creditbench.app.cli.main import app
from creditbench.app.cli.working import Manner
from creditbench.binning.scaling import Scaling
from creditbench.lending.later_sample import Watch
from creditbench.lending.outcome_cells import Joining
from creditbench.lending.policy_change import PolicyChange
from creditbench.llm.settings import LLMSettings
from creditbench.models.applicants import ApplicantReading
from creditbench.portfolio.files.layout import ReadOptions
from creditbench.portfolio.portfolio import PortfolioSettings
from creditbench.portfolio.split import SplitSettings
from creditbench.prompts.settings import PromptSettings
from creditbench.studies.settings import AblationSettings, CurveSettings, EvaluationSettings, RunSettings
from creditbench.workbench.log_watching import LogPart

LOADING = [ReadOptions, PortfolioSettings]
STUDY = [*LOADING, Manner, SplitSettings, LLMSettings, PromptSettings]


@pytest.mark.parametrize(
    ("command", "settings", "read_by_the_command"),
    [
        ("inspect", [*LOADING, SplitSettings], {"as_json", "text"}),
        ("run", [*STUDY, RunSettings, Scaling], {"name", "rejects", "flip", "drop", "text"}),
        ("ablate", [*STUDY, AblationSettings], {"name", "text"}),
        ("curve", [*STUDY, CurveSettings], {"name", "flip", "drop", "text"}),
        ("evaluate", [*LOADING, Manner, EvaluationSettings], {"name", "text"}),
        ("cutoff", [PolicyChange], {"scorer", "as_json"}),
        ("score", [ApplicantReading], {"out", "scorer", "reasons", "yes", "as_json"}),
        ("monitor", [ApplicantReading, Watch, LogPart], {"from_log", "out", "scorer", "yes", "as_json"}),
        ("outcomes", [ApplicantReading, Joining], {"out", "scorer", "undo", "by", "as_json"}),
        ("compare", [ApplicantReading, Watch], {"out", "as_json", "yes"}),
    ],
)
def test_no_flag_is_lost_on_its_way_to_the_settings(command, settings, read_by_the_command):
    parameters = typer.main.get_command(app).commands[command].params
    flags = {parameter.name for parameter in parameters if parameter.param_type_name == "option"}
    fields = {name for kind in settings for name in kind.model_fields}
    assert flags - fields == read_by_the_command
