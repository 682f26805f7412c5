"""`date-ernie`: DATE with the fusion layers and entity denoising of ERNIE (Zhang et al., 2019)."""

from kgtoolkit.lm.recipes import Recipe, from_recipe

DATE_ERNIE = from_recipe(Recipe(rtd=10, dea=1, fusion="fixed", hide_share=0.3, score="rtd+dea", entity_weight=1))
