"""Every format that cuebank reads or writes."""
