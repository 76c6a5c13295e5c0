"""Ulna's reading of frozen GraphDefs, against TensorFlow."""
