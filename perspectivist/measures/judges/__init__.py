"""Model judges against a panel of humans."""
