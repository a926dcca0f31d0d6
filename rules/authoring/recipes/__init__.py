"""Ready-made rules and workflows. A recipe only fills in the form: a person has to save it."""

from rules.authoring.recipes.recipe import OFFER, Recipe
from rules.authoring.recipes.rules import RULES
from rules.authoring.recipes.workflows import WORKFLOWS

__all__ = ["OFFER", "RECIPES", "Recipe"]

RECIPES = WORKFLOWS | RULES
