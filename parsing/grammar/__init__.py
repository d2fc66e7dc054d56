"""What a parsed sentence says: dictionary forms, noun phrases and predicates. Rules, no model."""
