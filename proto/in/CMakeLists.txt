# Builds gm_in.
