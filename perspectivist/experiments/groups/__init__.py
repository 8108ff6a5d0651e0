"""`groups`: do groups of annotators rate differently?"""
