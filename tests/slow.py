"""Parameters that `make test` leaves to `make test-slow`."""

import pytest

from turnlog_service.systems import registry


def slow(*values):
    return [pytest.param(value, marks=pytest.mark.slow) for value in values]


def every_system(quick):
    """The ids of all installed systems, of which `make test` plays only those in `quick`."""
    return [*quick, *slow(*(system_id for system_id in registry.installed() if system_id not in quick))]
