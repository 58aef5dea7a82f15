from dataclasses import dataclass
from json import loads

import pytest
from hypothesis import settings

from noctule.cli.main import run

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return loads(self.out)

    def refusal(self, code=2):
        """The one sentence of a refused command."""
        assert self.code == code, self.out + self.err
        assert self.out == ""
        return self.err.splitlines()[-1]


@pytest.fixture
def noctule(capsys):
    """Runs the command line in this process."""

    def call(*arguments):
        capsys.readouterr()
        code = run([str(argument) for argument in arguments])
        return Outcome(code, *capsys.readouterr())

    return call
