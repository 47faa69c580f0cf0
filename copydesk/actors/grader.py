"""Grades one candidate a call, and sees no other."""

from copydesk.actors.actor import Behaviour
from copydesk.actors.model_caller import ModelCaller
from copydesk.messages.commands import CallModel
from copydesk.models.model import Model
from copydesk.storage.context import ContextStore


def grader(model: Model, contexts: ContextStore) -> Behaviour:
    return Behaviour("grader", CallModel, ModelCaller("assessment", model, contexts))
