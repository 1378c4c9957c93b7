"""A model folder for MLflow. It holds hpo's code and names the libraries' versions, so it needs no hpo installed."""

import importlib.metadata
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hpo_cli.errors import InputError
from hpo_cli.families import family_named
from hpo_cli.model.folder import load_model
from hpo_cli.model.predictor import Model, all_classes

if TYPE_CHECKING:
    import pandas as pd

# What predicting imports, beside the families' own libraries.
_NEEDED = ("chardet", "clevercsv", "lightgbm", "numpy", "pandas", "psutil", "pyarrow", "pydantic", "pyyaml", "scipy")


class Served:
    """The model as MLflow calls it. It gives the columns of `hpo predict`."""

    def __init__(self, model: Model) -> None:
        self._model = model

    def predict(self, frame: "pd.DataFrame", params: object = None) -> "pd.DataFrame":
        import pandas as pd
        from mlflow.exceptions import MlflowException

        model = self._model
        try:
            rows = model.inputs_of(frame)
            values = model.predict_inputs(rows)
        except InputError as error:  # the server tells its client only of its own kind of error
            raise MlflowException.invalid_parameter_value(str(error)) from None
        by_class = zip(model.schema.target.classes, all_classes(values).T, strict=False)
        columns = {"prediction": model.labels_of(values, rows)} | {
            f"proba_{label}": chances for label, chances in by_class
        }
        return pd.DataFrame(columns, index=frame.index)


def _load_pyfunc(path: str) -> Served:
    """Loads the model for MLflow, which looks for a function of this name."""
    model = load_model(path)
    _have_csv_read_as_text(_input_names(model))
    return Served(model)


def _input_names(model: Model) -> list[str]:
    return [*model.schema.names, *filter(None, [model.schema.exposure])]


def _have_csv_read_as_text(names: list[str]) -> None:
    """Patches MLflow's server to read this model's CSV requests as text.

    Otherwise it turns 007 into 7 and NA into a blank before a model sees them. No signature stops the latter."""
    server: Any = sys.modules.get("mlflow.pyfunc.scoring_server")
    usual = getattr(server, "parse_csv_input", None)
    if usual is None:
        return

    def parse_csv_input(csv_input: Any, schema: Any = None) -> Any:
        import pandas as pd
        from mlflow.exceptions import MlflowException

        if schema is None or schema.input_names() != names:  # a request for another model in this process
            return usual(csv_input, schema)
        try:
            return pd.read_csv(csv_input, dtype=str, keep_default_na=False)
        except ValueError as error:
            raise MlflowException.invalid_parameter_value(f"Cannot read the request as CSV: {error}") from None

    server.parse_csv_input = parse_csv_input


def save_for_mlflow(model: Model, folder: Path, output: Path) -> None:
    import mlflow.pyfunc
    from mlflow.models import ModelSignature
    from mlflow.types.schema import AnyType, ColSpec, Schema

    schema = model.schema
    target = model.schema.target
    # hpo reads the values, as it does a file's. MLflow would refuse whole numbers for doubles, and codes for strings.
    inputs = [ColSpec(AnyType(), name, required=name != schema.optional) for name in _input_names(model)]
    kind = {str: "string", bool: "boolean", int: "long"}[type(target.labels[0])] if target.has_classes else "double"
    outputs = [ColSpec(kind, "prediction"), *(ColSpec("double", f"proba_{label}") for label in target.classes)]
    packages = {
        *_NEEDED,
        *(name for part in model.parts for member in part.members for name in family_named(member.family).packages),
    }
    # Otherwise MLflow asks for its full package, whose limits on pyarrow and pandas may exclude the versions here.
    server = f"mlflow-skinny=={mlflow.__version__}"
    mlflow.pyfunc.save_model(
        output,
        loader_module=__name__,
        data_path=folder,
        code_paths=[str(Path(__file__).parents[1])],
        signature=ModelSignature(Schema(inputs), Schema(outputs)),
        pip_requirements=[server, *_pinned(packages | ({"scikit-learn"} if schema.texts else set()))],
    )


def _pinned(packages: set[str]) -> list[str]:
    pins = []
    for name in sorted(packages):
        with suppress(importlib.metadata.PackageNotFoundError):  # a library may go by either of two names
            pins.append(f"{name}=={importlib.metadata.version(name)}")
    return pins
