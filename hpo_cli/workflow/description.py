"""A plan in a few sentences."""

from hpo_cli.config.code import Code
from hpo_cli.errors import counted, listing
from hpo_cli.problem import expected_task
from hpo_cli.search.resources import thread_count
from hpo_cli.workflow.plan import Plan
from hpo_cli.workflow.table_setup import Setup


def describe_plan(plan: Plan, workers: int, cluster: str | None = None) -> list[str]:
    config, subject, place = plan.config, plan.subject, counted(workers, "worker")
    if isinstance(subject, Code):
        lines = [f"Function: {subject.reference}, whose score is to {config.direction}."]
    else:
        lines = _describe_table(plan, subject)
        place += f" of {counted(thread_count(workers, subject.table.matrix.size), 'thread')}"
    limits = [
        *([counted(plan.trial_budget, "trial")] if plan.trial_budget else []),
        *([counted(config.generations, "generation")] if config.generations else []),
        *([f"{config.timeout:g} s"] if config.timeout else []),
        *([f"{counted(config.patience, 'trial')} with no gain"] if config.patience else []),
    ]
    searched = counted(sum(len(each.searched) for each in plan.space.families.values()), "parameter")
    searched += (
        f" of {listing(plan.space.families)}" * plan.space.is_mixed + " and the columns" * config.select_features
    )
    pruner = config.pruner.name + (f" (by {plan.axis})" if plan.axis and hasattr(config.pruner, "by") else "")
    strategy = f"sampler {config.sampler.name}, pruner {pruner}"
    place = place if cluster is None else f"the Dask cluster at {cluster}"
    return [*lines, f"Search: {searched}, {strategy}, until {' or '.join(limits)}, on {place}."]


def _describe_table(plan: Plan, setup: Setup) -> list[str]:
    config, problem, target = plan.config, setup.problem, setup.table.schema.target
    task = f"Task: {target.task}{'' if config.task else ' (inferred)'}, predicting {target.name!r}"
    if target.task == "binary":
        task += f"; the positive class is {target.classes[1]!r}"
        if config.table.positive is None and setup.table.truth.y.mean() < 0.5:
            task += ", the rarer"
    elif target.classes:
        task += f"; the classes are {listing(map(repr, target.classes))}"
    elif expected_task(config) is None and len(set(setup.table.truth.y[:10_000].tolist())) <= 20:
        task += "; if its few values are classes, write task: multiclass"
    score = f"{problem.metric} ({'higher' if problem.scorer.metric.maximize else 'lower'} is better)"
    score += f" against {listing(config.pareto[1:])}" if config.pareto else ""
    return [
        f"Data: {counted(problem.rows, 'row')} and {counted(problem.features, 'feature')} from {setup.source}.",
        f"{task}.",
        f"Score: {score} over {setup.folds.description}; loss: {problem.loss.name}.",
    ]
