import math

import pytest

from creditbench.llm.replies import BadReplyError, parse_choice, parse_json_reply, pd_from_logprobs


@pytest.mark.parametrize(
    "text",
    [
        '{"default_probability": 0.15}',
        'Sure!\n```json\n{"default_probability": "0.15", "reasoning": "a } b"}\n```',
        '<think>{"default_probability": 0.9}</think>{"default_probability": 0.15}',
        '{"default_probability": "15%"}',
        '{"default_probability": 15 %}',
        '{"result": {"default_probability": 0.15}}',
    ],
)
def test_replies_as_models_write_them(text):
    assert parse_json_reply(text)[0] == pytest.approx(0.15)


@pytest.mark.parametrize(
    "text",
    [
        "I cannot help with that.",
        '{"default_probability": 15}',
        '{"default_probability": -0.1}',
        '{"default_probability": NaN}',
        '{"default_probability": null}',
        '{"default_probability": true}',
        '{"default_probability": 0.2, "reasoning": "cut o',
        '<think>{"default_probability": 0.9}',
        pytest.param('{"a": ' * 100_000, id="objects without end"),
        '{"default_probability": 0.1} or {"default_probability": 0.9}',
    ],
)
def test_nothing_is_guessed(text):
    with pytest.raises(BadReplyError):
        parse_json_reply(text)


def test_log_probabilities():
    def pd(**shares):
        return pd_from_logprobs([(token, math.log(p)) for token, p in shares.items()] + [("Yes", -9999)], ("Yes", "No"))

    assert pd(Yes=0.1, yes=0.1, No=0.6) == pytest.approx(0.25)
    assert pd(No=0.99, The=0.001) == pytest.approx(0.001 / 0.991)
    for shares in ({"No": 0.6}, {"The": 0.9}):
        with pytest.raises(BadReplyError):
            pd(**shares)


@pytest.mark.parametrize(
    ("text", "choice"),
    [("No", "No"), ("yes.", "Yes"), ("<think>No</think>\n**UNKNOWN**", "Unknown"), ("No, he rents.\nYes", "No")],
)
def test_a_choice_as_models_write_it(text, choice):
    assert parse_choice(text) == choice


@pytest.mark.parametrize("text", ["No information is given.", "Yes/No", "Nothing", "Maybe", "...", "<think>Yes"])
def test_anything_else_is_no_choice(text):
    with pytest.raises(BadReplyError):
        parse_choice(text)
