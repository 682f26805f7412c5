"""`date-wklm-coke`: as `date-wklm-ernie`, with entity vectors built as in CokeBERT (Su et al., 2021)."""

from kgtoolkit.lm.recipes import Recipe, from_recipe

DATE_WKLM_COKE = from_recipe(Recipe(rtd=10, red=10, mlm=1, dea=1, fusion="subgraph", score="rtd+red"))
