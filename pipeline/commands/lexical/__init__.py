"""`cuebank lexical`: looking inside a lexical model, and exporting it."""
