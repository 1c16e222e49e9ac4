"""The default parser. It stands apart so that help can name it without loading any library."""

DEFAULT_PIPELINE = "en_core_web_sm"
