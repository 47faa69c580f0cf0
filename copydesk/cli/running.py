"""`copydesk run` and `copydesk demo`."""

from datetime import datetime
from pathlib import Path
from typing import Annotated, NoReturn

from typer import Argument, Option

from copydesk import create_demo, create_task
from copydesk.cli import options as flag
from copydesk.cli.board import Board
from copydesk.cli.outcome import finish
from copydesk.cli.signals import until_interrupted
from copydesk.domain.demo import Language
from copydesk.domain.task import Stage
from copydesk.errors import InputError
from copydesk.messages.submissions import TaskOptions
from copydesk.models import verifier
from copydesk.runtime.result import Result
from copydesk.runtime.runner import open_runner
from copydesk.runtime.settings import Settings, load_settings
from copydesk.storage.folder import TaskFolder
from copydesk.storage.profile_file import find_profile


def _run(directory: Path, settings: Settings, stop_after: Stage | None, *, as_json: bool) -> NoReturn:
    async def work() -> Result:
        async with open_runner(settings, show_progress=True) as runner:
            with Board() as board:
                return await runner.run(directory, stop_after=stop_after, on_event=board)

    finish(until_interrupted(work()) or Result(status="cancelled"), as_json=as_json, directory=directory)


def _as_stored(options: TaskOptions, settings: Settings) -> dict[str, object]:
    name = options.get("profile")
    return {**options, **({"profile": find_profile(name, settings.profiles_dir)} if name else {})}


def _for_the_local_model(settings: Settings) -> TaskOptions:
    """It can be slow, and its judge lets inventions through."""
    options = TaskOptions()
    if (settings.model or "local").partition(":")[0] == "local":
        options["deadline_seconds"] = 3600
        if settings._chosen_guard is None and verifier.is_installed():
            options["guard"] = "model"
    return options


def run(
    directory: Annotated[Path, Argument(metavar="DIR", help="The task's directory.")],
    catalog: Annotated[Path | None, Option(help="Approved facts, as JSON or YAML.")] = None,
    goal: Annotated[str | None, Option(help="What the copy is for.")] = None,
    mode: flag.Mode = None,
    count: flag.Count = None,
    min_score: flag.MinScore = None,
    max_model_calls: flag.MaxModelCalls = None,
    deadline_seconds: flag.DeadlineSeconds = None,
    no_fallback: flag.NoFallback = False,
    guard: flag.Guard = None,
    profile: flag.Profile = None,
    recipe: flag.Recipe = None,
    stop_after: flag.StopAfter = None,
    model: flag.Model = None,
    evaluation_model: flag.EvaluationModel = None,
    nats_url: flag.NatsUrl = None,
    redis_url: flag.RedisUrl = None,
    as_json: flag.AsJson = False,
) -> None:
    """Create a task if given a catalog, then run or resume it."""
    settings = load_settings(
        model=model, evaluation_model=evaluation_model, nats_url=nats_url, redis_url=redis_url
    )
    options = flag.chosen_options(
        mode=mode,
        count=count,
        min_score=min_score,
        max_model_calls=max_model_calls,
        deadline_seconds=deadline_seconds,
        no_fallback=no_fallback,
        guard=guard,
        profile=profile,
        recipe=recipe,
    )
    if catalog is not None and goal is not None:
        create_task(
            directory,
            catalog=catalog,
            goal=goal,
            tenant=settings.tenant,
            principal=settings.principal,
            **options,
        )
    elif catalog is not None or goal is not None:
        raise InputError("A new task needs both --catalog and --goal. To resume one, give neither.")
    else:
        folder = TaskFolder(directory)
        folder.require_task()
        folder.require_options(**_as_stored(options, settings))
    _run(directory, settings, stop_after, as_json=as_json)


def demo(
    directory: Annotated[
        Path | None, Argument(metavar="[DIR]", help="By default, a new one in copydesk-demo.")
    ] = None,
    language: Annotated[Language, Option(help="English or Chinese.")] = "en",
    mode: flag.Mode = None,
    count: flag.Count = None,
    guard: flag.Guard = None,
    profile: flag.Profile = None,
    stop_after: flag.StopAfter = None,
    model: flag.Model = None,
    evaluation_model: flag.EvaluationModel = None,
    nats_url: flag.NatsUrl = None,
    redis_url: flag.RedisUrl = None,
    as_json: flag.AsJson = False,
) -> None:
    """Write an ad for Orbit, an invented notes app."""
    settings = load_settings(
        model=model, evaluation_model=evaluation_model, nats_url=nats_url, redis_url=redis_url
    )
    directory = directory or Path("copydesk-demo", f"{datetime.now().astimezone():%Y%m%d-%H%M%S}-{language}")
    folder, options = (
        TaskFolder(directory),
        flag.chosen_options(mode=mode, count=count, guard=guard, profile=profile),
    )
    if folder.path.is_dir() and folder.has_task():
        folder.require_options(**_as_stored(options, settings))
    else:
        create_demo(directory, language=language, **(_for_the_local_model(settings) | options))
    _run(directory, settings, stop_after, as_json=as_json)
