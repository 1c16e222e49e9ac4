"""`cuebank heads`: the attention heads that follow a dependency relation."""
