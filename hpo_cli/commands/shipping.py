"""`hpo export --format onnx` and `--format mlflow`."""

import os
import shutil
import tempfile
import warnings
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from hpo_cli.commands.outputs import check_output
from hpo_cli.commands.saved_model import SavedModel
from hpo_cli.data.schema import Encoder
from hpo_cli.data.target import read_target
from hpo_cli.errors import InputError, counted
from hpo_cli.files import replacing
from hpo_cli.io.cells import Cells
from hpo_cli.io.reading import read_batches, read_builtin
from hpo_cli.model.folder import DESCRIPTION
from hpo_cli.model.member import describe
from hpo_cli.operating_system import command_line

_LIBRARIES = {"onnx": ("onnx", "onnxruntime"), "mlflow": ("mlflow",)}
_CHECKED_ROWS = 5000


def ship(saved: SavedModel, form: str, output: Path, data: Path | None, source: Path) -> str:
    """Gives a notice."""
    if not all(map(find_spec, _LIBRARIES[form])):
        raise InputError(f"The {form} export is an extra. Run: pip install 'hpo-cli[{form}]'")
    check_output(output, [source, data, *saved.inputs])
    return _as_onnx(saved, output, data) if form == "onnx" else _for_mlflow(saved, output)


def _as_onnx(saved: SavedModel, output: Path, data: Path | None) -> str:
    from hpo_cli.shipping.onnx.model import checked_onnx

    model = saved.load()
    encoder = Encoder(model.schema, saved.reading if data or not saved.loaded else saved.loaded.config.table)
    cells = _rows_to_check(saved, encoder, data)
    graph, difference = checked_onnx(model, cells, encoder)
    with replacing(output) as scratch:
        scratch.write_bytes(graph)
    agrees = f"On {counted(len(cells.rows), 'row')}, it is within {difference:.0e} of hpo predict."
    return f"Wrote {describe(model.members)}. {agrees}"


def _rows_to_check(saved: SavedModel, encoder: Encoder, data: Path | None) -> Cells:
    table = saved.loaded.config.table if saved.loaded else None
    if (path := data or (table.path if table else None)) is not None:
        cells = next(batch for batch in read_batches(path.expanduser(), encoder.options) if len(batch.rows))
    elif table is not None:
        cells = read_builtin(str(table.builtin))
    else:
        raise InputError("An ONNX model is checked on rows before it is written. Name the config, or give --data FILE.")
    rows = np.arange(len(cells.rows))
    target = encoder.schema.target
    if data is None and encoder.schema.exposure:  # a row with no target was not trained on, and may lack one
        rows = rows[~np.isnan(read_target(encoder.reader(cells), target, cells.find(target.name)))]
    return cells.take(np.sort(np.random.default_rng(0).permutation(rows)[:_CHECKED_ROWS]))


def _for_mlflow(saved: SavedModel, output: Path) -> str:
    os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
    warnings.filterwarnings("ignore", "(?s).*input example")  # one would put training rows into the model
    from hpo_cli.shipping.mlflow_model import save_for_mlflow

    if output.exists() and (not output.is_dir() or any(output.iterdir())):
        raise InputError(f"{output} exists, and would be overwritten. Name a new folder.")
    model = saved.load()
    destination = output.resolve()
    destination.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".hpo-", dir=destination.parent) as scratch:
        bare = Path(scratch, "model")  # the saved model's folder may hold other files
        bare.mkdir()
        for name in (DESCRIPTION, *(member.file for part in model.parts for member in part.members)):
            shutil.copy(saved.folder / name, bare)
        save_for_mlflow(model, bare, whole := Path(scratch, "whole"))
        if output.exists():  # it is empty, and Windows replaces no folder
            destination.rmdir()
        whole.replace(destination)
    # By default MLflow builds a new environment, for which it needs pyenv.
    serve = command_line(["mlflow", "models", "serve", "-m", str(output), "--env-manager", "local"])
    return f"Wrote {describe(model.members)}. To serve it: {serve}"
