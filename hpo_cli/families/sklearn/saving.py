"""scikit-learn models as skops files, which unlike pickles can only build objects of types that are trusted."""

import io
import json
import zipfile
from typing import Any

import skops.io
from skops.io.exceptions import UntrustedTypesFoundException

from hpo_cli.errors import InputError


def _within(module: str, names: str) -> list[str]:
    return [f"sklearn.{module}.{name}" for name in names.split()]


# Beyond what skops trusts itself: the parts that fitted estimators hold, by the module of the estimator.
_PARTS = {
    "sklearn.tree.": _within("tree._tree", "Tree"),
    "sklearn.ensemble._hist_gradient_boosting.": _within("ensemble._hist_gradient_boosting.predictor", "TreePredictor"),
    "sklearn.ensemble.": _within("tree._tree", "Tree"),
    "sklearn.neighbors.": [
        *_within("neighbors", "_kd_tree.KDTree _ball_tree.BallTree"),
        *_within("metrics._dist_metrics", "EuclideanDistance64 ManhattanDistance64"),
        *_within("metrics._dist_metrics", "MinkowskiDistance64 ChebyshevDistance64"),
    ],
    "sklearn.gaussian_process.": [
        *_within("gaussian_process.kernels", "ConstantKernel Product RBF"),
        *_within("gaussian_process._gpc", "_BinaryGaussianProcessClassifierLaplace"),
    ],
    "sklearn.calibration": _within("calibration", "_CalibratedClassifier _SigmoidCalibration _TemperatureScaling"),
    "sklearn.linear_model._glm.": _within("_loss.loss", "HalfTweedieLoss HalfTweedieLossIdentity"),
}


def dumps(model: Any) -> bytes:
    return bytes(skops.io.dumps(model, compression=zipfile.ZIP_DEFLATED, compresslevel=1))


def version_of(saved: bytes) -> str | None:
    """Gives the version of scikit-learn that made a saved model, which every estimator holds."""
    try:
        with zipfile.ZipFile(io.BytesIO(saved)) as archive:
            return str(
                json.loads(json.loads(archive.read("schema.json"))["content"]["content"]["_sklearn_version"]["content"])
            )
    except (zipfile.BadZipFile, KeyError, TypeError):
        return None


def loads(saved: bytes, kind: type) -> Any:
    """Loads a saved model, trusting only the types that an estimator of this kind is made of."""
    parts = next((parts for module, parts in _PARTS.items() if kind.__module__.startswith(module)), [])
    trusted = ["numpy.dtype", *parts]
    try:
        return skops.io.loads(saved, trusted=trusted)
    except UntrustedTypesFoundException:
        others = sorted(set(skops.io.get_untrusted_types(data=saved)) - set(trusted))
        raise InputError(f"hpo does not load a model that holds {', '.join(others)}.") from None
    except zipfile.BadZipFile as error:
        raise ValueError(str(error)) from None
