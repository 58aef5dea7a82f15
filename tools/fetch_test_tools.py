"""Gets what the tests need from outside Python, so that they never reach the network themselves."""

import shutil
import subprocess
import sys
from pathlib import Path

from noctule.emulation.image import PICO, PICO_W
from noctule.errors import BadInput, Failure


def main(tools: Path) -> None:
    prefix = tools.resolve() / "micropython"
    if not (shutil.which("micropython") or (prefix / "bin/micropython").exists()):
        if shutil.which("micromamba"):
            subprocess.run(["micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge", "micropython"])
        else:
            print("Some tests need MicroPython's Unix port; install it, or micromamba.", file=sys.stderr)
    if not (shutil.which("chromium") and (shutil.which("firefox-esr") or shutil.which("firefox"))):
        print("The cockpit's tests need two browsers; run `apt-get install chromium firefox-esr`.", file=sys.stderr)
    for image in (PICO, PICO_W):
        try:
            image.fetch()
        except (BadInput, Failure) as error:
            print(error, file=sys.stderr)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
