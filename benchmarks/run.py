"""All benchmarks, as tables. Run: python benchmarks/run.py [SECTION ...] [--seed N] [--data DIR]

Designs and parameters are drawn from the seed. DIR may hold real tables to use instead:
bcitoolbox/localization.csv, bcitoolbox/flash_beep.csv and mohl2020/trials.csv.
"""

import argparse
import os
import platform
import subprocess
import sys
import tempfile
from pathlib import Path

import features
import gpu
import peer


def script(name, *arguments):
    """Reading and the report are timed in a fresh process, with their imports."""
    print(flush=True)
    subprocess.run([sys.executable, Path(__file__).with_name(name), *arguments], check=True)


SECTIONS = {
    "peer": peer.run,
    "peer-large": peer.run_large,
    "many-cues": peer.run_many_cues,
    "fits": features.run_fits,
    "commands": features.run_commands,
    "cores": features.run_cores,
    "gpu": gpu.run,
    "reading": lambda seed, data: script("reading.py"),
    "report": lambda seed, data: script(
        "report.py", *[data / "mohl2020/trials.csv"] if data else []
    ),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--data", type=Path, metavar="DIR")
    chosen = parser.parse_args()
    if strange := set(chosen.sections) - set(SECTIONS):
        parser.error(f"no section {strange.pop()!r}")
    print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    with tempfile.TemporaryDirectory() as cache:
        os.environ["JAX_COMPILATION_CACHE_DIR"] = cache
        for name in chosen.sections or [each for each in SECTIONS if each != "gpu"]:
            SECTIONS[name](chosen.seed, chosen.data)
