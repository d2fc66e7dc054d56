"""Where a sentence or an eojeol ends: rules for marks, and models for where there is none."""
