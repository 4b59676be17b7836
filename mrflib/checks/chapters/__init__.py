"""The exercises: module chNN lists those of chapter NN in EXERCISES."""
