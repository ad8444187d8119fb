from tests.kinds_from_openapi import KINDS, KINDS_FILE, as_text, derive


def test_the_fields_that_edits_know_are_the_api_servers(control_plane):
    derived = derive(control_plane)
    assert len(derived["kinds"]) == sum(map(len, KINDS.values()))
    assert KINDS_FILE.read_text() == as_text(derived), "run: python -m tests.kinds_from_openapi"
