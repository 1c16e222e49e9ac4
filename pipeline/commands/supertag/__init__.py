"""`cuebank supertag`: a CCG category for each token."""
