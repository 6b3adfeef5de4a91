"""Coverage-guided fuzzing of one reader of `tests/readers.py`. It needs atheris.

    PYTHONPATH=tests python tests/suites/fuzz.py READER FOLDER [CPU_MINUTES]

FOLDER keeps the corpus from run to run, and in `findings` an input and a traceback for each place that failed.
An input fails if it raises anything but a refusal, or passes the cap on time or memory.
"""

import os
import random
import resource
import signal
import sys
import time
import traceback
from pathlib import Path

import atheris
from mutations import change_field, change_text

MOST_SECONDS = 10  # Of CPU time, for one input.
MOST_BYTES = 2 << 30
WATCHED = ["hsapy.compiler.hsail", "hsapy.compiler.amdgpu", "hsapy.control.code", "hsapy.tools", "hsapy.compiler.elf"]

with atheris.instrument_imports(include=WATCHED, enable_loader_override=False):
    from readers import READERS, REFUSALS

    import hsapy.compiler.amdgpu.translate
    import hsapy.compiler.hsail.text.parser
    import hsapy.compiler.hsail.translate  # noqa: F401


class TooSlow(BaseException):
    pass


def interrupt(_signal, _frame):
    raise TooSlow


class Campaign:
    def __init__(self, name, folder, minutes):
        self.name, self.reader, self.minutes = name, READERS[name], minutes
        self.samples = self.reader.samples()
        self.corpus, self.findings = folder / name / "corpus", folder / name / "findings"
        self.corpus.mkdir(parents=True, exist_ok=True)
        self.findings.mkdir(exist_ok=True)
        for number, sample in enumerate(self.samples):
            (self.corpus / f"sample-{number}").write_bytes(sample)
        self.inputs, self.failures = 0, set()
        self.started = time.process_time(), time.monotonic()

    def mutate(self, data, most_bytes, seed):
        chance = random.Random(seed)
        if chance.random() < 0.3:
            return atheris.Mutate(data, most_bytes)
        change = change_text if self.name == "hsail" else change_field
        return change(data, chance.choice([data, chance.choice(self.samples)]), chance)[:most_bytes]

    def try_input(self, data):
        self.inputs += 1
        signal.setitimer(signal.ITIMER_PROF, MOST_SECONDS)
        try:
            self.reader.read(data)
        except REFUSALS:
            pass
        except (Exception, TooSlow) as error:
            self.record(data, error)
        signal.setitimer(signal.ITIMER_PROF, 0)
        if time.process_time() - self.started[0] > 60 * self.minutes:
            self.finish()

    def record(self, data, error):
        frame = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.name != "interrupt"][-1]
        place = f"{type(error).__name__}-{Path(frame.filename).stem}-{frame.lineno}"
        if place not in self.failures:
            self.failures.add(place)
            (self.findings / f"{place}.input").write_bytes(data)
            (self.findings / f"{place}.txt").write_text(
                ascii(error) + "\n" + "".join(traceback.format_tb(error.__traceback__))
            )

    def finish(self):
        cpu, wall = (time.process_time() - self.started[0]) / 60, (time.monotonic() - self.started[1]) / 60
        spent = f"{self.inputs} inputs in {cpu:.1f} CPU minutes and {wall:.1f} by the clock"
        print(f"{self.name}: {spent}; {len(self.failures)} findings", flush=True)
        os._exit(bool(self.failures))  # libFuzzer never returns.


def main(name, folder, minutes="15"):
    campaign = Campaign(name, Path(folder), float(minutes))
    resource.setrlimit(resource.RLIMIT_AS, (MOST_BYTES, MOST_BYTES))
    signal.signal(signal.SIGPROF, interrupt)
    options = [sys.argv[0], str(campaign.corpus), "-max_len=32768", f"-artifact_prefix={campaign.findings}/"]
    atheris.Setup(options, campaign.try_input, custom_mutator=campaign.mutate)
    atheris.Fuzz()


main(*sys.argv[1:])
