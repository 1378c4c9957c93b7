"""A model folder for MLflow. It holds hpo's code and names the libraries' versions, so it needs no hpo installed."""

import importlib.metadata
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import hpo_cli
from hpo_cli.errors import InputError
from hpo_cli.families import family_named
from hpo_cli.model.folder import load_model
from hpo_cli.model.predictor import Model, all_classes

if TYPE_CHECKING:
    import pandas as pd

# What predicting imports, beside the families' own libraries.
_NEEDED = ("chardet", "clevercsv", "lightgbm", "numpy", "pandas", "psutil", "pyarrow", "pydantic", "pyyaml", "scipy")


class Served:
    """What MLflow calls. It gives the columns of `hpo predict`."""

    def __init__(self, model: Model) -> None:
        self._model = model

    def predict(self, frame: "pd.DataFrame", params: object = None) -> "pd.DataFrame":
        import pandas as pd
        from mlflow.exceptions import MlflowException

        model = self._model
        try:
            values = model.predict_inputs(model.inputs_of(frame))
        except InputError as error:  # the server tells its client only of its own kind of error
            raise MlflowException.invalid_parameter_value(str(error)) from None
        by_class = zip(model.schema.target.classes, all_classes(values).T, strict=False)
        columns = {"prediction": model.labels_of(values)} | {f"proba_{label}": own for label, own in by_class}
        return pd.DataFrame(columns, index=frame.index)


def _load_pyfunc(path: str) -> Served:
    """MLflow looks for this name."""
    return Served(load_model(path))


def save_for_mlflow(model: Model, folder: Path, output: Path) -> None:
    import mlflow.pyfunc
    from mlflow.models import ModelSignature
    from mlflow.types.schema import AnyType, ColSpec, Schema

    schema, target = model.schema, model.schema.target
    # hpo reads the values, as it does a file's. MLflow would refuse whole numbers for doubles, and codes for strings.
    inputs = [ColSpec(AnyType(), name) for name in (*schema.names, *filter(None, [schema.exposure]))]
    kind = {str: "string", bool: "boolean", int: "long"}[type(target.labels[0])] if target.has_classes else "double"
    outputs = [ColSpec(kind, "prediction"), *(ColSpec("double", f"proba_{label}") for label in target.classes)]
    packages = {*_NEEDED, *(name for member in model.members for name in family_named(member.family).packages)}
    # Otherwise MLflow asks for its full package, whose limits on pyarrow and pandas may exclude the versions here.
    server = f"mlflow-skinny=={mlflow.__version__}"
    mlflow.pyfunc.save_model(
        output,
        loader_module=__name__,
        data_path=folder,
        code_paths=[str(Path(hpo_cli.__file__).parent)],
        signature=ModelSignature(Schema(inputs), Schema(outputs)),
        pip_requirements=[server, *_pinned(packages | ({"scikit-learn"} if schema.texts else set()))],
    )


def _pinned(packages: set[str]) -> list[str]:
    pins = []
    for name in sorted(packages):
        with suppress(importlib.metadata.PackageNotFoundError):  # a library may go by either of two names
            pins.append(f"{name}=={importlib.metadata.version(name)}")
    return pins
