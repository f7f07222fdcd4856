"""What a runtime can do. Callers ask this, and never which runtime it is."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Abilities:
    """Known from the settings alone, before any model is loaded or any server is called."""

    continues_replies: bool
    """It can be handed the opening words of its reply, and goes on from them."""
    repeats_exactly: bool
    """One prompt always gets one answer, so asking again tells nothing."""
    counts_tokens: bool
    """Its tokenizer is at hand, so a prompt's length is known before it is sent."""
    streams: bool
    """It shows a text while it writes it."""
    is_metered: bool
    """Its calls may cost money."""
    takes_key: bool
    """Its calls may need an API key."""
    shares_prefixes: bool
    """It computes once what prompts start with in common, so its time goes by the other tokens and not by calls."""
    reads_by_fact: bool = False
    """It can read a fact once, and use that reading for every applicant who has the fact."""


IN_PROCESS = Abilities(
    continues_replies=True,
    repeats_exactly=True,
    counts_tokens=True,
    streams=True,
    is_metered=False,
    takes_key=False,
    shares_prefixes=True,
)
OVER_HTTP = Abilities(
    continues_replies=False,
    repeats_exactly=False,
    counts_tokens=False,
    streams=False,
    is_metered=True,
    takes_key=True,
    shares_prefixes=False,
)
