"""Finding a message by its code and figures, in output that holds only its words."""

import re
import string

from creditbench.messages import _Formatter, wordings


def says(output, code, /, **params):
    """Whether a text, or one in a list, holds that message with these parameters. Its other ones may be anything."""
    pattern, fields = "", set()
    for words, field, specification, conversion in string.Formatter().parse(wordings()[code]):
        pattern += re.escape(words)
        fields.add(field)
        if field in params:
            value = _Formatter().convert_field(params[field], conversion)
            pattern += re.escape(_Formatter().format_field(value, specification))
        elif field:
            pattern += ".*?"
    assert set(params) <= fields, f"{code} does not have all of these parameters"
    texts = [output] if isinstance(output, str) else output
    # A figure at the start must not be the end of a longer one.
    return any(re.search(rf"(?<![0-9]){pattern}", text) for text in texts)
