"""CCG supertags, and the grammar-bilinear model that retrieves by them."""
