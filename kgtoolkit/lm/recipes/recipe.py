"""The settings of one combination of corruptions, heads, fusion and score."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from kgtoolkit.errors import InputError

Weight = Annotated[float, Meta(ge=0)]
Share = Annotated[float, Meta(ge=0, le=1)]
Count = Annotated[int, Meta(ge=1, le=1024)]


class Recipe(Struct, frozen=True, kw_only=True):
    """The loss is rtd·(RTD + rmd·RMD + generator·MLM) + red·RED + mlm·MLM + dea·dEA. docs/methods.md lists the rest."""

    rtd: Weight = 1.0
    rmd: Weight = 0.1
    red: Weight = 0.0
    mlm: Weight = 0.0
    dea: Weight = 0.0

    score: Literal["rtd", "red", "dea", "rtd+red", "rtd+dea", "rtd+red+dea"] = "rtd"
    entity_weight: Weight = 0.4
    """The score's λ."""
    pooling: Literal["mean", "worst"] = "mean"

    generator: Literal["random", "mlm"] = "random"
    generator_weight: Weight = 0.02
    zipf: Annotated[float, Meta(ge=0, le=2)] = 1.25
    word_bias: bool = True
    patterns: Count = 50
    pattern_share: Share = 0.5

    swap_share: Share = 0.5
    same_type: bool = True
    mlm_share: Share = 0.05
    mlm_words: Annotated[int, Meta(ge=0)] = 2048

    fusion: Literal["none", "fixed", "subgraph"] = "none"
    fusion_layers: Count = 1
    neighbours: Annotated[int, Meta(ge=1, le=32)] = 7
    hide_share: Share = 0.15
    random_share: Share = 0.05
    hide: Literal["alignment", "name", "both"] = "both"
    decoys: Annotated[int, Meta(ge=0, le=4096)] = 16
    passes: Count = 3

    date_share: Share = 0.15
    joint: bool = False

    scratch: bool = False
    layers: Count = 1
    frozen_words: bool = True
    dropout: Annotated[float, Meta(ge=0, lt=1)] = 0.0
    window: Annotated[int, Meta(ge=32, le=8192)] = 128
    batch_tokens: Annotated[int, Meta(ge=1)] = 2048
    encoder_rate: Weight = 2e-4
    head_rate: Weight = 1e-3

    @property
    def terms(self) -> list[str]:
        return self.score.split("+")

    @property
    def reads_mentions(self) -> bool:
        return bool(self.red or self.dea) or self.fusion != "none"

    def check(self, has_graph: bool, has_vectors: bool) -> None:
        for term in self.terms:
            if not getattr(self, term):
                raise InputError(f"score={self.score} reads the {term} head, but {term}=0 leaves that head untrained")
        if self.dea and self.fusion == "none":
            raise InputError("dea needs entity vectors, and fusion is none: start from --method date-ernie")
        if self.fusion != "none" and not has_vectors:
            raise InputError("fusion needs entity vectors: start from --method date-ernie, without --no-vectors")
        if self.reads_mentions and not has_graph:
            raise InputError("red needs the graph, which this method does not take: start from --method date-wklm")
