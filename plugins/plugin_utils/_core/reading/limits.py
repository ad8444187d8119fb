"""Bounds on input, far above real use, so that a runaway file is refused quickly."""

MANIFEST_BYTES = 64 * 2**20
SNAPSHOT_BYTES = 1024 * 2**20
ARCHIVE_BYTES = 16 * 1024 * 2**20  # unpacked, with the logs that berth passes over
ARCHIVE_FILES = 500_000
CERTIFICATE_BYTES = 2**20
TEXT_CHARACTERS = 8 * 2**20  # a list or dictionary that arrives as text
KEY_CHARACTERS = 2_000  # the key of an edit
NESTING = 100
ALIAS_VALUES = 1_000_000  # what a file's YAML aliases may stand for; text counts once for each 100 characters
VARIABLE_VALUES = 2_000_000  # values in one variable
WORKLOADS = 5_000
EDITS = 1_000  # in one list
NODES = 50_000
