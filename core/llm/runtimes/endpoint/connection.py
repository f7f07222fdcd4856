"""Trying an endpoint, with nobody's data: its list of models, and one question."""

from creditbench.errors import StoppedError
from creditbench.llm.budget import Budget
from creditbench.llm.questions import Question
from creditbench.llm.settings import LLMSettings

_QUESTIONS = {
    "json": 'Reply with this JSON object: {"default_probability": 0.5, "prediction": 1, "reasoning": "test"}',
    "likelihood": "Is water wet? Answer Yes or No.",
}


def offered_models(settings: LLMSettings, api_key: str | None) -> tuple[str, ...]:
    """The names in the server's own list; none if it gives no list."""
    from creditbench.llm.runtimes.endpoint.runtime import EndpointRuntime

    return EndpointRuntime(settings, Budget(None), api_key).describe_server().models


def try_connection(settings: LLMSettings, api_key: str | None) -> str:
    """Say how the server answered, or raise why it did not."""
    from creditbench.llm.runtimes.endpoint.runtime import EndpointRuntime

    runtime = EndpointRuntime(settings.replace(retries=0), Budget(None), api_key)
    answers = None
    if settings.task == "likelihood":
        answers = ("Yes", "No")
    question = Question([{"role": "user", "content": _QUESTIONS[settings.task]}], settings.task, answers)
    runtime.check([question])
    (reply,) = (reply for batch in runtime.answer([question]) for reply in batch.values())
    if reply.error:
        raise StoppedError(f"The server gave no usable reply: {reply.error}.")
    adjusted = ""
    if runtime.adjustments:
        adjusted = f" To suit it: {', '.join(runtime.adjustments)}."
    return f"{settings.name} answered in {settings.task} mode, in {reply.seconds:.1f} s.{adjusted}"
