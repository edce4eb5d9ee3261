"""Public data files, fetched once and checked against their checksums."""

import os
from collections.abc import Mapping
from pathlib import Path

from cuefit.errors import CuefitError


def download(
    base_url: str, checksums: Mapping[str, str], name: str, cache: Path | None = None
) -> list[Path]:
    """The local paths of the files in `checksums` (file name to SHA-256) under `base_url`.

    They are kept in the folder `name` of `cache`, which defaults to $CUEFIT_DATA or else the
    user's cache. A file that is absent or damaged there is fetched; a bad download is not kept.
    """
    import pooch

    folder = Path(cache or os.environ.get("CUEFIT_DATA") or pooch.os_cache("cuefit")) / name
    registry = {file: f"sha256:{checksum}" for file, checksum in checksums.items()}
    store = pooch.create(folder, base_url, registry=registry)
    paths = []
    for file in checksums:
        try:
            paths.append(Path(store.fetch(file)))
        except ValueError as error:
            raise CuefitError(
                f"{store.get_url(file)} does not have the expected checksum, so it was not kept. "
                "Try again, or give a copy of your own with --data."
            ) from error
        except OSError as error:
            raise CuefitError(
                f"Could not fetch {store.get_url(file)} into {folder} ({type(error).__name__}). "
                "Check the connection, or give a copy of your own with --data."
            ) from error
    return paths
