"""The vocabulary: games, minds, policies, priors, steps and estimates."""
