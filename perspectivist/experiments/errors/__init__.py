"""`run`: whom do the models predict well, and why?"""
