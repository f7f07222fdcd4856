"""From the body of a chat completion to a reply."""

from dataclasses import replace
from typing import Any

from pydantic import BaseModel, ValidationError

from creditbench.errors import StoppedError
from creditbench.llm.questions import Question, Reply
from creditbench.llm.replies import (
    BadReplyError,
    first_line,
    parse_choice,
    parse_json_reply,
    pd_from_logprobs,
    without_thinking,
)
from creditbench.llm.runtimes.endpoint.faults import PassingFaultError
from creditbench.llm.tokens import USUAL_REPLY_TOKENS, estimated_tokens, fewest_tokens

NO_LOGPROBS = "The server gives no log-probabilities, which likelihood mode needs. Use JSON mode."
# Servers that cut prompts do so at a context of this many tokens or more.
_SMALLEST_CONTEXT = 256


class StillThinking(Reply):
    """The model spent the whole reply on thinking. It is paid for, and asked for again with other parameters."""


class _Token(BaseModel):
    token: str
    logprob: float | None = None
    top_logprobs: list["_Token"] | None = None


class _Logprobs(BaseModel):
    content: list[_Token] | None = None


class _Message(BaseModel):
    content: str | None = None
    refusal: str | None = None
    reasoning: Any = None
    reasoning_content: Any = None


class _Choice(BaseModel):
    message: _Message | None = None
    finish_reason: str | None = None
    logprobs: _Logprobs | None = None


class _UsageDetails(BaseModel):
    reasoning_tokens: int | None = None


class _PromptDetails(BaseModel):
    cache_write_tokens: int | None = None


class _Usage(BaseModel):
    prompt_tokens: int | None = None
    prompt_tokens_details: _PromptDetails | None = None
    completion_tokens: int | None = None
    completion_tokens_details: _UsageDetails | None = None


class _Completion(BaseModel):
    choices: list[_Choice] | None = None
    usage: _Usage | None = None


def read_completion(body: str, question: Question) -> Reply:
    """A reply, failed or not, with its token counts. Raises if the body is no chat completion."""
    try:
        completion = _Completion.model_validate_json(body)
    except ValidationError:
        raise PassingFaultError(f"the reply is no chat completion: {body[:120]!r}") from None
    if not completion.choices:
        raise PassingFaultError("the reply has no choices")
    usage = completion.usage or _Usage()
    if usage.prompt_tokens and _SMALLEST_CONTEXT <= usage.prompt_tokens < fewest_tokens(question):
        raise StoppedError(
            f"The server read only {usage.prompt_tokens} of about {estimated_tokens(question)} prompt "
            "tokens: it cuts long prompts. Raise its context size, or use fewer examples."
        )
    reply = Reply(
        raw=body,
        prompt_tokens=usage.prompt_tokens or estimated_tokens(question),
        completion_tokens=usage.completion_tokens or USUAL_REPLY_TOKENS[question.task],
        cache_write_tokens=(usage.prompt_tokens_details or _PromptDetails()).cache_write_tokens or 0,
    )
    if _ran_out_while_thinking(completion.choices[0], usage):
        return StillThinking(**vars(replace(reply, error="the model spent its reply on thinking")))
    try:
        return _with_result(reply, completion.choices[0], question)
    except BadReplyError as error:
        return replace(reply, error=str(error))


def _ran_out_while_thinking(choice: _Choice, usage: _Usage) -> bool:
    """Servers show thought in a field of its own, in the text, or only in the token counts."""
    if choice.finish_reason != "length":
        return False
    message, details = choice.message or _Message(), usage.completion_tokens_details or _UsageDetails()
    text = (message.content or "").strip().lower()
    has_thought_apart = bool(message.reasoning or message.reasoning_content or details.reasoning_tokens)
    is_in_the_text = text.startswith("<think") and "</think" not in text
    first_tokens = (choice.logprobs or _Logprobs()).content
    is_hidden_token = not text and bool(first_tokens and first_tokens[0].token.startswith("<think"))
    return has_thought_apart or is_in_the_text or is_hidden_token


def _with_result(reply: Reply, choice: _Choice, question: Question) -> Reply:
    message = choice.message or _Message()
    if question.task == "line":
        return replace(reply, text=first_line(message.content or ""))
    if message.refusal or choice.finish_reason == "content_filter":
        raise BadReplyError("the model refused")
    if question.answers:
        if choice.logprobs and choice.logprobs.content and choice.logprobs.content[0].top_logprobs:
            top = choice.logprobs.content[0].top_logprobs
            listed = [(each.token, each.logprob) for each in top if each.logprob is not None]
            return replace(reply, pd=pd_from_logprobs(listed, question.answers))
        if message.content:
            raise StoppedError(NO_LOGPROBS)
    elif choice.finish_reason == "length":
        raise BadReplyError("the reply was cut off")
    if not message.content:
        raise BadReplyError("the reply is empty")
    if question.task == "text":
        return replace(reply, text=without_thinking(message.content))
    if question.task == "choice":
        return replace(reply, text=parse_choice(message.content))
    pd, label, reasoning = parse_json_reply(message.content)
    return replace(reply, pd=pd, label=label, text=reasoning)
