"""`cuebank train`: a lexical model, a supertagger or a grammar model."""
