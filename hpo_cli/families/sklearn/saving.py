"""scikit-learn models as skops files, which unlike pickles can only build objects of types that are trusted."""

import zipfile
from typing import Any

import skops.io
from skops.io.exceptions import UntrustedTypesFoundException

from hpo_cli.errors import InputError

# Beyond what skops trusts itself: the parts that fitted estimators hold.
TRUSTED = [
    "numpy.dtype",
    "sklearn.tree._tree.Tree",
]


def dumps(model: Any) -> bytes:
    return bytes(skops.io.dumps(model, compression=zipfile.ZIP_DEFLATED, compresslevel=1))


def loads(saved: bytes) -> Any:
    try:
        return skops.io.loads(saved, trusted=TRUSTED)
    except UntrustedTypesFoundException:
        raise InputError(f"hpo does not load a model that holds {', '.join(untrusted_in(saved))}.") from None
    except zipfile.BadZipFile as error:
        raise ValueError(str(error)) from None


def untrusted_in(saved: bytes) -> list[str]:
    return sorted(set(skops.io.get_untrusted_types(data=saved)) - set(TRUSTED))
