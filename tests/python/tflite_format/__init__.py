"""Ulna's reading of .tflite files, against LiteRT."""
