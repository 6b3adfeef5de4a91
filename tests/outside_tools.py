"""A test whose outside tool is missing skips for users, and fails in CI."""

import os
import shutil

import pytest


def missing(what):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")


def need(program):
    """Its path."""
    return shutil.which(program) or missing(program)
