"""From a parsed corpus to a lexical model."""
