"""`pytest --hsapy-check`. A launch from Python fails its own test; what C code or a child finds fails the session."""

import os
import tempfile

import pytest

from hsapy import settings
from hsapy.control.checks import ledger


class Checks:
    def __init__(self, config: pytest.Config) -> None:
        settings.enable_checks(config.getoption("hsapy_seed"), config.getoption("hsapy_suppress"))
        try:
            settings.check()
            ledger.read_suppressions()
        except settings.SettingError as error:
            raise pytest.UsageError(str(error)) from None
        if not settings.findings_folder():  # Otherwise this is an xdist worker, or under `hsapy run --check`.
            folder = tempfile.TemporaryDirectory(prefix="hsapy-findings-", ignore_cleanup_errors=True)
            config.add_cleanup(folder.cleanup)
            os.environ[settings.FINDINGS_VARIABLE] = folder.name
        self.findings: list[ledger.Report] = []

    def pytest_report_header(self) -> str:
        return f"hsapy: checking, with --hsapy-seed {settings.seed()}"

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        reports = ledger.collect(settings.findings_folder())
        self.findings = [report for report in reports if not report["raised"]]
        if self.findings and not session.exitstatus:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self.findings:
            terminalreporter.section("hsapy findings", red=True)
        for finding in self.findings:
            terminalreporter.line(finding["message"])
