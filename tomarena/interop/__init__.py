"""Our games as PettingZoo and Gymnasium see them."""
