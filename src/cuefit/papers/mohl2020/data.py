"""Where the authors' recordings are, and how to get a trial table from them."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from cuefit.errors import CuefitError
from cuefit.gaze import Saccades, find_saccades, read_traces
from cuefit.io import read_trials
from cuefit.io.download import download
from cuefit.trials import Trials
from cuefit.trials.table import labels_of

COMMIT = "50d84e597068d8a68031b1d64c3a7b86edba2709"
BASE_URL = f"https://raw.githubusercontent.com/jmohl/CI_behavioral/{COMMIT}/data/"
MONKEYS = ("Juno", "Yoko")
# SHA-256 of <recording>_tidy.mat. The paper has a 27th, Yoko's of 2019-01-23, which is left out
# because no checksum is known for it.
CHECKSUMS = {
    "H02_AVD2_2018_07_24": "653e3553895ebb8ec60a9ac1f4d7b06d094d6a7ae6caea65cbb337fd472952bd",
    "H03_AVD2_2018_08_01": "8e9ccb38e3ee26d7140eb0f9dc020aafe485c4039993b48d6f923011065847bc",
    "H04_AVD2_2018_08_07": "1f0ad299cf15fc4aa45c5f5b526fa18a2237c13ef9adb318672d2f0594889eaa",
    "H05_AVD2_2018_08_08": "e7ebf148df54560db383b1236b1eb5de2e133e7724130536672e9386ada4e7b2",
    "H06_AVD2_2018_08_09": "298a598fa29c161e4ce18d6fa6d9c2a9a272071bb24548b750d947aad55f4fc9",
    "H07_AVD2_2018_08_09": "2977d7a9e0de913970db6be58651408383a8080147b9bbcb864bf7c911071e75",
    "H08_AVD2_2018_08_10": "708ef84fd52c96a55fa004b9d5de082dd5e7619b722751a527ce7f3bb918a19d",
    "Juno_AVD2_2018_02_01": "8c3d6edbd1be99c20726c8aa3821a98139149dd1650775f19d8f275ab83de838",
    "Juno_AVD2_2018_02_08": "1f55f38ffc35cc9216435e7009ca13db8cf87bf0d7d05ca2b00bd480882b7cbb",
    "Juno_AVD2_2018_02_19_2": "90a9ba7d0083fe437f02a22c36e3618943f4f8ff198dfd2b2fd48dc6d4ad40f5",
    "Juno_AVD2_2018_03_01": "1290da1c93d8f24d6723862711a37e58d80d5d74848de12d74ef512f53d5dabb",
    "Juno_AVD2_2018_03_12": "4a581d8a6bb61b0b3fedc8a66141c76116c534b53ca106d0c5979025273a789e",
    "Juno_AVD2_2018_03_15": "75cf7c9f15f93aa9cd92a003327f59a23f875a563eec0970dceaf699c26c6539",
    "Juno_AVD2_2018_04_05": "19647b3e6497dadc6fbf5d50f9ac1a1195e5fa95b3b6940950af76ab76692771",
    "Juno_AVD2_2018_04_09": "8e7ebba8db65688add1c939190fb3f8e87939d5db5502352594e77bef8e2df65",
    "Juno_AVD2_2018_04_10": "85c0fc408f42202d733b8130750edd5a1d4f18d46b1254bb4df89ac607ff279c",
    "Juno_AVD2_2018_04_11": "300a8192ccfaa40e55d335167ad0d65cb6d4fa24bb9bebeb341bfac297994d51",
    "Yoko_AVD2_2019_01_31": "3cc3aa8e8913a47af33e3b8eade24e1504196c1b141cd4dfa42b7d3dc31f5bf2",
    "Yoko_AVD2_2019_03_01": "e32b307d3ab5b76bbdd9c52f875ef9f746e27eb42d27f7e90c43195166439fb5",
    "Yoko_AVD2_2019_03_06": "37a15eb75548f18a8e84788294688ccf9394cf268018ce5377bb9cf07bfb6e82",
    "Yoko_AVD2_2019_03_12": "350e734308e179699a3aead013e428fc724153346252e2b7086ddb6da14fb2ee",
    "Yoko_AVD2_2019_03_27": "4a899c120052979ef6751f03f3085753b3f1181d16a07172a5c6bb4e0d0b3d56",
    "Yoko_AVD2_2019_04_01": "6ee7a3b7e04d277081e4b2053c92f6b4ed8805c2b61f590d42a1dab2c2c1ef0b",
    "Yoko_AVD2_2019_04_03": "98fad5cbeea5b86139ff09a5a4fb3fa97030f6af8185f471f3107a3b6acee553",
    "Yoko_AVD2_2019_04_09_3": "ba36c554d73d97034731be444846a1a8c96520fea35d1043a8f1690d107f2fc9",
    "Yoko_AVD2_2019_04_10": "96545da994eece8394a6763956f85e1778ec7e0d12fbc3f6f008d6a85a931661",
}


def fetch(base_url: str = BASE_URL, cache: Path | None = None) -> list[Path]:
    """The authors' 26 files (GPL-3.0), downloaded on first use."""
    files = {f"{recording}_tidy.mat": checksum for recording, checksum in CHECKSUMS.items()}
    return download(base_url, files, "mohl2020", cache)


def load(data: Path | None = None, **read_options: Any) -> tuple[Trials, Saccades | None]:
    """Trials from a trial table, a MATLAB file or a folder of them, or else from the download.

    The saccades come too where there were traces.
    """
    if data is not None and not data.is_dir() and data.suffix.lower() != ".mat":
        trials = read_trials(data, **{"response": "one-or-two"} | read_options)
        return replace(_checked(trials.table), notes=trials.notes, left_out=trials.left_out), None
    if read_options:
        raise CuefitError(
            f"Option {next(iter(read_options))} is for a trial table, not for traces."
        )
    files = fetch() if data is None else sorted(data.glob("*.mat")) if data.is_dir() else [data]
    if not files:
        raise CuefitError(
            f"{data} holds no .mat file. Name the raw files' folder or a trial table."
        )
    saccades = find_saccades(read_traces(files))
    return _checked(saccades.trials), saccades


def _checked(table: pd.DataFrame) -> Trials:
    for name in ("subject", "stim_auditory", "stim_visual"):
        if name not in table:
            raise CuefitError(f"This paper's analysis needs a column {name!r}. Add or rename one.")
    table = table.assign(subject=labels_of(table["subject"]))
    table["session"] = labels_of(table.get("session", table["subject"]))
    if (table.groupby("session")["subject"].nunique() > 1).any():
        table["session"] = table["subject"] + "_" + table["session"]
    if "species" not in table:
        table["species"] = table["subject"].isin(MONKEYS).map({True: "monkey", False: "human"})
    if not table["species"].isin(["human", "monkey"]).all():
        raise CuefitError("Column 'species' must say human or monkey on every row.")
    return read_trials(table, response="one-or-two")
