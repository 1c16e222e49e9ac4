"""The supertagger and the grammar model: training, testing and using them."""
