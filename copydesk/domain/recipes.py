"""Finds the recipe of a task."""

from copydesk.domain.product_copy.recipe import ProductCopy
from copydesk.domain.recipe import AnyRecipe
from copydesk.domain.task import Task


def recipe_for(task: Task) -> AnyRecipe:
    return ProductCopy(task.request.goal, task.catalog)
