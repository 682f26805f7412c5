"""`date-wklm`: DATE with the replaced-entity detection of WKLM (Xiong et al., 2020)."""

from kgtoolkit.lm.recipes import Recipe, from_recipe

DATE_WKLM = from_recipe(Recipe(red=1, mlm=1, score="rtd+red"))
