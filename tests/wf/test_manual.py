"""docs/workflows.md is true: its examples run, and it names every key."""

import re

import jsonschema
import yaml
from harness import ROOT, run
from wf.steps import SCHEMA, write

MANUAL = (ROOT / "docs/workflows.md").read_text()


def blocks(language):
    found = re.findall(rf"^```{language}\n(.*?)^```", MANUAL, re.MULTILINE | re.DOTALL)
    assert found
    return found


def test_the_examples_print_what_they_show():
    for text in blocks("yaml"):
        jsonschema.validate(yaml.safe_load(text), SCHEMA)
        write(text.splitlines()[0].removeprefix("# "), text)
    for step in re.split(r"^\$ ", "".join(blocks("console")), flags=re.MULTILINE)[1:]:
        command, *shown = step.splitlines()
        done = run("bash", "-c", command)
        for line in shown:
            assert line.removeprefix("...") + "\n" in done.stdout + done.stderr, command


def keys_in(schema):
    if isinstance(schema, dict):
        yield from schema.get("properties", {})
        for part in schema.values():
            yield from keys_in(part)


def test_every_key_is_described():
    assert [key for key in keys_in(SCHEMA) if not re.search(rf"`{key}[`:]| {key}: ", MANUAL)] == []
