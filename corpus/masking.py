"""Masking stored documents by today's rules, whichever revision of `clean` wrote them."""

from collections import Counter
from collections.abc import Collection

import pyarrow as pa

from gumun.base.personal.identifiers import mask_identifier
from gumun.corpus.cleaning.personal import mask_field, mask_personal_data
from gumun.corpus.columns import strings


def mask_table(table: pa.Table, skip: Collection[str] = ()) -> pa.Table:
    """A shard's rows. `skip` names the masks that its source turns off."""
    for place, name in enumerate(table.column_names):
        values = table[name].to_pylist()
        masked = [value and _mask(name, value, skip) for value in values]
        if masked != values:
            table = table.set_column(place, name, strings(masked))
    return table


def _mask(column: str, value: str, skip: Collection[str]) -> str:
    if column == "source":
        return value
    if column == "text":
        return mask_personal_data(value, Counter(), skip)
    return mask_identifier(value, skip) if column == "id" else mask_field(column, value, skip)
