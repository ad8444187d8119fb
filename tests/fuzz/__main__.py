"""Fuzzes one parser with atheris, which is installed by hand. Options after the name are libFuzzer's.

    PYTHONPATH=collections python -m tests.fuzz edit_key -max_total_time=120

An input that fails is left in .cache/fuzz. Mend the fault, and add the input to test_any_text.py.
"""

import sys
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["ansible_collections", "jmespath"]):
    import jmespath  # noqa: F401  berth imports it only when it is needed

    from tests.fuzz.targets import SAMPLES, WORDS


def main():
    targets = {target.__name__: target for target in SAMPLES}
    if len(sys.argv) < 2 or sys.argv[1] not in targets:
        sys.exit(f"Name one of: {', '.join(targets)}")
    program, name, *options = sys.argv
    folder = Path(".cache/fuzz", name)
    folder.mkdir(parents=True, exist_ok=True)
    for number, sample in enumerate(SAMPLES[targets[name]]):
        (folder / f"sample-{number}").write_text(sample, encoding="utf-8")
    words = folder.with_name("words")
    spelled = ("".join(f"\\x{byte:02x}" for byte in word.encode()[:60]) for word in WORDS)
    words.write_text("".join(f'"{word}"\n' for word in spelled))
    usual = [f"-dict={words}", f"-artifact_prefix={folder}-", "-timeout=5", "-max_total_time=60"]
    atheris.Setup([program, str(folder), *usual, *options], lambda data: targets[name](data.decode(errors="replace")))
    atheris.Fuzz()


main()
