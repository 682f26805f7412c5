"""`date-wklm-ernie`: DATE, WKLM and ERNIE together. dEA is trained but not scored."""

from kgtoolkit.lm.recipes import Recipe, from_recipe

DATE_WKLM_ERNIE = from_recipe(Recipe(rtd=10, red=10, mlm=1, dea=1, fusion="fixed", score="rtd+red"))
