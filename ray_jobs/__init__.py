"""Where the stages run on Ray, and how MLflow tracks them."""
