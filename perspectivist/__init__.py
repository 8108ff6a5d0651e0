"""Whom do annotation models predict well, whom do they fail, and why?"""
