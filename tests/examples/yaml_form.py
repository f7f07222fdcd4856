"""A serialization. JSON's quoting keeps a value from breaking out of its place."""

import json


def as_yaml(facts):
    return "\n".join(f"{json.dumps(fact.label)}: {json.dumps(fact.value)}" for fact in facts)
