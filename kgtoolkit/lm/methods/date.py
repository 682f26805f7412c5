"""`date` (Manolache et al., 2021): a text is odd if its tokens look like replacements."""

from kgtoolkit.lm.recipes import Recipe, from_recipe

DATE = from_recipe(Recipe(scratch=True, encoder_rate=1e-4))
