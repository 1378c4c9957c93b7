"""Whether a config has been edited since its study began, so that the study's results are not the config's."""

from dataclasses import asdict
from typing import TYPE_CHECKING

from hpo_cli.config.config import Config
from hpo_cli.config.load import LoadedConfig
from hpo_cli.errors import InputError
from hpo_cli.metrics import Decision
from hpo_cli.model.folder import config_of_model
from hpo_cli.study.declaration import declaration_of_config, differences, refuse_changes

if TYPE_CHECKING:  # predict must not wait for Optuna
    from hpo_cli.study.study import Study


def edits_since(study: "Study", config: Config) -> list[str]:
    """An edit that changes nothing, such as writing out what hpo chose, is none. Only the table can show that."""
    then = study.settings.declared
    now = declaration_of_config(config)
    if then == now:
        return []
    from hpo_cli.commands.plan import read_objective, without_running
    from hpo_cli.study.identity import changes_from

    keys = [] if then is None else list(differences("", then, now))
    try:
        identity = read_objective(without_running(config), [], study).settings().identity
        effects = changes_from(study, identity, with_values=then is not None)
    except InputError as error:
        # Results can be read without the table. With it, a config that does not work is not the study's.
        return [*keys, str(error)] if keys or all(path.exists() for path in config.files) else []
    # A key and its effect may be one edit in two spellings.
    return list({edit.partition(" was ")[0]: edit for edit in (*keys, *effects)}.values()) if effects else []


def refuse_edits(config: Config, edits: list[str]) -> None:
    way_on = "Run hpo run --restart for a study of the edited config, or undo the edit."
    refuse_changes(config.name, edits, f"{way_on} For the old results, name their folder instead: {config.folder}")


def other_cut(then: Decision, config: Config) -> list[str]:
    return list(differences("", asdict(then), asdict(config.decision)))


def refuse_another_cut(then: Decision, config: Config) -> None:
    if changes := other_cut(then, config):
        raise InputError(f"{'; '.join(changes)}. Run hpo run to apply that. The trials so far still count.")


def refuse_a_stale_model(loaded: LoadedConfig) -> None:
    """A model works without its study, which may not have come along."""
    config = loaded.config
    then = config_of_model(config.model_folder)
    now = declaration_of_config(config)
    if then == now:
        return
    from hpo_cli.study.study import open_study, study_names

    if config.name in study_names(loaded.address):
        with open_study(loaded.address, config.name) as study:
            refuse_edits(config, edits_since(study, config))
    elif then is not None:
        refuse_edits(config, list(differences("", then, now)))
