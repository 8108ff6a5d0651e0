"""Paths and URIs, atomic writes, tables in and out, and the guard on what is overwritten."""
