"""`annotators`: how does each annotator rate?"""
