"""Models that read the text, with a head for each annotator on a pretrained encoder.

`algorithm`, `fit`, `finding`, `embeddings`, `sentences` and `checkpoint` join them to ratings and
files. The others import only PyTorch, transformers and NumPy, as `benchmarks.gpu_check` requires.
"""
