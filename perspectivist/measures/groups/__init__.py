"""Groups of annotators: how they rate, and how well they are served."""
