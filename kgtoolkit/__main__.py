"""`python -m kgtoolkit`, which is also what `accelerate launch -m kgtoolkit` starts."""

from kgtoolkit.cli import main

main()
