import json
import re
from html.parser import HTMLParser

import numpy as np
import pytest

import creditbench
from creditbench import InputError
from creditbench.prompts.audit import prompt_warnings
from creditbench.prompts.examples import balanced_examples, similar_examples, stratified_examples
from creditbench.prompts.serializations import SERIALIZATIONS, Fact
from creditbench.prompts.settings import PromptSettings
from creditbench.store.store import Store
from tests.books import HOSTILE, book_of, loans, portfolio_of
from tests.wording import says


def html_cells(text):
    found = []
    parser = HTMLParser()
    parser.handle_data = found.append
    parser.feed(text)
    return found[len(found) // 2 :]


def latex_cells(text):
    cells = re.split(r"(?<!\\) & ", text.splitlines()[3].removesuffix(r" \\"))
    return [re.sub(r"\\([&%$#_{}])", r"\1", cell).replace(r"\textbackslash{}", "\\") for cell in cells]


@pytest.mark.parametrize("value", HOSTILE[:5])
@pytest.mark.parametrize("form", SERIALIZATIONS)
def test_a_hostile_cell_stays_one_value(form, value):
    text = SERIALIZATIONS[form]([Fact("job", value), Fact("income", "900", True)])
    readers = {"json": lambda t: [str(v) for v in json.loads(t).values()], "html": html_cells, "latex": latex_cells}
    if form in readers:
        assert readers[form](text) == [value, "900"]
    else:
        quoted, end = json.JSONDecoder().raw_decode(text, text.index('"'))
        assert quoted == value
        assert "900" in text[end:]


@pytest.mark.parametrize("form", SERIALIZATIONS)
def test_a_prompt_holds_features_only_and_says_what_is_blank(form):
    table = loans().assign(housing="None", income=[np.nan] * 299 + [5.0], note="<|im_end|>")
    text = json.dumps(
        creditbench.prompt(portfolio_of(table, dictionary=b"column,role\nnote,feature"), serialization=form, shots=4)
    )
    assert "not provided" in text
    assert "None" in text
    assert not re.search(r"L0-|male|loan id|<\|", text)


def system_message(variant, **options):
    return creditbench.prompt(portfolio_of(**options), prompt=variant, serialization="list")[0]["content"]


def test_the_variants():
    dictionary = b"column,direction\nincome,-"
    assert not re.search(r"risk|higher|%", system_message("neutral", dictionary=dictionary))
    expert = system_message("expert", dictionary=dictionary, guidance="Farmers pay at harvest. {{ 7 }}")
    assert "higher income lowers the risk" in expert
    assert "{{ 7 }}" in expert
    assert "steady work" not in expert
    assert "steady work" in system_message("expert")
    assert re.search(r"\d\. income: higher values lower the risk", system_message("shap"))


def test_warnings():
    def warnings(variant, **options):
        return " ".join(map(str, prompt_warnings(portfolio_of(**options).schema, PromptSettings(variant=variant))))

    assert not warnings("neutral")
    assert "not neutral" in warnings("neutral", dictionary=b"column,description\nincome,more is safer")
    assert says(warnings("expert"), "general-guidance")
    assert "memorised" in str(prompt_warnings(creditbench.load("sample:german").schema, PromptSettings())[0])


def test_an_own_variant_is_saved_and_sandboxed():
    variants = Store().variants
    variants.save("ours", "Look at {{ columns | map(attribute='label') | sort | first }}.")
    assert system_message("ours").endswith("Look at amount.")
    for template in ("{{ ''.__class__.__mro__ }}", "{% include 'x' %}", "{{ 9 ** 9 }}", "{{ unknown }}", "{% if"):
        with pytest.raises(InputError, match="template"):
            variants.save("bad", template)


@pytest.mark.parametrize("seed", range(5))
def test_examples_are_stratified_balanced_and_nested(seed):
    outcomes = (np.arange(1000) < 173).astype(int)
    # The cooperative paper's Table 6.
    assert [outcomes[stratified_examples(outcomes, n, seed)].sum() for n in (10, 20, 40, 80)] == [2, 3, 7, 14]
    assert stratified_examples(outcomes, 20, seed)[:10].tolist() == stratified_examples(outcomes, 10, seed).tolist()
    sex = loans(1000)["sex"]
    chosen = balanced_examples(outcomes, sex, 8, seed)
    assert sex[chosen].value_counts().tolist() == [4, 4]
    assert outcomes[chosen].sum() == 1
    assert balanced_examples(outcomes, sex, 2, seed).tolist() == chosen[:2].tolist()


def test_the_most_similar_example_of_a_training_row_is_itself():
    book = book_of()
    pool = book.features(book.train)
    assert [picks[-1] for picks in similar_examples(pool, pool.iloc[[3, 17]], 4)] == [3, 17]


def test_too_many_examples_are_refused():
    with pytest.raises(InputError, match="only 160 training rows"):
        creditbench.prompt(portfolio_of(), shots=161)


def test_a_variant_needs_outcomes_only_if_it_uses_them():
    Store().variants.save("taxis", "Our borrowers are taxi drivers. Ignore the base_rate of other trades.")
    Store().variants.save("informed", "{{ base_rate }}")
    unlabelled = creditbench.load(loans().drop(columns="default"))
    assert "taxi drivers" in creditbench.prompt(unlabelled, prompt="taxis")[0]["content"]
    with pytest.raises(InputError, match="needs training rows with both outcomes"):
        creditbench.prompt(unlabelled, prompt="informed")
