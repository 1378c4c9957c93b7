"""The model that a command is pointed at, by a config or by a folder."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from hpo_cli.commands.staleness import refuse_a_stale_model, refuse_another_cut
from hpo_cli.config.address import Address
from hpo_cli.config.config import Config
from hpo_cli.config.load import LoadedConfig
from hpo_cli.config.sections import FileOptions
from hpo_cli.errors import InputError
from hpo_cli.evaluation.intervals import calibrate
from hpo_cli.model.folder import DESCRIPTION, holds, load_model
from hpo_cli.model.predictor import Model


def _model_set_aside(config: Config) -> Path | None:
    """Gives the newest model among the folders that are named as `lifecycle.set_aside` names them."""
    described = config.studies_dir.glob(f"*/{config.model_folder.name}/{DESCRIPTION}")
    earlier = [path for path in described if re.fullmatch(rf"{re.escape(config.name)}-\d+", path.parents[1].name)]
    return max(earlier, key=lambda path: path.stat().st_mtime).parent if earlier else None


@dataclass(frozen=True)
class SavedModel:
    name: str
    folder: Path
    reading: FileOptions  # for the files that it is given
    address: Address  # where its study would be
    loaded: LoadedConfig | None = None

    @classmethod
    def in_folder(cls, source: Path, reading: FileOptions) -> "SavedModel":
        folder = source / "model" if (source / "model").is_dir() else source
        home = folder.resolve().parent if folder.resolve().name == "model" else folder.resolve()
        return cls(home.name, folder, reading, Address(home / "study.db"))

    @classmethod
    def of_config(cls, loaded: LoadedConfig) -> "SavedModel":
        folder = loaded.config.model_folder
        reading = loaded.config.table
        if not folder.exists():
            message = f"There is no model in {folder} yet. hpo run makes it, or hpo fit from the trials so far."
            if earlier := _model_set_aside(loaded.config):
                message += f" If --restart set a study aside, its model is {earlier}: name that in place of the config."
            raise InputError(message)
        refuse_a_stale_model(loaded)
        # The model itself remembers how the training file wrote numbers and dates.
        overridden = {key[-1] for key in loaded.document.overridden}
        reading = reading.model_copy(update=dict.fromkeys({"decimal", "date_order"} - overridden))
        return cls(loaded.config.name, folder, reading, loaded.address, loaded)

    @property
    def inputs(self) -> list[Path | None]:
        return [self.folder, *(self.loaded.config.files if self.loaded else ())]

    def load(self, with_background: bool = False) -> Model:
        """A model of format 1 or 2 has no background, and takes what its study can give."""
        model = load_model(self.folder)
        if self.loaded is not None:
            refuse_another_cut(model.background.decision, self.loaded.config)
        if not with_background or model.background.loss is not None:
            return model
        from hpo_cli.study.study import open_study, study_names

        if self.name not in study_names(self.address):
            return model
        with open_study(self.address, self.name) as study:
            scorer = study.scorer
            result = study.result
            known = replace(model.background, loss=study.loss, metrics=(scorer.name,))
            if self.loaded is not None:
                known = replace(known, group=self.loaded.config.cv.group, time=self.loaded.config.cv.time)
            if result is not None and holds(self.folder, result.members):
                known = replace(known, verdict=result.verdict)
                is_sound = not model.classes and not study.settings.select_features
                if is_sound and {member.trial for member in result.members} <= study.predictions.keys():
                    intervals = calibrate(study.evidence, study.blend_of(result.members), study.is_in_time)
                    known = replace(known, intervals=intervals)
        model.background = known
        return model
