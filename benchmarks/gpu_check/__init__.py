"""Check each GPU algorithm against its CPU result, and measure its speed and memory.

It needs only torch, transformers and NumPy, and no network: the encoders have random weights.
"""
