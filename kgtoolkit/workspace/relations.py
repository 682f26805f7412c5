"""The workspace's verbs on what `grounded` learnt of each relation."""

import msgspec

from kgtoolkit.errors import InputError
from kgtoolkit.kg.checking.relations import (
    Override,
    Relation,
    Values,
    apply_overrides,
    read_overrides,
    write_overrides,
)
from kgtoolkit.publishing import read_record
from kgtoolkit.workspace.detection import DetectionVerbs


class RelationVerbs(DetectionVerbs):
    def relations(self, method: str | None = None) -> list[Relation]:
        """What the model learnt of each relation, with the user's overrides, commonest first."""
        from kgtoolkit.lm.grounded.model import RECORD, Model

        record = self.model_folder(method) / RECORD
        if not record.exists() or not (learnt := read_record(record, Model).relations):
            raise InputError("this model checks no facts: run `kgtoolkit train` on a workspace with a graph")
        return apply_overrides(learnt, read_overrides(self.overrides_file))

    def relation(self, id_or_name: str, method: str | None = None) -> Relation:
        key = self.resolve(id_or_name, relation=True)
        for relation in self.relations(method):
            if relation.key == key:
                return relation
        raise InputError(f"the model does not check {id_or_name!r}: its values are text, or it is newer than the model")

    def override(
        self,
        relation: str,
        values: Values | None = None,
        *,
        contains: bool | None = None,
        chains: bool | None = None,
        changes: bool | None = None,
        reset: bool = False,
        method: str | None = None,
    ) -> Relation:
        """Says how a relation behaves, from the next verdict on and through every retraining."""
        from filelock import FileLock

        id_ = self.relation(relation, method).id
        given = msgspec.to_builtins(Override(values, contains, chains, changes))
        with FileLock(self.overrides_file.with_suffix(".lock")):
            overrides = read_overrides(self.overrides_file)
            earlier = overrides.pop(id_, Override())
            if merged := given if reset else msgspec.to_builtins(earlier) | given:
                try:
                    overrides[id_] = msgspec.convert(merged, Override)
                except msgspec.ValidationError:
                    raise InputError(f"values must be one, complete or partial, and is {values!r}") from None
            write_overrides(self.overrides_file, overrides)
        return self.relation(relation, method)
