"""Private. From Shapley vectors and labelled states to surrogates: arrays in, arrays out."""
