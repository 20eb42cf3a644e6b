"""Times traced and imported models beside emcee, NumPyro, nutpie and headers."""
