"""The fuzzer's properties, on seeded mutations of its samples and on the inputs that once broke them."""

import random

import pytest

from tests.fuzz import targets
from tests.fuzz.targets import SAMPLES, WORDS

pytestmark = pytest.mark.filterwarnings("ignore:deprecated string literal syntax")


def mutated(rng, samples):
    text = rng.choice(samples)
    for _ in range(rng.randint(1, 3)):
        start, other = rng.randint(0, len(text)), rng.choice(samples)
        piece = rng.choice(["", rng.choice(WORDS), rng.choice(WORDS), other[rng.randrange(len(other)) :][:12]])
        text = text[:start] + piece + text[start + rng.choice([0, 0, 1, 4]) :]
    return text


@pytest.mark.parametrize("target", SAMPLES)
def test_mutated_samples(target):
    rng = random.Random(target.__name__)
    for text in [*SAMPLES[target], *(mutated(rng, SAMPLES[target]) for _ in range(500))]:
        target(text)


@pytest.mark.parametrize(
    ("target", "text"),
    [
        (targets.edit_key, "a.labels.b['c'].d"),
        (targets.edit_target, "ceil(to_number('1e999'))"),
        (targets.edit_list, r"[{'action': 'put', 'key': 'a', 'value': '\ud800'}]"),
        (targets.port_forms, "'[.'#"),
        (targets.list_text, "[1e999]"),
        (targets.list_text, "[NaN]"),
        (targets.socket_table, "0: 0100007F:0050 00000000:0000 0A"),
    ],
)
def test_what_once_failed(target, text):
    target(text)


@pytest.mark.parametrize("start", ["", "a="])
def test_a_run_of_spaces_is_read_in_one_pass(start):
    # Read again from each space, this would take hours.
    targets.selector(f"{start}{' ' * 1_000_000}(")
